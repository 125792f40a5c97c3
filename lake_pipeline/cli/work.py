"""One `load` or `backfill`: which runs it takes, and what it leaves undone."""

import gc
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, timedelta
from itertools import chain
from typing import TYPE_CHECKING

import click

from lake_pipeline.catalog.compact import Shelf
from lake_pipeline.catalog.feed import FeedCatalog
from lake_pipeline.catalog.paths import RUN_LOCKS
from lake_pipeline.cli import tables
from lake_pipeline.cli.progress import Watcher
from lake_pipeline.cli.summary import Summary
from lake_pipeline.config.model import Config
from lake_pipeline.ingest.discover import Survey, Unready, settled, survey
from lake_pipeline.ingest.workers import Workers
from lake_pipeline.monitor import alerts
from lake_pipeline.monitor.report import DayReports
from lake_pipeline.storage import StorageError, open_store

if TYPE_CHECKING:
    from lake_pipeline.runner import Runner

_ROUNDS = 3  # a file may be replaced, or midnight may pass, during a run; a busy input must not keep us for ever
_NAMES_SHOWN = 5
_ENOUGH_TO_START = 1000  # files of a day; its run finds the others


class Work:
    def __init__(self, config: Config, feeds: list[str], workers: Workers, watcher: Watcher) -> None:
        self.config = config
        self._catalogs = {feed: FeedCatalog(config, feed) for feed in feeds}
        self._workers = workers
        self._watcher = watcher
        self._runner: Runner | None = None
        self._backfilled: dict[str, set[date]] = {feed: set() for feed in feeds}
        self._left: dict[str, Survey] = {}
        self._errors: list[str] = []

    def load(self) -> None:
        if any(open_store(self.config.storage.lake, None).walk(RUN_LOCKS)):
            self._start()  # a run may have died, and starting marks it as failed
        for feed, catalog in self._catalogs.items():
            try:
                self._left[feed] = self._load(catalog)
            except StorageError as error:
                self._errors.append(f"{feed}: {error}")

    def _load(self, catalog: FeedCatalog) -> Survey:
        """Load a feed, and return what is left in its input."""
        found = self._first_survey(catalog)
        for attempt in range(_ROUNDS):
            if not (days := found.days(datetime.now(UTC) if attempt else None)):
                break
            went_well = self._start().run(catalog.name, days)
            found = survey(catalog, datetime.now(UTC))
            if not went_well:
                break
        return found

    def _first_survey(self, catalog: FeedCatalog) -> Survey:
        found = survey(catalog, datetime.now(UTC), each_day=_ENOUGH_TO_START)
        if found.ready or found.settling:
            self._workers.warm_up(chain(found.ready, found.settling))
            self._start()  # while fresh files settle
        self._watcher.progress(f"{catalog.name}: files are settling", 0, len(found.settling))
        return settled(catalog, found, catalog.feed.settle_seconds)

    def backfill(self, first: date, last: date, force: bool) -> None:
        days = [first + timedelta(number) for number in range((last - first).days + 1)]
        if any(catalog.feed.views for catalog in self._catalogs.values()):
            self._workers.warm_up_for_views(at_most=4)  # while Dagster is imported; there may be nothing to do
        for feed, catalog in self._catalogs.items():
            self._start().run(feed, days, force)
            self._backfilled[feed] = {day for day in catalog.ledger_days() if first <= day <= last}

    def sum_up(self) -> bool:
        """Print what was done, and return whether all went well."""
        summary = self._summary()
        faults = [f"Error: {fault}" for fault in self._faults()]
        if text := summary.text() or ("" if faults else "Nothing to do."):
            click.echo(text)
        for line in [*self._remarks(), *faults]:
            click.echo(tables.plain(line), err=True)
        alerts.send_rejections(self.config, self._catalogs)  # there may be no daemon to do it
        if self._runner:
            self._runner.alert_failures()
        return not (faults or summary.failed)

    def _summary(self) -> Summary:
        summary = Summary()
        for feed, catalog in self._catalogs.items():
            for day in sorted(self._watcher.days[feed] | self._backfilled[feed]):
                for report in DayReports(catalog, day):
                    if report.delivery.file_id in self._watcher.file_ids:
                        summary.add_made(report)
                    elif day in self._backfilled[feed]:
                        summary.add_unchanged(report)
        return summary

    def _start(self) -> "Runner":
        if self._runner is None:
            gc.disable()  # Dagster's modules stay to the end, so neither a collection nor the exit need look at them
            from lake_pipeline.runner import Runner  # it takes a second to import

            self._runner = Runner(self.config, self._workers, self._watcher)
            gc.freeze()
            gc.enable()
        return self._runner

    def _faults(self) -> Iterator[str]:
        yield from self._errors
        for feed, reason in self._runner.failures.items() if self._runner else ():
            yield f"a run of {feed} failed; no file is lost. {reason}"
        for feed, found in self._left.items():
            stuck = (file for file in found.ready.values() if file.claim.problem)
            yield from (f"{feed}: {file.name}: {file.claim.problem}" for file in stuck)
        for feed, catalog in self._catalogs.items():
            for day in sorted(self._backfilled[feed]):
                yield from (f"{path}: {reason}" for path, reason in catalog.ledger(day).unreadable.items())

    def _remarks(self) -> Iterator[str]:
        for feed, found in self._left.items():
            pattern = self._catalogs[feed].feed.pattern
            left = {
                f"not matching the pattern {pattern}": _paths(found.unmatched),
                "still being written": _paths(found.being_written, found.settling),
                "with a temporary name": _paths(found.temporary),
                "for the next load": (file.entry().path for file in found.ready.values() if not file.claim.problem),
            }
            for path, reason in self._catalogs[feed].input.passed_over.items():
                yield f"{feed}: {path} is left in the input: {reason}"
            for reason, paths in left.items():
                if some := _some(paths):
                    yield f"{feed}: left in the input, {reason}: {some}"


def _paths(*kinds: Shelf[Unready]) -> Iterator[str]:
    return (file.path for files in kinds for file in files.values())


def _some(names: Iterable[str]) -> str:
    first, more = list[str](), 0
    for name in names:
        more += len(first) == _NAMES_SHOWN
        first = sorted([*first, name])[:_NAMES_SHOWN]
    return ", ".join(first) + (f" and {more} more" if more else "")
