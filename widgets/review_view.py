"""What the reader and the Changes view share: a proposal under the cursor, and picks within it."""

from dataclasses import replace

from inkstand.core.paper.proposals import Proposal
from inkstand.core.paper.review import Review
from inkstand.widgets.card import Picks, word_changes
from inkstand.widgets.line_view import LineView


class ReviewView(LineView):
    def __init__(self, *, measure: int) -> None:
        super().__init__(measure=measure)
        self.review: Review | None = None
        self._picks: dict[object, Picks] = {}

    @property
    def proposal(self) -> Proposal | None:
        """The one under the cursor."""
        raise NotImplementedError

    def load(self, review: Review | None) -> None:
        """Show this review as it now stands, keeping the place if it is the same one."""
        raise NotImplementedError

    def step_proposal(self, direction: int) -> bool:
        """Go to the next or previous thing that awaits a decision. Returns whether there is one."""
        raise NotImplementedError

    def picks(self, proposal: Proposal) -> Picks:
        return self._picks.get(self._picks_key(proposal), Picks()) if self._picks else Picks()

    def pick(self, direction: int) -> None:
        if (proposal := self.proposal) is None or self.review is None:
            return
        picks, choices = self.picks(proposal), word_changes(self.review.assess(proposal).changes)
        if choices:
            at = choices.index(picks.picked) + direction if picks.picked else min(direction, 0)
            self._set_picks(proposal, replace(picks, picked=choices[at % len(choices)]))

    def toggle_pick(self) -> None:
        if (proposal := self.proposal) is None:
            return
        if self.picks(proposal).picked is None:
            self.pick(1)
        if (picks := self.picks(proposal)).picked:
            self._set_picks(proposal, replace(picks, dropped=picks.dropped ^ {picks.picked}))

    def _picks_key(self, proposal: Proposal) -> object:
        # Picks number a proposal's changes, so they lapse when the changes do.
        return proposal.number, proposal.status, self.review and self.review.assess(proposal).changes

    def _set_picks(self, proposal: Proposal, picks: Picks) -> None:
        self._picks[self._picks_key(proposal)] = picks
        lines = enumerate(self.draw(self.cursor, self.text_width))
        self.show_line(next((at for at, line in lines if any(s.style and s.style.reverse for s in line)), 0))
