"""Says when a folder is worth listing again, and which of its files have stopped changing."""

import logging
import time
from collections.abc import Collection
from pathlib import Path
from threading import Event

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import BaseObserver

from firmware.inbox.kin import family, key_of
from firmware.inbox.listing import Signature
from store.formats.walk import is_litter

STEADY_S = 1.5
RESCAN_S = 120.0  # for what no event tells of: a network share, or a full queue of events
UNWATCHED_RESCAN_S = 10.0
_CHANGES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
]

log = logging.getLogger(__name__)


class Watcher(events.FileSystemEventHandler):
    def __init__(self, top: Path, skipped: Collection[Path]) -> None:
        self._top, self._skipped = top, skipped
        self._stirred, self._reshaped = Event(), Event()
        self._observer: BaseObserver | None = None
        self._watched: tuple[int, int] | None = None
        self._rescan_s = 0.0

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        paths = [Path(str(each)) for each in (event.src_path, event.dest_path) if each]
        if not all(is_litter(it.name) or any(map(it.is_relative_to, self._skipped)) for it in paths):
            if event.is_directory:  # one that is moved in from elsewhere gets no watch of its own
                self._reshaped.set()
            self._stirred.set()

    def has_news(self) -> bool:
        """Whether anything may have changed since the last call. Raises OSError if the folder is gone."""
        status, now_s = self._top.stat(), time.monotonic()
        if (status.st_dev, status.st_ino) != self._watched or self._reshaped.is_set():
            self._watch()
            self._watched = status.st_dev, status.st_ino
        elif not self._stirred.is_set() and now_s < self._rescan_s:
            return False
        self._stirred.clear()
        self._rescan_s = now_s + (RESCAN_S if self._observer else UNWATCHED_RESCAN_S)
        return True

    def _watch(self) -> None:
        self.close()
        self._reshaped.clear()
        observer = Observer()
        try:
            observer.schedule(self, str(self._top), recursive=True, event_filter=_CHANGES)
            observer.start()
        except OSError as error:
            log.warning("%s: cannot be watched (%s), so new files are found later", self._top, error)
        else:
            self._observer = observer

    def close(self) -> None:
        if self._observer:
            self._observer.stop()
            self._observer.join()
        self._observer = self._watched = None


class Settling:
    """A final name does not prove a whole file, and its date is another machine's. So we wait and see."""

    def __init__(self) -> None:
        self._since: dict[str, tuple[Signature, float]] = {}

    def steady(self, news: dict[str, Signature]) -> set[str]:
        """Those that have kept still, as have the files that they are read with."""
        now_s, before = time.monotonic(), self._since
        self._since = {
            name: before[name] if name in before and before[name][0] == signature else (signature, now_s)
            for name, signature in news.items()
        }
        moving = {name for name, (_, since_s) in self._since.items() if now_s - since_s < STEADY_S}
        families, lists = set(map(family, moving)), {name.lower() for name in moving}
        families |= {family(name) for name in news if key_of(name) in lists}
        return {name for name in news if family(name) not in families}
