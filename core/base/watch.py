"""Tells the event loop when particular files change, without polling."""

import asyncio
import os
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from inkstand.core.base.errors import os_errors
from inkstand.core.base.i18n import _

_SETTLE_SECONDS = 0.04
"""Editors save in several steps; the file is read once they have been quiet for this long."""
_LONGEST_WAIT_SECONDS = 1.0
"""A log that is written all the time is never quiet."""
_WRITES: list[type[events.FileSystemEvent]] = [
    events.FileModifiedEvent,
    events.FileCreatedEvent,
    events.FileDeletedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirDeletedEvent,
    events.DirMovedEvent,
]


class Watcher(events.FileSystemEventHandler):
    def __init__(self, on_change: Callable[[], None]) -> None:
        self._on_change = on_change
        self._loop = asyncio.get_running_loop()
        self._paths: frozenset[str] = frozenset()
        self._listed: frozenset[str] = frozenset()
        self._watches: dict[tuple[Path, int], ObservedWatch] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._deadline = 0.0
        self._observer = Observer()
        self._observer.start()

    def watch(self, paths: Iterable[Path], listed: Collection[Path] = ()) -> None:
        """Replace the watched set. Folders are what is watched, since editors save by renaming.

        In the `listed` folders, any name that comes or goes is a change too.
        """
        wanted = set(paths)
        self._paths, self._listed = frozenset(map(str, wanted)), frozenset(map(str, listed))
        parents = {*listed, *(path.parent for path in wanted)}
        with os_errors(_("Cannot watch for changes on disk")):
            folders = {(folder, folder.stat().st_ino) for folder in parents if folder.is_dir()}
            alive = {emitter.watch for emitter in self._observer.emitters if emitter.is_alive()}
            for folder, watch in tuple(self._watches.items()):
                if folder not in folders or watch not in alive:
                    self._observer.unschedule(self._watches.pop(folder))
            for folder in folders - self._watches.keys():
                self._watches[folder] = self._observer.schedule(self, str(folder[0]), event_filter=_WRITES)

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        paths = [os.fsdecode(path) for path in (event.src_path, event.dest_path)]
        renamed = event.event_type != events.EVENT_TYPE_MODIFIED
        if not self._paths.isdisjoint(paths) or (renamed and not self._listed.isdisjoint(map(os.path.dirname, paths))):
            self._loop.call_soon_threadsafe(self._settle)

    def _settle(self) -> None:
        now = self._loop.time()
        if self._timer:
            self._timer.cancel()
        else:
            self._deadline = now + _LONGEST_WAIT_SECONDS
        if self._paths or self._listed:
            self._timer = self._loop.call_at(min(now + _SETTLE_SECONDS, self._deadline), self._tell)

    def _tell(self) -> None:
        self._timer = None
        self._on_change()

    def close(self) -> None:
        self._paths = self._listed = frozenset()
        self._observer.stop()
        self._observer.join()
        self._settle()
