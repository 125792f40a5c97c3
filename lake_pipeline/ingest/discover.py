"""What waits in a feed's input, and which day each file belongs to. Needs no lock and writes nothing."""

import os
import re
import time
from collections import Counter
from datetime import UTC, date, datetime, timedelta
from math import inf
from typing import NamedTuple

from lake_pipeline.catalog.compact import KeySet, Shelf
from lake_pipeline.catalog.feed import FeedCatalog
from lake_pipeline.catalog.state import Claim, Queue
from lake_pipeline.config import patterns
from lake_pipeline.ingest.convert import printable
from lake_pipeline.storage import Entry

_TEMPORARY = re.compile(r"(^|/)(\.(?!\.?[/\\])|~\$)|\.(part|partial|filepart|tmp|crdownload)\Z", re.IGNORECASE)
_CLOCK_SKEW = 1.0
_RETRY_STUCK = timedelta(minutes=5)


class Waiting(NamedTuple):
    """A file that is ready."""

    name: str  # as the archive can store it
    claim: Claim  # of this version, or of an earlier one that may have the same bytes
    version: str
    changed_at: float

    def entry(self) -> Entry:
        return Entry(os.fsdecode(self.claim.path), self.claim.size, self.version, self.changed_at)


class Unready(NamedTuple):
    path: str  # as it can be shown
    changed_at: float
    seconds_to_settle: float


class Survey:
    """The input's files by their names in the archive."""

    def __init__(self, queue: Queue, at: datetime) -> None:
        self.queue = queue
        self.at = at
        self.ready = Shelf(Waiting, rank=lambda file: file.claim.day.isoformat())
        self.ready_names = KeySet()
        self.counts = Counter[date]()  # of the files that are ready
        self.settling = Shelf(Unready)
        self.being_written = Shelf(Unready)
        self.unmatched = Shelf(Unready)
        self.temporary = Shelf(Unready)

    def add_ready(self, file: Waiting) -> None:
        if file.name not in self.ready_names:  # of two that the archive spells alike, one waits for the next run
            self.ready[file.name] = file
            self.ready_names.add(file.name)
            self.counts[file.claim.day] += 1

    def days(self, now: datetime | None = None) -> set[date]:
        """The days that have work. Given `now`, files that were stuck a moment ago do not count."""
        if now is None:
            return {*self.counts, *self.queue.pending}
        claims = (waiting.claim for waiting in self.ready.values())
        due = {claim.day for claim in claims if not (claim.tried_at and now - claim.tried_at < _RETRY_STUCK)}
        return due | self.queue.pending.keys()


def survey(
    catalog: FeedCatalog, now: datetime, queue: Queue | None = None, limit: int | None = None, each_day: float = inf
) -> Survey:
    """It ends at `limit` ready files, and passes over those of a day that has `each_day` of them."""
    feed, store = catalog.feed, catalog.input
    found = Survey(queue or catalog.queue(), now)
    for entry in store.scan():
        name = catalog.archive.storable_name(entry.path)
        patience = feed.settle_seconds if entry.size else max(feed.settle_seconds, store.empty_file_grace)
        left = entry.changed_at + patience - now.timestamp()
        if _TEMPORARY.search(entry.path):
            unready = found.temporary
        elif not feed.takes(entry.path):
            unready = found.unmatched
        elif patience and left > 0:
            unready = found.settling
        elif found.counts[(claim := _claim(catalog, found.queue, entry, name, now)).day] >= each_day:
            continue
        elif store.is_being_written(entry):
            unready = found.being_written
        else:
            found.add_ready(Waiting(name, claim, entry.version, entry.changed_at))
            if len(found.ready_names) == limit:
                break
            continue
        unready[name] = Unready(printable(entry.path), entry.changed_at, left)
    return found


def settled(catalog: FeedCatalog, found: Survey, patience: float, limit: int | None = None) -> Survey:
    """The survey once those of its fresh files have settled that do so within `patience` seconds."""
    waits = (file.seconds_to_settle for file in found.settling.values())
    if not (longest := max((wait for wait in waits if wait <= patience + _CLOCK_SKEW), default=0)):
        return found
    time.sleep(max(0, found.at.timestamp() + longest - time.time()))
    return survey(catalog, datetime.now(UTC), limit=limit)


def named_day(catalog: FeedCatalog, name: str) -> date | None:
    pattern = catalog.feed.date_from_name
    return patterns.date_in_name(pattern, name) if pattern else None


def _claim(catalog: FeedCatalog, queue: Queue, entry: Entry, name: str, now: datetime) -> Claim:
    known, path = queue.claims.get(name), os.fsencode(entry.path)
    # A new version may be the archived file with other permissions or tags; its hash will tell.
    if known and not known.file_id and known.day < catalog.config.start_date:
        known = None  # no run could take it on that day any more
    if known and (known.path, known.size) == (path, entry.size) and (known.version == entry.version or known.file_id):
        return known
    today, named = catalog.config.day_of(now), named_day(catalog, name)
    day = named if named and catalog.config.start_date <= named <= today else today
    return Claim(path, entry.version, entry.size, day, now)
