"""The manuscript as typeset prose, with pending proposals in place."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager

from inkstand.core.base.i18n import _
from inkstand.core.base.text import with_lf
from inkstand.core.paper.document import Document
from inkstand.core.paper.proposals import Proposal
from inkstand.core.paper.review import Review
from inkstand.widgets.card import proposal_card
from inkstand.widgets.line_view import Place
from inkstand.widgets.lines import Line, clip, wrap
from inkstand.widgets.review_view import ReviewView
from inkstand.widgets.typeset import source_runs, typeset

_CARD_LINES = 6
"""About what a card takes besides its diff."""


class Reader(ReviewView):
    def __init__(self, *, measure: int) -> None:
        super().__init__(measure=measure)
        self.document = Document("", ())
        self.shows_source = False
        self.pending: dict[str, list[Proposal]] = {}
        """By block."""
        self._in_front: int | None = None
        """The proposal to show where a block has several."""
        self._activity: dict[str, str] = {}

    @property
    def count(self) -> int:
        return len(self.document.blocks)

    @property
    def block_id(self) -> str | None:
        return self.document.blocks[self.cursor].id if self.count and self.review else None

    @property
    def proposal(self) -> Proposal | None:
        return self._shown_at(self.cursor) if self.count else None

    def preview(self, opening: Document) -> None:
        self.review, self.document, self.pending = None, opening, {}
        self.cursor, self.top = 0, Place(0, 0)
        self.redraw()

    def load(self, review: Review | None) -> None:
        old, new = self.document, review.manuscript.document if review else Document("", ())
        same = review is self.review
        self.review, self.document, self.pending = review, new, {}
        for proposal in review.pending if review else ():
            for block_id in dict.fromkeys(edit.block_id for edit in proposal.edits):
                self.pending.setdefault(block_id, []).append(proposal)
        if not same:
            self.cursor, self.top, self.anchor_item, self._in_front = 0, Place(0, 0), None, None
            self._activity.clear()
        elif new is not old:
            self.cursor = _followed(self.cursor, old, new)
            self.top = self.top._replace(item=_followed(self.top.item, old, new))
            self.anchor_item = None if self.anchor_item is None else _followed(self.anchor_item, old, new)
        self.redraw()

    def go_to_block(self, block_id: str | None) -> None:
        if block_id in self.document.positions:
            self.go_to(self.document.positions[block_id])

    def go_to_proposal(self, proposal: Proposal) -> None:
        self._in_front = proposal.number
        self.go_to_block(next((e.block_id for e in proposal.edits if e.block_id in self.document.positions), None))
        self.cursor_moved()

    def step_proposal(self, direction: int) -> bool:
        places: dict[int, int] = {}
        for block_id, proposals in self.pending.items():
            if (position := self.document.positions.get(block_id)) is not None:
                for proposal in proposals:
                    places[proposal.number] = min(position, places.get(proposal.number, position))
        stops = sorted(((position, number) for number, position in places.items()), reverse=direction < 0)
        if not stops:
            return False
        here = (self.cursor, self.proposal.number if self.proposal else 0)
        position, self._in_front = next((s for s in stops if s != here and (s > here) == (direction > 0)), stops[0])
        self.go_to(position)
        self.cursor_moved()
        return True

    @contextmanager
    def working_on(self, block_id: str) -> Iterator[Callable[[str], None]]:
        """Gives the function that says, under the block, what the model is doing with it."""

        def show(activity: str) -> None:
            if self._activity.get(block_id) != activity:
                self._activity[block_id] = activity
                self.redraw()

        show(_("waiting for the model"))
        if self.block_id == block_id:
            self.go_to(self.cursor, jump=False)
        try:
            yield show
        finally:
            show("")

    def toggle_source(self) -> None:
        self.shows_source = not self.shows_source
        self.go_to(self.cursor, jump=False)

    def text_of(self, index: int) -> str:
        return with_lf(self.document.blocks[index].text)

    def identity(self, index: int) -> Hashable:
        block = self.document.blocks[index]
        plain = (block.kind, block.text, self.shows_source, self._activity.get(block.id), self._is_tight(index))
        if (proposal := self._shown_at(index)) is None or self.review is None:
            return plain
        numbers = tuple(other.number for other in self.pending[block.id])
        state = (self.review.manuscript.name, self.review.manuscript.revision, self.size.height)
        return plain, block.id, numbers, proposal.number, proposal.version, self.picks(proposal), state

    def draw_above(self, index: int, width: int) -> list[Line]:
        return [] if self._is_tight(index) else [[]]

    def draw(self, index: int, width: int) -> list[Line]:
        block, inks = self.document.blocks[index], self.inks
        activity = self._activity.get(block.id)
        below = [clip([("✎ ", inks.accent), (activity, inks.accent)], width)] if activity else []
        if (proposal := self._shown_at(index)) is None or self.review is None:
            return [*self._text_lines(index, width), *below]
        assessment = self.review.assess(proposal)
        card = proposal_card(
            proposal,
            assessment,
            self.document,
            width,
            inks,
            self.picks(proposal),
            here=block.id,
            most_lines=0 if assessment.blocker else self.size.height - _CARD_LINES,
            others=[other.id for other in self.pending[block.id] if other is not proposal],
        )
        operations = {change.operation for change in assessment.changes if change.block_id == block.id}
        if "replace" in operations and not assessment.blocker:
            return [*card, *below]
        text = self._text_lines(index, width)
        return [*card, [], *text, *below] if operations == {"insert-before"} else [*text, [], *card, *below]

    def empty_message(self) -> str:
        return _("This manuscript is empty. Write in it with your editor, and the text appears here.")

    def _text_lines(self, index: int, width: int) -> list[Line]:
        block = self.document.blocks[index]
        if not self.shows_source:
            return typeset(block.kind, block.text, width, self.inks)
        return wrap(source_runs(with_lf(block.text), self.inks), width)

    def _is_tight(self, index: int) -> bool:
        """Footnotes and link definitions read as one list."""
        kind = self.document.blocks[index].kind
        return index > 0 and kind in ("footnote", "definition") and self.document.blocks[index - 1].kind == kind

    def _shown_at(self, index: int) -> Proposal | None:
        proposals = self.pending.get(self.document.blocks[index].id)
        return next((p for p in proposals if p.number == self._in_front), proposals[0]) if proposals else None


def _followed(position: int, old: Document, new: Document) -> int:
    """Where a block is now, or else what has taken its place."""
    for above in range(min(position, len(old.blocks) - 1), -1, -1):
        if (found := new.positions.get(old.blocks[above].id)) is not None:
            return max(min(found + (above < position), len(new.blocks) - 1), 0)
    return 0
