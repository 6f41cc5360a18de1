"""Tells the event loop when particular files change, without polling."""

import asyncio
import os
from collections.abc import Callable, Iterable
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from inkstand.core.base.errors import os_errors
from inkstand.core.base.i18n import _

_SETTLE_SECONDS = 0.04
"""Editors save in several steps; the file is read once they have been quiet for this long."""
_WRITES: list[type[events.FileSystemEvent]] = [
    events.FileModifiedEvent,
    events.FileCreatedEvent,
    events.FileDeletedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirDeletedEvent,
]


class Watcher(events.FileSystemEventHandler):
    def __init__(self, on_change: Callable[[], None]) -> None:
        self._on_change = on_change
        self._loop = asyncio.get_running_loop()
        self._paths: frozenset[str] = frozenset()
        self._watches: dict[tuple[Path, int], ObservedWatch] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._observer = Observer()
        self._observer.start()

    def watch(self, paths: Iterable[Path]) -> None:
        """Replace the watched set. Folders are what is watched, since editors save by renaming."""
        wanted = set(paths)
        self._paths = frozenset(map(str, wanted))
        with os_errors(_("Cannot watch for changes on disk")):
            folders = {(path.parent, path.parent.stat().st_ino) for path in wanted if path.parent.is_dir()}
            alive = {emitter.watch for emitter in self._observer.emitters if emitter.is_alive()}
            for folder, watch in tuple(self._watches.items()):
                if folder not in folders or watch not in alive:
                    self._observer.unschedule(self._watches.pop(folder))
            for folder in folders - self._watches.keys():
                self._watches[folder] = self._observer.schedule(self, str(folder[0]), event_filter=_WRITES)

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        if not self._paths.isdisjoint(map(os.fsdecode, (event.src_path, event.dest_path))):
            self._loop.call_soon_threadsafe(self._settle)

    def _settle(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self._paths:
            self._timer = self._loop.call_later(_SETTLE_SECONDS, self._on_change)

    def close(self) -> None:
        self._paths = frozenset()
        self._observer.stop()
        self._observer.join()
        self._settle()
