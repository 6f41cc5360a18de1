"""One line with something at each end: the tab bar, the status bar and the keys."""

from collections.abc import Sequence

from rich.style import Style
from textual.strip import Strip

from inkstand.widgets.lines import Run, spread
from inkstand.widgets.view import View

Ends = tuple[Sequence[Run], Sequence[Run]]


def clicking(action: str) -> Style:
    return Style(meta={"@click": action})


class Bar(View):
    ALLOW_SELECT = False
    DEFAULT_CSS = "Bar { height: 1; width: 1fr; padding: 0 1; background: $surface; }"
    auto_links = False

    def ends(self) -> Ends:
        raise NotImplementedError

    def render_line(self, y: int) -> Strip:
        return Strip(spread(*self.ends(), self.size.width)).apply_style(self.paper)
