"""What a step works with while it holds a feed's lock. Every write goes through here."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from itertools import islice
from pathlib import Path
from typing import TypeVar

from lake_pipeline.catalog import pages
from lake_pipeline.catalog.delivery import Delivery
from lake_pipeline.catalog.feed import FeedCatalog
from lake_pipeline.catalog.state import FAILURES_KEPT, Failure, Queue
from lake_pipeline.config.model import Feed
from lake_pipeline.ingest.workers import Workers
from lake_pipeline.storage import Lock, Store
from lake_pipeline.storage.scratch import spool

Item = TypeVar("Item")

LAKE, METADATA = "lake", "metadata"
_BATCH_FILES = 500
_BATCH_BYTES = 256 << 20


def view_steps(feed: Feed) -> list[str]:
    return [view_step(view) for view in feed.views]


def view_step(view: str) -> str:
    return f"views/{view}"


def all_steps(feed: Feed) -> list[str]:
    return [LAKE, METADATA, *view_steps(feed)]


class Observer:
    """Told how a run is getting on; the command line draws it."""

    def progress(self, task: str, done: int, total: int) -> None:
        pass

    def touched(self, feed: str, day: date, file_ids: Iterable[str]) -> None:
        pass


@dataclass
class Run:
    """What the steps of one run share."""

    run_id: str
    workers: Workers
    force: bool = False
    observer: Observer = field(default_factory=Observer)
    clock: Callable[[], datetime] = lambda: datetime.now(UTC)

    @contextmanager
    def session(self, catalog: FeedCatalog) -> Iterator["Session"]:
        catalog.lake.prepare()
        with catalog.lake.lock(catalog.paths.lock()) as lock:
            assert lock, "waiting for a lock ends with the lock"
            session = Session(self, catalog, lock, catalog.queue())
            yield session
            session.save_queue()


class Session:
    def __init__(self, run: Run, catalog: FeedCatalog, lock: Lock, queue: Queue) -> None:
        self.run = run
        self.catalog = catalog
        self.lock = lock
        self.queue = queue
        self._stored_queue = _edition(queue)

    def put(self, store: Store, files: Mapping[str, bytes | Path]) -> None:
        if files:
            self.lock.check()
            store.put(files)

    @contextmanager
    def putting(self, store: Store, files: Mapping[str, bytes | Path]) -> Iterator[None]:
        """The files are stored during the block, and are durable at its end."""
        with ThreadPoolExecutor(1) as thread:
            stored = thread.submit(self.put, store, files)
            yield
            stored.result()

    def delete(self, paths: Iterator[str]) -> None:
        while batch := list(islice(paths, _BATCH_FILES)):
            self.lock.check()
            self.catalog.lake.delete(batch)

    def save(self, states: Mapping[str, pages.State]) -> None:
        if states:
            with self.catalog.lake.scratch() as scratch:
                files = {path: spool(scratch, pages.encode(state)) for path, state in states.items()}
                self.put(self.catalog.lake, files)

    def save_queue(self) -> None:
        if (edition := _edition(self.queue)) != self._stored_queue:
            self.save({self.catalog.paths.queue(): self.queue})
            self._stored_queue = edition

    def begin(self, days: Iterable[date], steps: Sequence[str]) -> None:
        """Note durably that the days need these steps, so that the sensor finishes them after a crash."""
        for day in days:
            self.queue.needs(day, steps)
        self.save_queue()

    def finish(self, day: date, step: str) -> None:
        """Tick off a step, unless the lake step is due again and will give it more to do.

        Steps that the feed no longer has go too, or the sensor would ask for a removed view for ever.
        """
        due = self.queue.pending.pop(day, [])
        if step == LAKE or LAKE not in due:
            due = [other for other in all_steps(self.catalog.feed) if other in due and other != step]
        if due:
            self.queue.needs(day, due)

    def note_failures(self, day: date, step: str, failed: Iterable[tuple[Delivery, str]]) -> None:
        """Replace what is known of a step's failures on a day."""
        others = [failure for failure in self.queue.failures if (failure.day, failure.step) != (day, step)]
        found = (Failure(day, step, file.source_name, reason, file.registered_at) for file, reason in failed)
        now = self.run.clock()
        recent = (failure for failure in [*others, *deque(found, FAILURES_KEPT)] if failure.is_recent(now))
        self.queue.failures = sorted(recent, key=lambda failure: (failure.day, failure.step))

    def batches(
        self, step: str, items: Iterable[Item], count: int, size: Callable[[Item], int] = lambda _: 0
    ) -> Iterator[Sequence[Item]]:
        """Slices small enough for scratch space, and large enough to share the cost of a durable write."""
        items, done = iter(items), 0
        while batch := list(_up_to(_BATCH_BYTES, islice(items, _BATCH_FILES), size)):
            self.run.observer.progress(f"{self.catalog.name}/{step}", done, count)
            yield batch
            done += len(batch)


def _up_to(room: int, items: Iterator[Item], size: Callable[[Item], int]) -> Iterator[Item]:
    for item in items:
        yield item
        if (room := room - size(item)) <= 0:
            return


def _edition(queue: Queue) -> tuple[bytes, int]:
    return pages.head(queue), queue.claims.edits
