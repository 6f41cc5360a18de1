"""Keeps one manuscript's file and its records in step, through outside changes and crashes."""

import hashlib
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from inkstand.core.base.atomic import Signature, repair, signature, write_atomic
from inkstand.core.base.errors import InkstandError
from inkstand.core.base.events import Events
from inkstand.core.base.i18n import _
from inkstand.core.base.text import read_text
from inkstand.core.paper.document import Document
from inkstand.core.paper.history import History, Journal, Step
from inkstand.core.paper.records import Records
from inkstand.core.paper.splice import follow

MAX_BYTES = 20_000_000


@dataclass(frozen=True)
class ManuscriptChanged:
    """Its text, its proposals or their status."""

    manuscript: "Manuscript"


class Manuscript:
    def __init__(self, path: Path, name: str, records: Records, events: Events) -> None:
        self.path = path
        self.name = name
        """Relative to the workspace."""
        self.history = History(records, name)
        self.generation = 0
        """Rises with every change, for caches to check."""
        self._records = records
        self._events = events
        self._seen: Signature | None = None

    @property
    def document(self) -> Document:
        return self.history.document

    @property
    def revision(self) -> str:
        return self.history.revisions[-1].id

    def sync(self) -> None:
        """Catch up with the disk and with other processes. Cheap when nothing has changed."""
        reloaded = self.history.reload()
        if reloaded:
            self._changed()
        if reloaded or self._seen is None or signature(self.path) != self._seen:
            with self.updating():
                pass

    @contextmanager
    def updating(self) -> Iterator[None]:
        """Hold the lock with the document freshly checked against the disk, and announce what changes."""
        with self._records.writing():
            reloaded = self.history.reload()
            before = (self.history.revisions, dict(self.history.proposals))
            try:
                self._read_disk()
                yield
            finally:
                if reloaded or before != (self.history.revisions, self.history.proposals):
                    self._changed()

    def write(self, steps: Sequence[Step]) -> None:
        """The one way the file changes: journal, replace, commit. Only inside `updating`."""
        data = steps[-1].document.source.encode()
        if len(data) > MAX_BYTES:
            message = _("{name} would grow past the limit of 20 MB. Nothing changed.", name=self.name)
            raise InkstandError("too_large", message)
        entry = self.history.entry_for(steps)
        self.history.write_journal(Journal(_hash(self.document.source.encode()), _hash(data), entry))
        expected, self._seen = self._seen, None
        try:
            write_atomic(self.path, [data], expected=expected)
        except InkstandError as error:
            # After any other failure the next look at the disk settles the journal.
            if error.code == "stale":
                with suppress(InkstandError):
                    self.history.discard_journal()
            raise
        try:
            self.history.commit(entry)
        except InkstandError as error:
            message = _(
                "{name} was written, but its review records were not. {reason} They catch up once that is mended.",
                name=self.name,
                reason=error.message,
            )
            raise InkstandError(error.code, message) from error

    def keep_file(self) -> None:
        """Settle a journal that fits neither text. The interrupted text stays in the history."""
        with self._records.writing():
            self.history.reload()
            journal = self.history.journal()
            if journal is None:
                raise InkstandError("not_found", _("No write to {name} was interrupted.", name=self.name))
            for step in journal.entry["revisions"]:
                step.update(origin="interrupted", proposal=None, undoes=None)
            self.history.commit(journal.entry)
            self._seen = None
            self.sync()

    def _read_disk(self) -> None:
        self._seen = None
        repair(self.path)
        seen = signature(self.path)
        source = read_text(self.path, MAX_BYTES)
        if journal := self.history.journal():
            self._recover(journal, _hash(source.encode()))
        revisions = self.history.revisions
        if not revisions or source != self.document.source:
            # An editor that saves by emptying the file first must not cost the blocks their ids.
            earlier = [self.history.document_at(len(revisions) - 1)] if len(revisions) > 1 else []
            document = self.history.named(follow(source, self.document, *earlier))
            self.history.commit(self.history.entry_for([Step(document, "outside" if revisions else "opened")]))
        self._seen = seen

    def _recover(self, journal: Journal, on_disk: str) -> None:
        if on_disk == journal.new_hash:
            self.history.commit(journal.entry)
        elif on_disk == journal.old_hash:
            self.history.discard_journal()
        else:
            message = _(
                "A write to {name} was interrupted, and the file has changed since. Nothing was touched. "
                "Check the file, then keep it as it is with: inkstand paper resolve {quoted}",
                name=self.name,
                quoted=shlex.quote(self.name),
            )
            raise InkstandError("journal_conflict", message)

    def _changed(self) -> None:
        self.generation += 1
        self._events.publish(ManuscriptChanged(self))


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
