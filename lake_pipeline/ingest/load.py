"""The second step: a lake file for each archived delivery that has none, or a stale one."""

import time
from collections.abc import Sequence
from datetime import date
from itertools import zip_longest
from pathlib import Path

from lake_pipeline import formats
from lake_pipeline.catalog.delivery import FORMAT_VERSION, fingerprint
from lake_pipeline.catalog.paths import Archived
from lake_pipeline.catalog.state import Ledger
from lake_pipeline.config.model import Feed
from lake_pipeline.ingest.convert import Conversion, convert, preview_of, rejected
from lake_pipeline.ingest.lake_day import LakeDay
from lake_pipeline.ingest.session import LAKE, Session, all_steps, for_each_day
from lake_pipeline.ingest.workers import Crashed
from lake_pipeline.storage import FileProblem

_ASSUMED_SIZE = 1 << 20  # a listing of names gives no sizes
_CHECKPOINT_SECONDS = 30

Stale = tuple[LakeDay, Archived]


def reading_version(feed: Feed) -> str:
    """Changes when the same archive would give other lake files or metadata."""
    options = feed.reading().model_dump(exclude_defaults=True, mode="json")
    return fingerprint(options, feed.lake_format, feed.date_from_name, formats.VERSION, FORMAT_VERSION)


def load_days(session: Session, days: Sequence[date]) -> dict[date, Ledger]:
    version = reading_version(session.catalog.feed)
    lake_days = for_each_day(days, lambda day: LakeDay(session, day, version)).values()
    for generation in zip_longest(*(day.generations for day in lake_days), fillvalue=()):
        of_days = list(zip(lake_days, generation, strict=True))
        if stale := [(day, copy) for day, copies in of_days for copy in copies if day.is_stale(copy)]:
            _remake(session, stale)
        for day, copies in of_days:
            day.outrank_with(copies)
    session.delete([path for day in lake_days for path in day.unwanted()])
    for day in lake_days:
        rejections = [(file, file.note()) for file in day.ledger.deliveries() if file.status == "rejected"]
        session.note_failures(day.date, LAKE, rejections)
        session.finish(day.date, LAKE)
    return {day.date: day.ledger for day in lake_days}


def _remake(session: Session, stale: list[Stale]) -> None:
    session.queue.arrived([copy.registered_at for _, copy in stale])
    session.begin({day.date for day, _ in stale}, all_steps(session.catalog.feed))
    sizes = {claim.file_id: claim.size for claim in session.queue.claims.values()}
    known = [(day, day.ledger.files[copy.file_id]) for day, copy in stale if copy.file_id in day.ledger.files]
    for _, made in known:
        made.fingerprint = ""  # or a crash, then the old configuration again, would pass new files as old
        sizes[made.delivery.file_id] = made.delivery.size_bytes
    _save(session, {day for day, _ in known})
    unsaved, saved_at = set[LakeDay](), time.monotonic()
    for batch in session.batches(LAKE, stale, lambda item: sizes.get(item[1].file_id, _ASSUMED_SIZE)):
        with session.catalog.lake.scratch() as scratch:
            _convert(session, _tasks(session, batch, scratch))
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


def _convert(session: Session, tasks: dict[Stale, Conversion]) -> None:
    workers = session.run.workers
    files: dict[str, Path] = {}
    samples: dict[LakeDay, tuple[str, str]] = {}
    for ((day, copy), task), result in zip(tasks.items(), workers.map(convert, list(tasks.values())), strict=True):
        if isinstance(result, Crashed):
            result = rejected(task, f"{copy.name}: cannot be read: {result.reason}; `backfill --force` tries again")
        if lake_path := day.record(copy, result):
            files[lake_path] = Path(task.target)
            if result.detected and result.detected.rows:
                samples[day] = (task.target, result.detected.suffix)
    for day, rows in zip(samples, workers.map(preview_of, list(samples.values())), strict=True):
        day.ledger.preview = [] if isinstance(rows, Crashed) else rows
    session.put(session.catalog.lake, files)


def _save(session: Session, days: set[LakeDay]) -> None:
    session.save({session.catalog.paths.ledger(day.date): day.ledger for day in days})
