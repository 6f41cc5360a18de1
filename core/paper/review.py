"""The rules of review: proposing, revising, deciding and undoing."""

import re
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from inkstand.core.base.caller import Caller
from inkstand.core.base.diff import keep_changes, word_diff
from inkstand.core.base.errors import InkstandError
from inkstand.core.base.i18n import _
from inkstand.core.base.workspace import Workspace
from inkstand.core.paper.document import Document
from inkstand.core.paper.edits import Change, Edit, pin, refuse_changed, resolve
from inkstand.core.paper.history import Revision, Step
from inkstand.core.paper.manuscript import Manuscript
from inkstand.core.paper.proposals import Evidence, Meaning, Proposal
from inkstand.core.paper.splice import apply, take_back

Dropped = Collection[tuple[int, int]]
"""Word-level changes to leave out: which of a proposal's changes, and which change of words within it."""


@dataclass(frozen=True)
class Assessment:
    """A proposal against today's text; for a decided or blocked one, as it was last written."""

    changes: tuple[Change, ...]
    evidence: Evidence
    blocker: InkstandError | None = None

    @property
    def flags(self) -> list[str]:
        return list(self.evidence)


class Review:
    def __init__(self, manuscript: Manuscript, workspace: Workspace) -> None:
        self.manuscript = manuscript
        self.history = manuscript.history
        self._workspace = workspace
        self._assessed: dict[int, tuple[Proposal, Document, Assessment]] = {}

    @property
    def proposals(self) -> list[Proposal]:
        return list(self.history.proposals.values())

    @property
    def pending(self) -> list[Proposal]:
        return [proposal for proposal in self.history.proposals.values() if proposal.status == "pending"]

    @property
    def waiting(self) -> int:
        """Pending proposals, and outside changes that the person has not seen."""
        return len(self.pending) + sum(revision.state == "unseen" for revision in self.history.revisions)

    def proposal(self, proposal_id: str) -> Proposal:
        number = re.fullmatch(r"[Pp]?([0-9]{1,9})", proposal_id)
        if number and (found := self.history.proposals.get(int(number[1]))):
            return found
        message = _("{name} has no proposal {id}. Nothing changed.", name=self.manuscript.name, id=proposal_id)
        raise InkstandError("not_found", message)

    def assess(self, proposal: Proposal) -> Assessment:
        document = self.manuscript.document
        known = self._assessed.get(proposal.number)
        if known and known[0] is proposal and known[1] is document:
            return known[2]
        assessment = Assessment(proposal.changes, proposal.evidence)
        if proposal.status == "pending":
            try:
                assessment = _assess(proposal, document)
            except InkstandError as error:
                assessment = replace(assessment, blocker=error.with_traceback(None))
        self._assessed[proposal.number] = (proposal, document, assessment)
        return assessment

    def propose(
        self, caller: Caller, base_revision: str, reason: str, edits: Sequence[Edit], meaning: Meaning | None = None
    ) -> Proposal:
        self._workspace.check_unprotected(self.manuscript.path, caller)
        with self.manuscript.updating():
            number = max(self.history.proposals, default=0) + 1
            draft = Proposal(number, caller.name, reason, base_revision, (), meaning, time=time.time())
            self.history.set("under_review", 1)
            return self._save(draft, self._pinned(edits, base_revision))

    def revise(
        self,
        caller: Caller,
        proposal_id: str,
        *,
        base_revision: str | None = None,
        reason: str | None = None,
        edits: Sequence[Edit] | None = None,
        meaning: Meaning | None = None,
        extend: bool = False,
        version: int | None = None,
    ) -> Proposal:
        """What is omitted stays. `edits` replace the group, or `extend` it. A new base alone rebases it."""
        self._workspace.check_unprotected(self.manuscript.path, caller)
        with self.manuscript.updating():
            old = self.undecided(proposal_id, version)
            base = base_revision or old.base_revision
            draft = replace(
                old,
                base_revision=base,
                reason=reason or old.reason,
                meaning=meaning or old.meaning,
                version=old.version + 1,
            )
            if edits is not None:
                added = self._pinned(edits, base)
                replaced = {edit.block_id for edit in added if edit.operation == "replace"}
                kept = [e for e in old.edits if extend and (e.operation != "replace" or e.block_id not in replaced)]
                return self._save(draft, [*kept, *added])
            if base_revision:
                return self._save(draft, self._pinned([replace(edit, before=None) for edit in old.edits], base))
            self.history.save_proposal(draft)
            return draft

    def texts_to_amend(self, proposal: Proposal, dropped: Dropped = ()) -> list[tuple[str, str]]:
        """Each change's block and new text. Where the block has changed since, it is today's text.

        Starting from the outdated text would quietly take back whatever was changed in between.
        """
        texts: list[tuple[str, str]] = []
        for index, change in enumerate(self.assess(proposal).changes):
            block = self.manuscript.document.find(change.block_id)
            outdated = block is not None and change.operation == "replace" and block.text != change.before
            numbers = {number for which, number in dropped if which == index}
            kept = keep_changes(word_diff(change.before, change.after), numbers)
            texts.append((change.block_id, block.text if block and outdated else kept))
        return texts

    def amend(self, caller: Caller, proposal: Proposal, base_revision: str, texts: Sequence[str]) -> Proposal:
        """Give each of the proposal's changes a new text, written against `base_revision`."""
        changes = self.assess(proposal).changes
        base = self.history.document_at(self.history.revision(base_revision).number)
        edits = [
            Edit(change.block_id, text, change.operation)
            for change, text in zip(changes, texts, strict=True)
            if len(changes) == 1 or not _is_no_op(change, text, base)
        ]
        return self.revise(caller, proposal.id, base_revision=base_revision, edits=edits, version=proposal.version)

    def accept(self, proposal_id: str, *, seen: Assessment | None = None, dropped: Dropped = ()) -> Proposal:
        """The person's action. With `seen`, it is refused if the proposal now does anything else."""
        with self.manuscript.updating():
            proposal = self.undecided(proposal_id)
            if seen and seen.changes != self.assess(proposal).changes:
                message = _("{id} changed while you were reading it. Nothing was written.", id=proposal.id)
                raise InkstandError("stale", message)
            with _advice(_("{id} was not accepted: amend, revise or reject it.", id=proposal.id)):
                self.manuscript.write([self._acceptance(proposal, self.manuscript.document, dropped)])
            return self.proposal(proposal_id)

    def unflagged(self) -> list[Proposal]:
        return [p for p in self.pending if not (self.assess(p).evidence or self.assess(p).blocker)]

    def accept_unflagged(self, seen: Collection[Proposal] | None = None) -> list[Proposal]:
        """In one write, yet each as a revision that can be undone alone. With `seen`, none but those."""
        with self.manuscript.updating():
            steps: list[Step] = []
            versions = None if seen is None else {(proposal.number, proposal.version) for proposal in seen}
            for proposal in self.unflagged():
                if versions is not None and (proposal.number, proposal.version) not in versions:
                    continue
                try:
                    step = self._acceptance(proposal, steps[-1].document if steps else self.manuscript.document)
                except InkstandError:
                    continue  # An earlier one has made it stale, so it stays pending and shows its conflict.
                if step.proposal and not step.proposal.evidence:
                    steps.append(step)
            if steps:
                self.manuscript.write(steps)
            return [step.proposal for step in steps if step.proposal]

    def reject(self, proposal_id: str) -> Proposal:
        with self.manuscript.updating():
            rejected = replace(self.undecided(proposal_id), status="rejected", time=time.time())
            self.history.save_proposal(rejected)
            return rejected

    def edit(self, base_revision: str, block_id: str, text: str) -> Revision:
        """The person's own change to a block."""
        with self.manuscript.updating():
            document = self.manuscript.document
            changes = resolve(self._pinned([Edit(block_id, text)], base_revision), document)
            self.manuscript.write([Step(self.history.named(apply(document, changes)), "edit")])
            return self.history.revisions[-1]

    def keep(self, revision_id: str) -> None:
        """Mark an outside change as seen."""
        with self.manuscript.updating():
            revision = self.history.revision(revision_id)
            if revision.state == "unseen":
                self.history.mark_seen(revision.number)

    def undo(self, target: str | None = None) -> Proposal | Revision:
        """Take back a decision (`P3`) or a revision (`r5`); by default the person's latest. Returns which."""
        with self.manuscript.updating():
            done = self._to_undo(target)
            if isinstance(done, Proposal):
                self.history.save_proposal(replace(done, status="pending"))
                return self.proposal(done.id)
            before, after = self.history.document_at(done.number - 1), self.history.document_at(done.number)
            document = self.history.named(take_back(before, after, self.manuscript.document))
            reopened = replace(self.history.proposals[done.proposal], status="pending") if done.proposal else None
            self.manuscript.write([Step(document, "undo", reopened, undoes=done.number)])
            return reopened or done

    def _to_undo(self, target: str | None) -> Proposal | Revision:
        standing = [
            revision
            for revision in self.history.revisions
            if revision.state != "undone" and revision.origin in ("accept", "edit", "outside")
        ]
        rejected = [proposal for proposal in self.proposals if proposal.status == "rejected"]
        candidates: list[Proposal | Revision]
        if target is None:
            candidates = [*(revision for revision in standing if revision.origin != "outside"), *rejected]
        elif target.startswith("r"):
            candidates = [self.history.revision(target)] if self.history.revision(target) in standing else []
        else:
            proposal = self.proposal(target)
            candidates = [
                *(r for r in standing if r.proposal == proposal.number),
                *(p for p in rejected if p is proposal),
            ]
        if not candidates:
            what = target or self.manuscript.name
            raise InkstandError("nothing_to_undo", _("There is nothing to undo for {what}.", what=what))
        return max(candidates, key=lambda candidate: (candidate.time, candidate.number))

    def undecided(self, proposal_id: str, version: int | None = None) -> Proposal:
        proposal = self.proposal(proposal_id)
        if proposal.status != "pending":
            message = _("{id} is already {status}. Nothing changed.", id=proposal.id, status=proposal.status)
            raise InkstandError("already_decided", message)
        if version not in (None, proposal.version):
            raise InkstandError("stale", _("{id} was revised meanwhile. Nothing changed.", id=proposal.id))
        return proposal

    def _pinned(self, edits: Sequence[Edit], base_revision: str) -> list[Edit]:
        if not edits:
            raise InkstandError("no_op", _("No edit would change anything. Nothing changed."))
        pinned = pin(edits, self.history.document_at(self.history.revision(base_revision).number))
        with _advice(_("Nothing changed. Read it again, at revision {head}.", head=self.manuscript.revision)):
            refuse_changed(pinned, self.manuscript.document)
        return pinned

    def _save(self, draft: Proposal, edits: Sequence[Edit]) -> Proposal:
        draft = replace(draft, edits=tuple(edits))
        assessment = _assess(draft, self.manuscript.document)
        proposal = replace(draft, changes=assessment.changes, evidence=assessment.evidence)
        self.history.save_proposal(proposal)
        self._assessed[proposal.number] = (proposal, self.manuscript.document, assessment)
        return proposal

    def _acceptance(self, proposal: Proposal, document: Document, dropped: Dropped = ()) -> Step:
        changes = resolve(proposal.edits, document)
        if dropped:
            changes = resolve(pin(_without(changes, dropped), document), document)
        result = self.history.named(apply(document, changes))
        evidence = _evidence(proposal, changes, document)
        accepted = replace(proposal, status="accepted", time=time.time(), changes=tuple(changes), evidence=evidence)
        return Step(result, "accept", accepted)


def _assess(proposal: Proposal, document: Document) -> Assessment:
    changes = resolve(proposal.edits, document)
    if apply(document, changes).blocks == document.blocks:
        raise InkstandError("no_op", _("Together, these edits would change nothing."))
    return Assessment(tuple(changes), _evidence(proposal, changes, document))


def _evidence(proposal: Proposal, changes: Sequence[Change], document: Document) -> Evidence:
    # Its patterns take a while to compile, and opening a manuscript needs none of them.
    from inkstand.core.paper.flags import find_evidence

    return find_evidence(changes, document, proposal.evidence if tuple(changes) == proposal.changes else None)


def _is_no_op(change: Change, text: str, base: Document) -> bool:
    block = base.find(change.block_id)
    return block is None or text.split() == (block.text if change.operation == "replace" else "").split()


def _without(changes: Sequence[Change], dropped: Dropped) -> list[Edit]:
    edits: list[Edit] = []
    for index, change in enumerate(changes):
        pieces = word_diff(change.before, change.after)
        numbers = {number for which, number in dropped if which == index}
        if not numbers or len(numbers) < sum(piece.changed for piece in pieces):
            edits.append(Edit(change.block_id, keep_changes(pieces, numbers), change.operation))
    if not edits:
        raise InkstandError("no_op", _("Every change is dropped, so there is nothing to accept."))
    return edits


@contextmanager
def _advice(next_step: str) -> Iterator[None]:
    """Add what to do next to a `stale` refusal, which depends on who asked."""
    try:
        yield
    except InkstandError as error:
        if error.code != "stale":
            raise
        raise InkstandError(error.code, f"{error.message} {next_step}") from None
