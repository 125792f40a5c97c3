"""Whether a feed's delivery is overdue, which files are left in its input, and which have failed of late."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time

from croniter import croniter

from lake_pipeline.catalog.feed import FeedCatalog
from lake_pipeline.catalog.state import Failure
from lake_pipeline.config.model import Config
from lake_pipeline.ingest.convert import printable
from lake_pipeline.ingest.discover import Survey, survey
from lake_pipeline.ingest.session import all_steps
from lake_pipeline.storage import StorageError

_FILES_PER_LOOK = 20_000


@dataclass
class Health:
    feed: str
    expects: bool
    overdue: datetime | None = None  # when the missing delivery was due
    last_arrival: datetime | None = None
    left_waiting: dict[str, str] = field(default_factory=dict)  # each file's reason
    failures: list[Failure] = field(default_factory=list)
    storage_fault: str | None = None

    def lateness(self) -> str:
        last = f"the last came on {self.last_arrival:%Y-%m-%d at %H:%M}" if self.last_arrival else "none has come yet"
        return f"A delivery was due on {self.overdue:%Y-%m-%d at %H:%M %Z}; {last}."


def health_of(catalog: FeedCatalog, now: datetime) -> Health:
    config, expect = catalog.config, catalog.feed.expect
    health = Health(catalog.name, expects=expect is not None)
    try:
        found = survey(catalog, now, limit=_FILES_PER_LOOK)
    except StorageError as error:
        health.storage_fault = str(error)
        return health
    left = dict(_left_waiting(catalog, found, now)) | catalog.input.passed_over
    health.left_waiting = {printable(path): reason for path, reason in sorted(left.items())}
    steps = all_steps(catalog.feed)
    health.failures = [failure for failure in found.queue.failures if failure.is_recent(now) and failure.step in steps]
    unloaded = [file.changed_at for files in (found.ready, found.settling) for file in files.values()]
    arrivals = [*found.queue.arrivals, *(datetime.fromtimestamp(moment, config.zone) for moment in unloaded)]
    health.last_arrival = max(arrivals).astimezone(config.zone) if arrivals else None
    health.overdue = missed_deadline(config, expect, arrivals, now) if expect else None
    return health


def missed_deadline(config: Config, expect: str, arrivals: Sequence[datetime], now: datetime) -> datetime | None:
    """The latest deadline, unless a file has come for it, early or late."""
    clock = croniter(expect, now.astimezone(config.zone))
    # When the clocks go back, a time of day comes twice; the first counts.
    by_wall_time = {moment.replace(tzinfo=None): moment for moment in (clock.get_prev(datetime) for _ in range(4))}
    due: datetime
    due, previous, *_ = by_wall_time.values()
    if due < datetime.combine(config.start_date, time(), config.zone):
        return None
    since = previous + (due - previous) / 4  # soon after a deadline, a file is late for it or corrects its file
    return None if any(arrival > since for arrival in arrivals) else due


def _left_waiting(catalog: FeedCatalog, found: Survey, now: datetime) -> Iterator[tuple[str, str]]:
    feed = catalog.feed
    too_long = f"for over {feed.max_wait_minutes:g} minutes"
    patience_ended = now.timestamp() - feed.max_wait_minutes * 60
    # Without a sensor a file is meant to wait for the schedule.
    last_load = croniter(feed.schedule, datetime.fromtimestamp(patience_ended, catalog.config.zone)).get_prev(float)
    for file in found.ready.values():
        path = file.entry().path
        if file.claim.problem:
            yield path, file.claim.problem
        elif file.changed_at < (patience_ended if feed.sensor else last_load):
            yield path, f"it has waited {too_long}" if feed.sensor else "the scheduled load did not take it"
    yield from ((file.path, f"it does not match the pattern {feed.pattern}") for file in found.unmatched.values())
    for files, reason in ((found.being_written, "been open for writing"), (found.temporary, "had a temporary name")):
        yield from ((f.path, f"it has {reason} {too_long}") for f in files.values() if f.changed_at < patience_ended)
