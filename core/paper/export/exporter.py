"""Chooses what to export, and writes it."""

import os
from dataclasses import dataclass, field
from importlib import import_module
from itertools import count
from pathlib import Path

from inkstand.core.base.atomic import write_atomic
from inkstand.core.base.errors import InkstandError, os_errors
from inkstand.core.base.i18n import _
from inkstand.core.paper.document import Document
from inkstand.core.paper.marks import Mark
from inkstand.core.paper.review import Review

FORMATS = {"docx": ".docx", "criticmarkup": ".md", "latex": ".tex", "patch": ".patch"}


@dataclass
class Job:
    review: Review
    before: Document
    after: Document
    notes: dict[str, list[Mark]]
    """The open ones, by the block that they start on."""
    remarks: dict[str, None] = field(default_factory=dict)
    """What the person should know of the result, such as what stayed as source."""

    def remark(self, text: str) -> None:
        self.remarks[text] = None


def unused_name(review: Review, to: str) -> Path:
    """Under `exports/`, where a Markdown export cannot pass for a chapter."""
    workspace = review.manuscript.workspace
    folder = workspace.resolve(workspace.root / "exports")
    with os_errors(_("Cannot make {path}", path=folder)):
        folder.mkdir(exist_ok=True)
    names = (folder / f"{review.manuscript.path.stem}-changes-{number}{FORMATS[to]}" for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


def export(review: Review, to: str, out: Path, since: str | None = None, until: str | None = None) -> list[str]:
    """The pending proposals, or what changed from `since` to `until` or now. Returns remarks for the person."""
    manuscript, root = review.manuscript, review.manuscript.workspace.root
    own = {os.path.realpath(root / name) for name in (*manuscript.document.parts, *review.references.bound)}
    if os.path.realpath(out) in own:
        raise InkstandError(
            "invalid_argument", _("{name} is part of the manuscript. Name another file.", name=out.name)
        )
    if since:
        before, after = review.document_named(since), review.document_named(until or manuscript.revision)
        job = Job(review, before, after, {})
    else:
        after, left_out = review.with_pending()
        job = Job(review, manuscript.document, after, {})
        if left_out:
            job.remark(_("Left out for a conflict: {ids}.", ids=", ".join(proposal.id for proposal in left_out)))
    if job.before == job.after:
        job.remark(_("There are no changes to mark."))
    for note in review.marks.notes():
        place = note.locate(job.before) or note.locate(job.after)
        if note.status == "open" and place:
            job.notes.setdefault(place.block_ids[0], []).append(note)
        elif note.status == "open":
            job.remark(_("{id} needs location, and was left out.", id=note.id))
    write_atomic(out, [import_module(f"{__package__}.as_{to}").render(job)])
    return list(job.remarks)
