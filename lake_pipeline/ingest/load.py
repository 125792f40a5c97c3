"""The second step: a lake file for each archived delivery that has none, or a stale one."""

import os
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from lake_pipeline import formats
from lake_pipeline.catalog.compact import Tape
from lake_pipeline.catalog.delivery import FORMAT_VERSION, fingerprint, sha256_of
from lake_pipeline.catalog.paths import Archived
from lake_pipeline.catalog.state import Ledger
from lake_pipeline.config.model import Feed
from lake_pipeline.formats import Detected
from lake_pipeline.formats.preview import preview
from lake_pipeline.ingest.convert import Conversion, convert
from lake_pipeline.ingest.describe import Converted
from lake_pipeline.ingest.lake_day import LakeDay
from lake_pipeline.ingest.overlap import day_groups, one_ahead
from lake_pipeline.ingest.session import LAKE, Session, all_steps
from lake_pipeline.ingest.workers import Crashed
from lake_pipeline.storage import FileProblem

_CHECKPOINT_SECONDS = 30

Stale = tuple[LakeDay, Archived]


def reading_version(feed: Feed) -> str:
    """Changes when the same archive would give other lake files or metadata."""
    options = feed.reading().model_dump(exclude_defaults=True, mode="json")
    reading = fingerprint(options, feed.lake_format, feed.date_from_name, formats.VERSION, FORMAT_VERSION)
    return f"{types_version(feed)}-{reading}"


def types_version(feed: Feed) -> str:
    """The start of `reading_version`: it tells whether a lake file's text is spelt for these declared types."""
    return fingerprint(sorted(feed.columns.items()))[:8]


def load_days(session: Session, days: Sequence[date]) -> Iterator[tuple[date, Ledger]]:
    version = reading_version(session.catalog.feed)
    for group in day_groups(days, lambda day: LakeDay(session, day, version), lambda day: day.files):
        _load(session, group.values())
        yield from ((day.date, day.ledger()) for day in group.values())


def _load(session: Session, lake_days: Collection[LakeDay]) -> None:
    while judged := {day: copies for day in lake_days if (copies := day.next_copies())}:
        if stale := {day: found for day, copies in judged.items() if (found := day.stale_among(copies))}:
            _remake(session, stale)
        for day, copies in judged.items():
            day.outrank_with(copies)
    _save(session, {day for day in lake_days if day.has_news})
    session.delete(path for day in lake_days for path in day.unwanted())
    for day in lake_days:
        rejections = ((file, file.note()) for file in day.ledger().deliveries() if file.status == "rejected")
        session.note_failures(day.date, LAKE, rejections)
        session.finish(day.date, LAKE)


def _remake(session: Session, stale: dict[LakeDay, Tape[Archived]]) -> None:
    session.queue.arrived(copy.registered_at for copies in stale.values() for copy in copies.values())
    session.begin([day.date for day in stale], all_steps(session.catalog.feed))
    _save(session, {day for day, copies in stale.items() if day.invalidate(copies)})
    unsaved, saved_at = set[LakeDay](), time.monotonic()
    every = ((day, copy) for day, copies in stale.items() for copy in copies.values())
    batches = session.batches(LAKE, every, sum(map(len, stale.values())), lambda item: item[0].size_of(item[1]))
    for batch in one_ahead(batches, lambda batch: _converting(session, batch)):
        unsaved |= {day for day, _ in batch}
        if time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
            _save(session, unsaved)
            unsaved, saved_at = set(), time.monotonic()
    _save(session, unsaved)


def _tasks(session: Session, batch: Sequence[Stale], scratch: Path) -> dict[Stale, Conversion]:
    feed, tasks = session.catalog.feed, {}
    options = feed.reading()
    sources = session.catalog.archive.fetch([copy.path for _, copy in batch], scratch)
    for (day, copy), source in zip(batch, sources, strict=True):
        if isinstance(source, FileProblem):
            day.cannot_read(copy, str(source))
        else:
            tasks[day, copy] = Conversion(
                str(source), copy.name, options, feed.lake_format, f"{scratch}/{copy.file_id}"
            )
    return tasks


@contextmanager
def _converting(session: Session, batch: Sequence[Stale]) -> Iterator[None]:
    """Workers convert the batch during the block, and its files are stored at the end."""
    with session.catalog.lake.scratch() as scratch:
        tasks = _tasks(session, batch, scratch)
        outcomes = session.run.workers.map(convert, list(tasks.values()))
        yield
        _store(session, tasks, outcomes)


def _store(session: Session, tasks: dict[Stale, Conversion], outcomes: Iterator[Detected | str | Crashed]) -> None:
    files: dict[str, Path] = {}
    samples: dict[LakeDay, tuple[str, str]] = {}
    for (day, copy), task in tasks.items():
        size, sha256, outcome = os.path.getsize(task.source), sha256_of(task.source), next(outcomes)
        if isinstance(outcome, Crashed):
            outcome = f"{copy.name}: cannot be read: {outcome.reason}; `backfill --force` tries again"
        if isinstance(outcome, str):
            day.record(copy, Converted(size, sha256, None, outcome))
        elif lake_path := day.record(copy, Converted(size, sha256, outcome, None)):
            files[lake_path] = Path(task.target)
            if outcome.rows:
                samples[day] = (task.target, outcome.suffix)
    for day, (path, suffix) in samples.items():
        day.show(preview(Path(path), suffix))
    session.put(session.catalog.lake, files)


def _save(session: Session, days: set[LakeDay]) -> None:
    session.save({session.catalog.paths.ledger(day.date): day.ledger() for day in days})
