"""The Manuscript tab's views by name, and the bar that lists them."""

from collections.abc import Callable
from importlib import import_module

from inkstand.core.base.i18n import _
from inkstand.screens.manuscript.side_view import SideView
from inkstand.widgets.bar import Bar, Ends, clicking
from inkstand.widgets.lines import Run

TITLES = {
    "reader": _("Reader"),
    "changes": _("Changes"),
    "notes": _("Notes"),
    "compare": _("Compare"),
    "history": _("History"),
    "references": _("References"),
    "figures": _("Figures"),
    "numbers": _("Numbers"),
}
SIDE_VIEWS = tuple(TITLES)[2:]
_ROOM_FOR_VIEWS = 73


def side_view_class(name: str) -> type[SideView]:
    """Imported when first wanted."""
    view: type[SideView] = getattr(import_module(f"{__package__}.{name}"), f"{name.capitalize()}View")
    return view


class ViewBar(Bar):
    def __init__(self, state: Callable[[], tuple[str, int, str, str]], show: Callable[[str], object]) -> None:
        """`state` gives the view that is shown, how much awaits a decision, the manuscript and its revision."""
        super().__init__()
        self._state = state
        self._show = show

    def ends(self) -> Ends:
        (shown, waiting, name, revision), inks = self._state(), self.inks
        views: list[Run] = []
        for view, title in TITLES.items():
            style = inks.link + inks.heading if view == shown else inks.muted + clicking(f"show_view({view!r})")
            views += [(title + (f" ●{waiting}" if view == "changes" and waiting else ""), style), ("  ", inks.text)]
        room = self.size.width - _ROOM_FOR_VIEWS - len(revision) - 2
        return views[:-1], [
            (name if len(name) <= room else f"…{name[len(name) - room + 1 :]}" * (room > 5), inks.text),
            (f" {revision}", inks.muted),
        ]

    def action_show_view(self, name: str) -> None:
        self._show(name)
