"""One manuscript's rows in the review records, and their copy in memory."""

import json
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from inkstand.core.base.errors import InkstandError
from inkstand.core.base.i18n import _
from inkstand.core.paper import delta
from inkstand.core.paper.document import Block, Document
from inkstand.core.paper.proposals import Proposal
from inkstand.core.paper.records import Records

Origin = Literal["opened", "outside", "edit", "accept", "undo", "interrupted"]
State = Literal["standing", "unseen", "undone"]
Entry = dict[str, Any]
"""All that one commit adds to the records, as plain data, so that a journal can hold it."""


class Revision(NamedTuple):
    number: int
    time: float
    origin: Origin
    proposal: int | None
    state: State

    @property
    def id(self) -> str:
        return f"r{self.number}"


@dataclass(frozen=True)
class Step:
    """A revision to be."""

    document: Document
    origin: Origin
    proposal: Proposal | None = None
    """A proposal to store with it, in its new status."""
    undoes: int | None = None


class Journal(NamedTuple):
    old_hash: str
    new_hash: str
    entry: Entry


class History:
    def __init__(self, records: Records, name: str) -> None:
        self.document = Document("", ())
        self.revisions: list[Revision] = []
        self.proposals: dict[int, Proposal] = {}
        self._records = records
        self._name = name
        self._id: int | None = None
        self._next_block = 1
        self._stamp: object = None
        self._stored_proposals: dict[int, str] = {}

    def reload(self) -> bool:
        """Catch up with other processes. Returns whether anything here changed."""
        stamp, database = self._records.stamp, self._records.database
        if stamp == self._stamp:
            return False
        before = (self.revisions, self._stored_proposals)
        with database.snapshot():
            rows = database.query("SELECT id, next_block FROM manuscripts WHERE path = ?", self._name)
            self._id, self._next_block = rows[0] if rows else (None, 1)
            statement = "SELECT number, time, origin, proposal, state FROM revisions WHERE manuscript = ? ORDER BY 1"
            revisions = list(map(Revision._make, database.query(statement, self._id)))
            if [revision[:2] for revision in revisions[-1:]] != [revision[:2] for revision in self.revisions[-1:]]:
                head = database.value("SELECT document FROM heads WHERE manuscript = ?", self._id)
                self.document = delta.load(head) if head else Document("", ())
            statement = "SELECT number, content FROM proposals WHERE manuscript = ? ORDER BY 1"
            stored = dict(map(tuple, database.query(statement, self._id)))
        self.proposals = {
            number: self.proposals[number] if self._stored_proposals.get(number) == text else Proposal.load(text)
            for number, text in stored.items()
        }
        self.revisions, self._stored_proposals, self._stamp = revisions, stored, stamp
        return before != (revisions, stored)

    def revision(self, revision_id: str) -> Revision:
        number = re.fullmatch(r"r?([0-9]{1,9})", revision_id)
        if number is None or not 1 <= int(number[1]) <= len(self.revisions):
            message = _(
                "There is no revision {id}. Nothing changed. The present one is {head}.",
                id=revision_id,
                head=self.revisions[-1].id,
            )
            raise InkstandError("not_found", message)
        return self.revisions[int(number[1]) - 1]

    def document_at(self, number: int) -> Document:
        statement = """SELECT way_back FROM revisions WHERE manuscript = ? AND number > ? AND number <= ?
            ORDER BY number DESC"""
        rows = self._records.database.query(statement, self._id, number, len(self.revisions))
        return delta.patch(self.document, *(json.loads(row[0]) for row in rows))

    def entry_for(self, steps: Sequence[Step]) -> Entry:
        """Each step must be built on the one before."""
        previous, revisions = self.document, []
        for step in steps:
            revisions.append(
                {
                    "origin": step.origin,
                    "proposal": step.proposal.dump() if step.proposal else None,
                    "undoes": step.undoes,
                    "way_back": delta.between(step.document, previous),
                }
            )
            previous = step.document
        forward = delta.between(self.document, previous)
        return {"time": time.time(), "next_block": self._next_block, "forward": forward, "revisions": revisions}

    def named(self, document: Document) -> Document:
        """The document with a fresh id on each block that has none."""
        blocks = list(document.blocks)
        for position in [position for position, block in enumerate(blocks) if not block.id]:
            blocks[position] = Block(f"b{self._next_block}", *blocks[position][1:])
            self._next_block += 1
        return Document(document.lead, tuple(blocks))

    def commit(self, entry: Entry) -> None:
        """Add the entry and clear the journal, in one transaction."""
        database = self._records.database
        document = delta.patch(self.document, entry["forward"])
        revisions, proposals = list(self.revisions), []
        with database.transaction():
            manuscript = database.value(
                """INSERT INTO manuscripts (path, next_block, under_review) VALUES (?, ?, 0)
                ON CONFLICT (path) DO UPDATE SET next_block = excluded.next_block RETURNING id""",
                self._name,
                entry["next_block"],
            )
            for step in entry["revisions"]:
                proposal = Proposal.load(step["proposal"]) if step["proposal"] else None
                state: State = "unseen" if step["origin"] == "outside" else "standing"
                revision = Revision(
                    len(revisions) + 1, entry["time"], step["origin"], proposal.number if proposal else None, state
                )
                statement = "INSERT INTO revisions VALUES (?, ?, ?, ?, ?, ?, ?)"
                database.query(statement, manuscript, *revision, json.dumps(step["way_back"]))
                revisions.append(revision)
                if proposal:
                    proposals.append((proposal, self._write_proposal(proposal)))
                if step["undoes"]:
                    revisions[step["undoes"] - 1] = self._write_state(step["undoes"], "undone")
            database.query("REPLACE INTO heads VALUES (?, ?)", manuscript, delta.dump(document))
            database.query("DELETE FROM journal WHERE manuscript = ?", manuscript)
        self._id, self._next_block = manuscript, entry["next_block"]
        self.document, self.revisions = document, revisions
        for proposal, text in proposals:
            self._remember(proposal, text)

    def save_proposal(self, proposal: Proposal) -> None:
        self._remember(proposal, self._write_proposal(proposal))

    def mark_seen(self, number: int) -> None:
        self.revisions = [*self.revisions]
        self.revisions[number - 1] = self._write_state(number, "standing")

    def journal(self) -> Journal | None:
        rows = self._records.database.query("SELECT * FROM journal WHERE manuscript = ?", self._id)
        return Journal(rows[0]["old_hash"], rows[0]["new_hash"], json.loads(rows[0]["entry"])) if rows else None

    def write_journal(self, journal: Journal) -> None:
        statement = "INSERT INTO journal VALUES (?, ?, ?, ?)"
        self._records.database.query(statement, self._id, *journal[:2], json.dumps(journal.entry))

    def discard_journal(self) -> None:
        self._records.database.query("DELETE FROM journal WHERE manuscript = ?", self._id)

    def setting(self, column: Literal["under_review", "place"]) -> Any:
        return self._records.database.value(f"SELECT {column} FROM manuscripts WHERE id = ?", self._id)

    def set(self, column: Literal["under_review", "place"], value: object) -> None:
        if self.setting(column) != value:
            with self._records.writing():
                self._records.database.query(f"UPDATE manuscripts SET {column} = ? WHERE id = ?", value, self._id)

    def _write_proposal(self, proposal: Proposal) -> str:
        text = proposal.dump()
        statement = "REPLACE INTO proposals VALUES (?, ?, ?, ?)"
        self._records.database.query(statement, self._id, proposal.number, proposal.status, text)
        return text

    def _remember(self, proposal: Proposal, text: str) -> None:
        self.proposals[proposal.number] = proposal
        self._stored_proposals[proposal.number] = text

    def _write_state(self, number: int, state: State) -> Revision:
        statement = "UPDATE revisions SET state = ? WHERE manuscript = ? AND number = ?"
        self._records.database.query(statement, state, self._id, number)
        return self.revisions[number - 1]._replace(state=state)
