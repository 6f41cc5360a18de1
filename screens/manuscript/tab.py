"""The Manuscript tab: which manuscript and which view are shown, and the keys."""

from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.timer import Timer

from inkstand.core.base.errors import InkstandError
from inkstand.core.base.i18n import _
from inkstand.core.model.choice import ModelStatus
from inkstand.core.paper.manuscript import ManuscriptChanged
from inkstand.core.paper.papers import OpenManuscriptChanged, RecordsChanged
from inkstand.core.paper.review import Review
from inkstand.core.workbench import Workbench
from inkstand.screens import jobs
from inkstand.screens.manuscript.decisions import Decisions
from inkstand.screens.manuscript.start import StartView
from inkstand.screens.tab import Attach, Command, Flash
from inkstand.widgets.bar import Bar, Ends, clicking
from inkstand.widgets.changes_view import ChangesView
from inkstand.widgets.line_view import LineView
from inkstand.widgets.lines import Run
from inkstand.widgets.outline import Outline
from inkstand.widgets.reader import Reader
from inkstand.widgets.view import guarded, key

_ROOM_FOR_OUTLINE = 36
_SAVE_PLACE_SECONDS = 2


class ViewBar(Bar):
    def __init__(self, tab: "ManuscriptTab") -> None:
        super().__init__()
        self._tab = tab

    def ends(self) -> Ends:
        tab, inks = self._tab, self.inks
        waiting = f" ●{count}" if (count := tab.waiting_here()) else ""
        views: list[Run] = []
        for view, title in ((tab.reader, _("Reader")), (tab.changes, _("Changes") + waiting)):
            shown = view is tab.content
            style = inks.link + inks.heading if shown else inks.muted + clicking("switch_view")
            views += [(title, style), ("   ", inks.text)]
        if tab.review is None:
            return views, []
        source = _("source · ") if tab.reader.shows_source else ""
        return views, [
            (source, inks.accent),
            (tab.review.manuscript.name[-40:], inks.text),
            (f" {tab.review.manuscript.revision}", inks.muted),
        ]

    def action_switch_view(self) -> None:
        self._tab.action_changes()


class ManuscriptTab(Decisions):
    BINDINGS = [
        key(
            "a",
            "accept",
            _("Accept"),
            _("Accept the proposal, or keep the outside change"),
            id="paper.accept",
            show=True,
        ),
        key(
            "r",
            "reject",
            _("Reject"),
            _("Reject the proposal, or revert the outside change"),
            id="paper.reject",
            show=True,
        ),
        key("right_square_bracket", "next(1)", _("Next"), _("Go to the next proposal"), id="paper.next", show=True),
        key("left_square_bracket", "next(-1)", _("Previous"), _("Go to the previous proposal"), id="paper.previous"),
        key("e", "edit", _("Edit"), _("Amend the proposal, or edit the block"), id="paper.edit", show=True),
        key(
            "R", "rewrite", _("Rewrite"), _("Ask the model for a rewrite or a revision"), id="paper.rewrite", show=True
        ),
        key(
            "u",
            "undo",
            _("Undo"),
            _("Undo the latest decision or edit; in Changes, this one"),
            id="paper.undo",
            show=True,
        ),
        key("x", "drop", _("Drop word"), _("Drop or keep the picked change of words"), id="paper.drop", show=True),
        key(
            "l,right",
            "pick(1)",
            _("Pick word"),
            _("Pick the proposal's next change of words"),
            id="paper.pick_next",
            show=True,
        ),
        key("h,left", "pick(-1)", _("Pick back"), _("Pick its previous change of words"), id="paper.pick_previous"),
        key(
            "A",
            "accept_unflagged",
            _("Accept unflagged"),
            _("Accept every proposal without a flag"),
            id="paper.accept_unflagged",
        ),
        key("C", "changes", _("Changes"), _("Switch between the reader and Changes"), id="paper.changes", show=True),
        key("o", "outline", _("Outline"), _("Go to the outline, or hide it"), id="paper.outline", show=True),
        key("s", "source", _("Source"), _("Switch between typeset text and source"), id="paper.source", show=True),
        key("escape", "back", _("Back"), _("Go back to the reader"), id="paper.back"),
        key("q", "close", _("Close"), _("Close the manuscript and list the folder"), id="paper.close", show=True),
    ]
    COMMANDS = [
        Command("open", "open", _("Open a manuscript"), takes_text=True),
        Command("end-review", "end_review", _("End this manuscript's review, so that file tools may write it")),
    ]

    def __init__(self, bench: Workbench, path: Path | None) -> None:
        """A file that cannot be opened is refused here, before there is a screen."""
        super().__init__(bench)
        width = bench.config.settings.manuscripts.width
        self.reader, self.changes = Reader(measure=width), ChangesView(measure=width)
        self.outline, self.start = Outline(), StartView(bench)
        self._bar = ViewBar(self)
        self._content: LineView = self.start
        self._path = path
        self._known = (0, 0)
        """How many proposals and revisions the person has been told of."""
        self._outline_wanted: bool | None = None
        self._place_timer: Timer | None = None
        self._keys_state: object = None
        if path and (opening := bench.papers.opening_of(path)):
            self.reader.preview(opening)
            self._content = self.reader

    @property
    def content(self) -> LineView:
        return self._content

    @property
    def block_id(self) -> str | None:
        return self.reader.block_id

    def waiting_here(self) -> int:
        return self.review.waiting if self.review else 0

    def compose(self) -> ComposeResult:
        yield self._bar
        yield Horizontal(self.outline, self.start, self.reader, self.changes)

    def on_mount(self) -> None:
        events = self.bench.events
        self.listen(events, OpenManuscriptChanged, lambda event: self._opened(event.review))
        self.listen(events, ManuscriptChanged, self._changed)
        self.listen(events, RecordsChanged, lambda event: self._list_folder())
        self.listen(events, ModelStatus, lambda event: self._list_folder())
        previewing = self._content is self.reader
        if not previewing:
            self._open_first()
        self._arrange()
        self.call_after_refresh(self._after_first_frame, previewing)

    def on_unmount(self) -> None:
        self._save_place()

    def on_resize(self) -> None:
        self._arrange()

    def on_descendant_blur(self) -> None:
        self._arrange()

    def on_line_view_moved(self, event: LineView.Moved) -> None:
        if event.view is self.outline and self.outline.has_focus:
            self.reader.go_to(self.reader.document.outline[self.outline.cursor].position)
        elif event.view is self.reader:
            if not self.outline.has_focus:
                self.outline.follow(self.reader.cursor)
            if self._place_timer is None:
                self._place_timer = self.set_timer(_SAVE_PLACE_SECONDS, self._save_place)
        self._refresh_keys()

    def on_line_view_chosen(self, event: LineView.Chosen) -> None:
        with guarded(self.app):
            if event.view is self.start:
                self._choose_row(event.index)
                return
            if event.view is self.outline:
                self.reader.go_to(self.reader.document.outline[event.index].position)
            elif event.view is self.changes and (proposal := self.changes.proposal):
                self.reader.go_to_proposal(proposal)
            self.show(self.reader)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "back":
            return self.review is not None and not self.reader.has_focus
        if action in ("outline", "source"):
            return self.review is not None and self._content is self.reader
        return action == "open" or super().check_action(action, parameters)

    def show(self, view: LineView) -> None:
        had_focus = self.has_focus_within or self.screen.focused is None or view is not self._content
        self._content = view
        if view is self.changes:
            self.changes.load(self.review)
        self._arrange()
        if had_focus and self.display and not (self.screen.focused and self not in self.screen.focused.ancestors):
            self.screen.set_focus(view)
        self._refresh_keys()

    def action_open(self, name: str = "") -> None:
        if not name:
            self.bench.papers.close()
            return
        try:
            self.bench.papers.open(name)
        except InkstandError as error:
            if error.code != "journal_conflict":
                raise
            jobs.start(self.app, lambda message=error.message: self.offer_to_keep_file(name, message))  # type: ignore[misc]

    def action_close(self) -> None:
        self.bench.papers.close()

    def action_end_review(self) -> None:
        self.bench.papers.end_review()
        self.post_message(Flash(_("The review has ended. Its records are kept.")))

    def action_changes(self) -> None:
        self.show(self.reader if self._content is self.changes else self.changes)

    def action_back(self) -> None:
        self.show(self.reader)

    def action_source(self) -> None:
        self.reader.toggle_source()
        self._bar.refresh()

    def action_outline(self) -> None:
        if self.outline.has_focus:
            self._outline_wanted = False
            self.screen.set_focus(self.reader)
        else:
            self._outline_wanted = None
            self.outline.display = True
            self.screen.set_focus(self.outline)
            self.outline.follow(self.reader.cursor)
        self._arrange()

    def _open_first(self) -> None:
        name = self.bench.papers.open_name
        with guarded(self.app):
            if path := self._path or (name and self.bench.workspace.root / name):
                self.action_open(str(path))
        if self.review is None:
            self._opened(None)

    def _after_first_frame(self, previewing: bool) -> None:
        if previewing:
            self._open_first()
        with guarded(self.app):
            if self.bench.papers.records.offered_backup():
                jobs.start(self.app, self.offer_backup)

    def _choose_row(self, index: int) -> None:
        from inkstand.core.agent.attachments import mention

        row = self.start.rows[index]
        if row.kind == "paper":
            self.action_open(str(self.bench.workspace.root / row.name))
        elif row.kind == "model":
            self.call_later(self.app.run_action, "screen.model")
        elif row.kind != "none":
            self.post_message(Attach(mention(self.bench.files.from_directory(row.name)) + " "))

    def _opened(self, review: Review | None) -> None:
        if review and review is self.review:
            return
        self._save_place()
        previewed = (self.reader.cursor, self.reader.top) if self.review is None and self.reader.count else None
        self.review = review
        self.changes.load(None)
        self._reload()
        if review:
            self._known = (len(review.proposals), len(review.history.revisions))
            if previewed:
                self.reader.cursor, self.reader.top = previewed
            self.reader.go_to_block(review.history.setting("place"))
            self.outline.follow(self.reader.cursor)
        self.show(self.reader if review else self.start)
        self._list_folder()

    def _changed(self, event: ManuscriptChanged) -> None:
        review = self.review
        if review is None or event.manuscript is not review.manuscript:
            self._list_folder()
            return
        self._reload()
        if self._content is self.changes:
            self.changes.load(review)
        proposals, revisions = review.proposals[self._known[0] :], review.history.revisions[self._known[1] :]
        self._known = (len(review.proposals), len(review.history.revisions))
        if proposals:
            self.post_message(
                Flash(_("{id} has arrived from {author}.", id=proposals[-1].id, author=proposals[-1].author))
            )
        if any(revision.state == "unseen" for revision in revisions):
            self.post_message(Flash(_("The file changed on disk. Changes shows how.")))

    def _reload(self) -> None:
        self.reader.load(self.review)
        self.outline.load(self.reader.document, self.reader.pending)
        self._bar.refresh()
        self._refresh_keys()

    def _list_folder(self) -> None:
        if self._content is self.start:
            self.start.load(self.bench.papers.pending_counts())

    def _arrange(self) -> None:
        for view in (self.start, self.reader, self.changes):
            view.display = view is self._content
        self._bar.display = self._content is not self.start
        self._bar.refresh()
        fits = (
            self.size.width or self.app.size.width
        ) >= self.bench.config.settings.manuscripts.width + _ROOM_FOR_OUTLINE
        wanted = self.screen.focused is self.outline or (fits and self._outline_wanted is not False)
        self.outline.display = self._content is self.reader and wanted

    def _refresh_keys(self) -> None:
        # Asked for only when the answer differs, since it is the dearest part of a cursor move.
        state = (self._content, self.subject_kind(), bool(self.review and self.reader.pending))
        if state != self._keys_state:
            self._keys_state = state
            self.refresh_bindings()

    def _save_place(self) -> None:
        self._place_timer = None
        with guarded(self.app):
            if self.review and self.reader.block_id:
                self.review.history.set("place", self.reader.block_id)
