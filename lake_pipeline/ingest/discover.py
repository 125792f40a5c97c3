"""What waits in a feed's input, and which day each file belongs to. Needs no lock and writes nothing."""

import os
import re
import time
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from lake_pipeline.catalog.feed import FeedCatalog
from lake_pipeline.catalog.state import Claim, Queue
from lake_pipeline.config import patterns
from lake_pipeline.storage import Entry

_TEMPORARY = re.compile(r"(^|/)(\.(?!\.?[/\\])|~\$)|\.(part|partial|filepart|tmp|crdownload)\Z", re.IGNORECASE)
_CLOCK_SKEW = 1.0
_RETRY_STUCK = timedelta(minutes=5)


class Waiting(NamedTuple):
    entry: Entry
    name: str  # as the archive can store it
    claim: Claim


@dataclass
class Survey:
    queue: Queue
    at: datetime
    ready: list[Waiting] = field(default_factory=list)
    settling: dict[Entry, float] = field(default_factory=dict)  # with the seconds that each still needs
    being_written: list[Entry] = field(default_factory=list)
    unmatched: list[Entry] = field(default_factory=list)
    temporary: list[Entry] = field(default_factory=list)

    def days(self, now: datetime | None = None) -> set[date]:
        """The days that have work. Given `now`, files that were stuck a moment ago do not count."""
        claims = (waiting.claim for waiting in self.ready)
        due = {claim.day for claim in claims if not (now and claim.tried_at and now - claim.tried_at < _RETRY_STUCK)}
        return due | self.queue.pending.keys()


def survey(catalog: FeedCatalog, now: datetime, queue: Queue | None = None, limit: int | None = None) -> Survey:
    feed, store = catalog.feed, catalog.input
    found = Survey(queue or catalog.queue(), now)
    for entry in store.scan():
        patience = feed.settle_seconds if entry.size else max(feed.settle_seconds, store.empty_file_grace)
        if _TEMPORARY.search(entry.path):
            found.temporary.append(entry)
        elif not feed.takes(entry.path):
            found.unmatched.append(entry)
        elif patience and (left := entry.changed_at + patience - now.timestamp()) > 0:
            found.settling[entry] = left
        elif store.is_being_written(entry):
            found.being_written.append(entry)
        else:
            name = catalog.archive.storable_name(entry.path)
            found.ready.append(Waiting(entry, name, _claim(catalog, found.queue, entry, name, now)))
            if len(found.ready) == limit:
                break
    return found


def settled(catalog: FeedCatalog, found: Survey, patience: float, limit: int | None = None) -> Survey:
    """The survey once those of its fresh files have settled that do so within `patience` seconds."""
    waits = [left for left in found.settling.values() if left <= patience + _CLOCK_SKEW]
    if not waits:
        return found
    time.sleep(max(0, found.at.timestamp() + max(waits) - time.time()))
    return survey(catalog, datetime.now(UTC), limit=limit)


def named_day(catalog: FeedCatalog, name: str) -> date | None:
    pattern = catalog.feed.date_from_name
    return patterns.date_in_name(pattern, name) if pattern else None


def _claim(catalog: FeedCatalog, queue: Queue, entry: Entry, name: str, now: datetime) -> Claim:
    known = queue.claims.get(name)
    # A new version may be the archived file with other permissions or tags; its hash will tell.
    if known and not known.file_id and known.day < catalog.config.start_date:
        known = None  # no run could take it on that day any more
    if known and (known.version == entry.version or (known.file_id and known.size == entry.size)):
        return known
    today, named = catalog.config.day_of(now), named_day(catalog, name)
    day = named if named and catalog.config.start_date <= named <= today else today
    return Claim(os.fsencode(entry.path), entry.version, entry.size, day, now)
