"""The first step: an untouched copy of each waiting file."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import chain
from pathlib import Path

from lake_pipeline.catalog.delivery import file_id, sha256_of
from lake_pipeline.catalog.paths import Archived
from lake_pipeline.ingest.discover import Survey, Waiting, survey
from lake_pipeline.ingest.overlap import day_groups
from lake_pipeline.ingest.session import Session, all_steps
from lake_pipeline.storage import FileChanged, FileProblem

_TICK = timedelta(microseconds=1)


class DayArchive:
    def __init__(self, copies: list[Archived]) -> None:
        self.copies = copies
        self._by_id = {copy.file_id: copy for copy in copies}
        self._latest = {copy.name: copy for copy in copies}

    def copy_of(self, waiting: Waiting, replaces: bool) -> Archived | None:
        """The copy that this delivery has already."""
        copy = self._by_id.get(waiting.claim.file_id or "")
        # Where the last file sent wins, an old one sent again is copied again: the archive alone must show the order.
        return None if replaces and copy != self._latest.get(waiting.name) else copy

    def add(self, waiting: Waiting) -> Archived:
        claim, latest = waiting.claim, self._latest.get(waiting.name)
        moment = max(claim.seen_at, latest.registered_at + _TICK) if latest else claim.seen_at
        self.copies.append(Archived.new(claim.day, moment, waiting.name, str(claim.file_id)))
        return self.copies[-1]


def archive_days(session: Session, days: Sequence[date]) -> Iterator[tuple[date, list[Archived]]]:
    """Archive what waits for these days, and give all that each of them holds."""
    catalog = session.catalog
    found = survey(catalog, session.run.clock(), session.queue)
    _record_claims(session, found)
    waiting: dict[date, list[Waiting]] = {day: [] for day in days}
    for file in found.ready:
        if file.claim.day in waiting:
            waiting[file.claim.day].append(file)
    session.begin([day for day in days if waiting[day]], all_steps(catalog.feed))
    if any(waiting.values()):
        session.run.workers.warm_up([file.name for files in waiting.values() for file in files])
        catalog.archive.prepare()
    for archives in day_groups(days, lambda day: DayArchive(catalog.archived(day)), lambda day: len(day.copies)):
        files = [file for day in archives for file in waiting.pop(day)]
        for batch in session.batches("archive", files, lambda file: file.entry.size):
            _archive(session, batch, archives)
        yield from ((day, archive.copies) for day, archive in archives.items())


def _record_claims(session: Session, found: Survey) -> None:
    """Fix the day of every file in sight, and forget files that have gone."""
    queue = session.queue
    unready = {session.catalog.archive.storable_name(e.path) for e in chain(found.settling, found.being_written)}
    queue.claims = {name: claim for name, claim in queue.claims.items() if name in unready}
    queue.claims |= {file.name: file.claim for file in found.ready}


def _archive(session: Session, batch: Sequence[Waiting], archives: dict[date, DayArchive]) -> None:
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
        session.put(catalog.archive, {archives[file.claim.day].add(file).path: snapshot for file, snapshot in new})


def _snapshots(session: Session, batch: Sequence[Waiting], scratch: Path) -> Iterator[tuple[Waiting, Path]]:
    """A private copy of each file that can be read, with its GUID noted in its claim."""
    catalog = session.catalog
    for file, snapshot in zip(batch, catalog.input.snapshot([file.entry for file in batch], scratch), strict=True):
        claim = file.claim
        if isinstance(snapshot, FileChanged):
            continue  # it is seen afresh once it has settled again
        if isinstance(snapshot, FileProblem):
            claim.problem, claim.tried_at = str(snapshot), session.run.clock()
            continue
        guid = file_id(catalog.container, claim.day, file.name, sha256_of(snapshot))
        if claim.file_id not in (None, guid):
            del session.queue.claims[file.name]  # other bytes than were claimed: a new delivery, with its own day
            continue
        # The queue is saved only after the copy is durable, and the input is deleted only by this version.
        claim.file_id, claim.version, claim.problem, claim.tried_at = guid, file.entry.version, None, None
        yield file, snapshot
