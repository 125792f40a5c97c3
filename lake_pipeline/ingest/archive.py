"""The first step: an untouched copy of each waiting file."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, timedelta
from functools import partial
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from lake_pipeline.catalog.compact import KeySet, Shelf, Tape
from lake_pipeline.catalog.delivery import file_id, sha256_of
from lake_pipeline.catalog.paths import Archived
from lake_pipeline.ingest.discover import Survey, Waiting, survey
from lake_pipeline.ingest.overlap import day_groups, one_ahead
from lake_pipeline.ingest.session import Session, all_steps
from lake_pipeline.storage import FileChanged, FileProblem

_TICK = timedelta(microseconds=1)


class DayArchive:
    def __init__(self, listed: Iterator[Archived], ready: KeySet, waiting: int) -> None:
        self.waiting = waiting
        self.copies = Tape(Archived)
        self._by_id = Shelf(Archived)
        self._latest = Shelf(Archived)  # by name
        for copy in listed:
            self.copies[copy.path] = copy
            if waiting and copy.name in ready:
                keep_later(self._by_id, copy.file_id, copy)
                keep_later(self._latest, copy.name, copy)

    def copy_of(self, waiting: Waiting, replaces: bool) -> Archived | None:
        """The copy that this delivery has already."""
        copy = self._by_id.get(waiting.claim.file_id or "")
        # Where the last file sent wins, an old one sent again is copied again: the archive alone must show the order.
        return None if replaces and copy != self._latest.get(waiting.name) else copy

    def add(self, waiting: Waiting) -> Archived:
        claim, latest = waiting.claim, self._latest.get(waiting.name)
        moment = max(claim.seen_at, latest.registered_at + _TICK) if latest else claim.seen_at
        copy = Archived.new(claim.day, moment, waiting.name, str(claim.file_id))
        self.copies[copy.path] = copy
        return copy


def keep_later(copies: Shelf[Archived], key: str, copy: Archived) -> None:
    copies[key] = max(copy, copies.get(key) or copy)


def archive_days(session: Session, days: Sequence[date]) -> Iterator[tuple[date, Tape[Archived]]]:
    """Archive what waits for these days, and give all that each of them holds."""
    catalog = session.catalog
    found = survey(catalog, session.run.clock(), session.queue)
    _record_claims(session, found)
    due = found.counts.keys() & days
    session.begin(sorted(due), all_steps(catalog.feed))
    if due:
        session.run.workers.warm_up(file.name for file in _waiting(found, due))
        catalog.archive.prepare()
    waiting = _waiting(found, due)
    for archives in day_groups(
        sorted(days),
        lambda day: DayArchive(catalog.archived(day), found.ready_names, found.counts[day]),
        lambda archive: len(archive.copies) + archive.waiting,
    ):
        count = sum(archive.waiting for archive in archives.values())
        batches = session.batches("archive", islice(waiting, count), count, lambda file: file.claim.size)
        for _ in one_ahead(batches, partial(_archiving, session, archives)):
            pass
        yield from ((day, archive.copies) for day, archive in archives.items())


def _waiting(found: Survey, days: set[date]) -> Iterator[Waiting]:
    """In the order of their days."""
    return (file for file in found.ready.values() if file.claim.day in days)


def _record_claims(session: Session, found: Survey) -> None:
    """Fix the day of every file in sight, and forget files that have gone."""
    claims = session.queue.claims
    for name in claims:
        if not (name in found.ready_names or name in found.settling or name in found.being_written):
            claims.discard(name)
    claims.update((file.name, file.claim) for file in found.ready.values())


@contextmanager
def _archiving(session: Session, archives: dict[date, DayArchive], batch: Sequence[Waiting]) -> Iterator[None]:
    catalog, replaces = session.catalog, session.catalog.feed.resend == "replace"
    with catalog.archive.scratch() as scratch:
        snapshots = list(_snapshots(session, batch, scratch))
        copies = [copy for file, _ in snapshots if (copy := archives[file.claim.day].copy_of(file, replaces))]
        # The input is deleted on the strength of an earlier copy only if that copy is sound.
        sound = {
            copy.file_id
            for copy, local in zip(copies, catalog.archive.fetch([copy.path for copy in copies], scratch), strict=True)
            if isinstance(local, Path) and catalog.is_as_sent(copy, sha256_of(local))
        }
        new = [(file, snapshot) for file, snapshot in snapshots if file.claim.file_id not in sound]
        files = {archives[file.claim.day].add(file).path: snapshot for file, snapshot in new}
        with session.putting(catalog.archive, files):
            yield


def _snapshots(session: Session, batch: Sequence[Waiting], scratch: Path) -> Iterator[tuple[Waiting, Path]]:
    """A private copy of each file that can be read, with its GUID noted in its claim."""
    catalog, queue = session.catalog, session.queue
    for file, snapshot in zip(batch, catalog.input.snapshot([file.entry() for file in batch], scratch), strict=True):
        if isinstance(snapshot, FileChanged):
            continue  # it is seen afresh once it has settled again
        if isinstance(snapshot, FileProblem):
            queue.stuck(file.name, file.claim, str(snapshot), session.run.clock())
            continue
        guid = file_id(catalog.container, file.claim.day, file.name, sha256_of(snapshot))
        if file.claim.file_id not in (None, guid):
            queue.claims.discard(file.name)  # other bytes than were claimed: a new delivery, with its own day
            continue
        # The queue is saved only after the copy is durable, and the input is deleted only by this version.
        claim = replace(file.claim, file_id=guid, version=file.version, problem=None, tried_at=None)
        queue.claims[file.name] = claim
        yield file._replace(claim=claim), snapshot
