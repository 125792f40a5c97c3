"""The first step: an untouched copy of each waiting file."""

from collections.abc import Sequence
from datetime import date, timedelta
from itertools import chain
from pathlib import Path

from lake_pipeline.catalog.delivery import file_id, sha256_of
from lake_pipeline.catalog.paths import Archived
from lake_pipeline.ingest.discover import Survey, Waiting, survey
from lake_pipeline.ingest.overlap import for_each_day
from lake_pipeline.ingest.session import Session, all_steps
from lake_pipeline.storage import FileChanged, FileProblem

_TICK = timedelta(microseconds=1)


class DayArchive:
    def __init__(self, copies: list[Archived]) -> None:
        self.copies = copies
        self.ids = {copy.file_id for copy in copies}
        self.latest = {copy.name: copy for copy in copies}

    def add(self, waiting: Waiting, guid: str, replaces: bool) -> Archived | None:
        """The place for a new copy, or None if the archive has this delivery already."""
        latest = self.latest.get(waiting.name)
        # Where the last file sent wins, an old one sent again is copied again: the archive alone must show the order.
        if guid in self.ids and not (replaces and latest and latest.file_id != guid):
            return None
        moment = max(waiting.claim.seen_at, latest.registered_at + _TICK) if latest else waiting.claim.seen_at
        self.copies.append(Archived.new(waiting.claim.day, moment, waiting.name, guid))
        return self.copies[-1]


def archive_days(session: Session, days: Sequence[date]) -> dict[date, list[Archived]]:
    """Archive what waits for these days, and return all that each of them holds."""
    catalog = session.catalog
    found = survey(catalog, session.run.clock(), session.queue)
    _record_claims(session, found)
    archives = for_each_day(days, lambda day: DayArchive(catalog.archived(day)))
    waiting = [file for file in found.ready if file.claim.day in archives]
    session.begin({file.claim.day for file in waiting}, all_steps(catalog.feed))
    if waiting:
        session.run.workers.warm_up([file.name for file in waiting])
        catalog.archive.prepare()
    for batch in session.batches("archive", waiting, lambda file: file.entry.size):
        _archive(session, batch, archives)
    return {day: archive.copies for day, archive in archives.items()}


def _record_claims(session: Session, found: Survey) -> None:
    """Fix the day of every file in sight, and forget files that have gone."""
    queue = session.queue
    unready = {session.catalog.archive.storable_name(e.path) for e in chain(found.settling, found.being_written)}
    queue.claims = {name: claim for name, claim in queue.claims.items() if name in unready}
    queue.claims |= {file.name: file.claim for file in found.ready}


def _archive(session: Session, batch: Sequence[Waiting], archives: dict[date, DayArchive]) -> None:
    catalog = session.catalog
    with catalog.archive.scratch() as scratch:
        files: dict[str, Path] = {}
        for file, snapshot in zip(batch, catalog.input.snapshot([file.entry for file in batch], scratch), strict=True):
            claim = file.claim
            if isinstance(snapshot, FileChanged):
                continue  # it is seen afresh once it has settled again
            if isinstance(snapshot, FileProblem):
                claim.problem, claim.tried_at = f"cannot be read: {snapshot}", session.run.clock()
                continue
            guid = file_id(catalog.name, claim.day, file.name, sha256_of(snapshot))
            if claim.file_id not in (None, guid):
                del session.queue.claims[file.name]  # other bytes than were claimed: a new delivery, with its own day
                continue
            # The queue is saved only after the copy is durable, and the input is deleted only by this version.
            claim.file_id, claim.version, claim.problem, claim.tried_at = guid, file.entry.version, None, None
            if copy := archives[claim.day].add(file, guid, catalog.feed.resend == "replace"):
                files[copy.path] = snapshot
        session.put(catalog.archive, files)
