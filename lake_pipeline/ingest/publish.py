"""The third step: metadata for each delivery and, only then, the deletion of its input."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from lake_pipeline.catalog.compact import KeySet, Tape
from lake_pipeline.catalog.delivery import Delivery, fingerprint
from lake_pipeline.catalog.feed import FeedCatalog
from lake_pipeline.catalog.state import Ledger, Made
from lake_pipeline.ingest.overlap import day_groups, one_ahead
from lake_pipeline.ingest.session import LAKE, METADATA, Session
from lake_pipeline.ingest.tabulate import Tabulation, tabulate, write_record
from lake_pipeline.ingest.workers import Crashed, WorkerUnavailable
from lake_pipeline.storage import Entry, FileChanged
from lake_pipeline.storage.scratch import spool

_FEW = 200  # metadata files, which are written sooner than a second worker starts


class _Unpublished(NamedTuple):
    ledger: Ledger
    files: Tape[Made]  # those that are new, and those that were published once but whose file is gone
    needs_table: bool

    def new(self) -> Iterator[Made]:
        return (made for made in self.files.values() if not made.published)


def publish_days(session: Session, days: Sequence[date]) -> Iterator[tuple[date, Ledger]]:
    """Publish these days' metadata, and give their ledgers."""
    catalog, pending = session.catalog, session.queue.pending
    for found in day_groups(days, lambda day: _unpublished(catalog, day), lambda work: len(work.ledger.files)):
        _publish(session, {day: work for day, work in found.items() if work.needs_table})
        _empty_input(session, {day: work.ledger for day, work in found.items() if LAKE not in pending.get(day, ())})
        for day in found:
            session.finish(day, METADATA)
        yield from ((day, work.ledger) for day, work in found.items())


def _unpublished(catalog: FeedCatalog, day: date) -> _Unpublished:
    ledger, paths = catalog.ledger(day), catalog.paths
    files = Tape(Made)
    if not ledger.files:
        return _Unpublished(ledger, files, needs_table=False)
    present = KeySet(chain(catalog.lake.walk(paths.record_folder(day)), catalog.lake.walk(paths.table_folder(day))))
    for guid, made in ledger.files.items():
        if not (made.published and paths.record(day, guid) in present):
            files[guid] = made
    return _Unpublished(ledger, files, bool(files) or paths.table(day) not in present)


def _publish(session: Session, due: dict[date, _Unpublished]) -> None:
    if not due:
        return
    lake, paths = session.catalog.lake, session.catalog.paths
    with _tabulating(session, {day: work.ledger for day, work in due.items()}):
        unwritten = (made.delivery for work in due.values() for made in work.files.values())
        batches = session.batches(METADATA, unwritten, sum(len(work.files) for work in due.values()))
        for _ in one_ahead(batches, partial(_recording, session)):
            pass
    new = (made.delivery for work in due.values() for made in work.new())
    if session.catalog.config.alerts and (rejections := [file for file in new if file.status == "rejected"]):
        name = fingerprint([(delivery.file_id, delivery.error) for delivery in rejections])
        session.put(lake, {f"{paths.outbox()}/{name}.json": msgspec.json.encode(rejections)})
    for work in due.values():
        published = ((guid, replace(made, published=True)) for guid, made in work.ledger.files.items())
        work.ledger.files = Tape(Made).update(published)
    session.save({paths.ledger(day): work.ledger for day, work in due.items()})
    for day, work in due.items():
        session.run.observer.touched(session.catalog.name, day, (made.delivery.file_id for made in work.new()))


@contextmanager
def _tabulating(session: Session, ledgers: dict[date, Ledger]) -> Iterator[None]:
    """Workers make the days' tables during the block, and they are stored at the end."""
    lake, paths = session.catalog.lake, session.catalog.paths
    with lake.scratch() as scratch:
        tasks = {}
        for day, ledger in ledgers.items():
            lines = spool(scratch, (msgspec.json.encode(file) + b"\n" for file in ledger.deliveries()))
            tasks[day] = Tabulation(str(lines), f"{lines}.parquet")
        outcomes = session.run.workers.map(tabulate, list(tasks.values()))
        yield
        _wait_for(outcomes)
        session.put(lake, {paths.table(day): Path(task.target) for day, task in tasks.items()})


@contextmanager
def _recording(session: Session, batch: Sequence[Delivery]) -> Iterator[None]:
    """Workers make the metadata files during the block, which takes as long as storing them at the end."""
    lake, paths = session.catalog.lake, session.catalog.paths
    with lake.scratch() as scratch:
        files = {paths.record(file.partition_date, file.file_id): scratch / file.file_id for file in batch}
        tasks = [(msgspec.json.encode(file), str(target)) for file, target in zip(batch, files.values(), strict=True)]
        outcomes = session.run.workers.map(write_record, tasks) if len(tasks) > _FEW else map(write_record, tasks)
        yield
        _wait_for(outcomes)
        session.put(lake, files)


def _wait_for(outcomes: Iterator[Crashed | None]) -> None:
    if crash := next(filter(None, outcomes), None):
        raise WorkerUnavailable(f"the metadata cannot be written: {crash.reason}")


def _empty_input(session: Session, ledgers: dict[date, Ledger]) -> None:
    """Delete the inputs that are archived, in the lake and published, each only in the version that was archived."""
    catalog, queue = session.catalog, session.queue
    if not (count := len(queue.claims)):
        return
    done = (
        (file.source_name, claim)
        for ledger in ledgers.values()
        for file in ledger.deliveries()
        if (claim := queue.claim_on(file.source_name, file.file_id))
    )
    for batch in session.batches("input", done, count):
        session.lock.check()
        entries = [Entry(os.fsdecode(claim.path), claim.size, claim.version, 0) for _, claim in batch]
        for (name, claim), problem in zip(batch, catalog.input.delete_unchanged(entries), strict=True):
            if problem is None:
                queue.claims.discard(name)
            elif not isinstance(problem, FileChanged):  # the next survey tells a changed file from a touched one
                queue.stuck(name, claim, f"it is loaded, but {problem}", session.run.clock())
            session.run.observer.touched(catalog.name, claim.day, [str(claim.file_id)])
