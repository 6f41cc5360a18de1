"""The workspace's manuscripts: finding, opening and guarding them."""

import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

from inkstand.core.base.errors import InkstandError
from inkstand.core.base.events import Events, Notice
from inkstand.core.base.i18n import _
from inkstand.core.base.sessions import Session
from inkstand.core.base.text import read_text
from inkstand.core.base.workspace import Workspace
from inkstand.core.paper.document import Document
from inkstand.core.paper.manuscript import MAX_BYTES, Manuscript
from inkstand.core.paper.markdown import SUFFIXES, parse
from inkstand.core.paper.records import Records
from inkstand.core.paper.review import Review

if TYPE_CHECKING:
    from inkstand.core.base.watch import Watcher

_SESSION_KEY = "manuscript"
_MOST_FILES = 50_000
_OPENING_CHARACTERS = 20_000


@dataclass(frozen=True)
class OpenManuscriptChanged:
    review: Review | None


@dataclass(frozen=True)
class RecordsChanged:
    """Another process may have added proposals to any manuscript."""


def is_manuscript(path: str | PurePath) -> bool:
    return PurePath(path).suffix.lower() in SUFFIXES


def natural_order(name: str) -> list[int | str]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", name.casefold()))]


class Papers:
    def __init__(self, workspace: Workspace, session: Session, events: Events) -> None:
        self.workspace = workspace
        self.records = Records(workspace)
        self._session = session
        self._events = events
        self._reviews: dict[Path, Review] = {}
        self._watcher: Watcher | None = None
        self._trouble = ""

    @property
    def open_name(self) -> str | None:
        """The open manuscript, which a resumed session brings with it."""
        name = self._session.get(_SESSION_KEY)
        return None if name is None else str(name)

    def find(self, folder: str = ".") -> list[str]:
        start = self.workspace.resolve(folder)
        if not start.is_dir():
            raise InkstandError("not_found", _("There is no folder {path}.", path=folder))
        names = islice(self.workspace.walk(start), _MOST_FILES)
        return sorted(filter(is_manuscript, names), key=natural_order)

    def review(self, path: str | Path | None = None) -> Review:
        """The review of `path`, or of the open manuscript, up to date with the disk."""
        review = self._review(path)
        review.manuscript.sync()
        return review

    def open(self, path: str | Path | None = None) -> Review:
        review = self.review(path)
        review.history.set("under_review", 1)
        self._set_open(review)
        return review

    def close(self) -> None:
        self._set_open(None)

    def opening_of(self, path: str | Path) -> Document | None:
        """The first screens of a long manuscript that has no records yet, to show while the rest is parsed."""
        manuscript = self._review(path).manuscript
        source = read_text(manuscript.path, MAX_BYTES)
        if len(source) < 5 * _OPENING_CHARACTERS or manuscript.name in self.pending_counts():
            return None
        return Document("", parse(source[:_OPENING_CHARACTERS]).blocks[:-1])

    def end_review(self, path: str | Path | None = None) -> None:
        """The person's action: file tools may write the manuscript again. Its records stay."""
        review = self._review(path)
        review.history.reload()
        review.history.set("under_review", 0)
        if review.manuscript.name == self.open_name:
            self.close()

    def keep_file(self, path: str | Path | None = None) -> None:
        self._review(path).manuscript.keep_file()

    def waiting(self) -> int:
        """Pending proposals and unseen outside changes, in all manuscripts."""
        statement = """SELECT (SELECT count(*) FROM proposals WHERE status = 'pending')
            + (SELECT count(*) FROM revisions WHERE state = 'unseen')"""
        try:
            return int(self.records.database.value(statement)) if self.records.exists else 0
        except InkstandError:
            return 0  # Damaged records are reported by whatever next needs them.

    def restore_backup(self) -> None:
        self.records.restore_backup()
        self._catch_up()

    def pending_counts(self) -> dict[str, int]:
        """For every manuscript that has records."""
        statement = """SELECT path, (SELECT count(*) FROM proposals WHERE manuscript = id AND status = 'pending')
            FROM manuscripts"""
        return dict(map(tuple, self.records.database.query(statement))) if self.records.exists else {}

    def state(self) -> list[str]:
        """What a model must still know once its conversation has been compacted."""
        try:
            review = self.review()
        except InkstandError:
            return []
        name, pending = review.manuscript.name, review.pending
        lines = [_("Open manuscript: {name}, revision {id}.", name=name, id=review.manuscript.revision)]
        if pending:
            latest = ", ".join(f"{proposal.id} ({proposal.edits[0].block_id})" for proposal in pending[-20:])
            lines.append(_("Pending proposals ({count}): {latest}.", count=len(pending), latest=latest))
        return lines

    def check_model_write(self, path: Path) -> None:
        statement = "SELECT path FROM manuscripts WHERE under_review"
        for (name,) in self.records.database.query(statement) if self.records.exists else ():
            reviewed = self.workspace.root / name
            if reviewed == path or (path.exists() and reviewed.exists() and reviewed.samefile(path)):
                message = _(
                    "{name} is under review, so only the person changes it. Nothing changed. "
                    "Use paper_open, then paper_propose.",
                    name=name,
                )
                raise InkstandError("under_review", message)

    def start_watching(self) -> None:
        """From now on, changes by editors and by other processes arrive as events."""
        from inkstand.core.base.watch import Watcher

        self._watcher = Watcher(self._catch_up)
        self._catch_up()

    def stop_watching(self) -> None:
        if self._watcher:
            self._watcher.close()
            self._watcher = None

    def shut_down(self) -> None:
        self.stop_watching()
        self.records.close()

    def _review(self, path: str | Path | None) -> Review:
        if path is None and self.open_name is None:
            message = _("No manuscript is open. Give `path`, or call paper_open; paper_list shows what there is.")
            raise InkstandError("not_found", message)
        real = self.workspace.resolve(self.workspace.root / str(self.open_name) if path is None else path)
        if real not in self._reviews:
            name = self.workspace.name_of(real)
            if not is_manuscript(real) and real.exists():
                message = _("{name} is not a manuscript: give one .md, .qmd or .Rmd file.", name=name)
                raise InkstandError("not_a_manuscript", message)
            if not real.exists():
                raise InkstandError("not_found", _("There is no file {name} in the workspace.", name=name))
            if not self.records.exists:
                # A file that will be refused must not leave a records folder behind.
                read_text(real, MAX_BYTES)
            self._reviews[real] = Review(Manuscript(real, name, self.records, self._events), self.workspace)
        return self._reviews[real]

    def _set_open(self, review: Review | None) -> None:
        self._session.set(_SESSION_KEY, review.manuscript.name if review else None)
        self._events.publish(OpenManuscriptChanged(review))
        if self._watcher:
            self._catch_up()

    def _catch_up(self) -> None:
        trouble = ""
        try:
            if self._watcher:
                opened = [self.workspace.root / self.open_name] if self.open_name else []
                self._watcher.watch([self.records.folder, self.records.beacon, *opened])
            if self.open_name:
                self.review()
        except InkstandError as error:
            trouble = error.message
        if trouble and trouble != self._trouble:
            self._events.publish(Notice(trouble, "error"))
        self._trouble = trouble
        self._events.publish(RecordsChanged())
