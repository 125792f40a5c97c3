"""One `load` or `backfill`: which runs it takes, and its summary."""

import gc
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, timedelta
from typing import TYPE_CHECKING

import click

from lake_pipeline.catalog.feed import FeedCatalog
from lake_pipeline.catalog.paths import RUN_LOCKS
from lake_pipeline.cli import tables
from lake_pipeline.cli.progress import Watcher
from lake_pipeline.config.model import Config
from lake_pipeline.ingest.discover import Survey, settled, survey
from lake_pipeline.ingest.workers import Workers
from lake_pipeline.monitor import alerts
from lake_pipeline.monitor.report import Report, reports
from lake_pipeline.storage import StorageError, open_store

if TYPE_CHECKING:
    from lake_pipeline.runner import Runner

_ROUNDS = 3  # a file may be replaced, or midnight may pass, during a run; a busy input must not keep us for ever
_LISTED = 12


class Work:
    def __init__(self, config: Config, feeds: list[str], workers: Workers, watcher: Watcher) -> None:
        self.config = config
        self._catalogs = {feed: FeedCatalog(config, feed) for feed in feeds}
        self._workers = workers
        self._watcher = watcher
        self._runner: Runner | None = None
        self._backfilled: list[tuple[FeedCatalog, date]] = []
        self._left: dict[str, Survey] = {}
        self._errors: list[str] = []

    def load(self) -> None:
        if open_store(self.config.storage.lake, None).list(RUN_LOCKS):
            self._start()  # a run may have died, and starting marks it as failed
        for feed, catalog in self._catalogs.items():
            try:
                self._left[feed] = self._load(catalog)
            except StorageError as error:
                self._errors.append(f"{feed}: {error}")

    def _load(self, catalog: FeedCatalog) -> Survey:
        """Load a feed, and return what is left in its input."""
        found = survey(catalog, datetime.now(UTC))
        if names := [*(file.name for file in found.ready), *(entry.path for entry in found.settling)]:
            self._workers.warm_up(names)
            self._start()  # while fresh files settle
        self._watcher.progress(f"{catalog.name}: files are settling", 0, len(found.settling))
        found = settled(catalog, found, catalog.feed.settle_seconds)
        for attempt in range(_ROUNDS):
            days = found.days(datetime.now(UTC) if attempt else None)
            if not days or not self._start().run(catalog.name, days):
                break
            found = survey(catalog, datetime.now(UTC))
        return found

    def backfill(self, first: date, last: date, force: bool) -> None:
        days = [first + timedelta(number) for number in range((last - first).days + 1)]
        if any(catalog.feed.views for catalog in self._catalogs.values()):
            self._workers.warm_up_for_views(at_most=4)  # while Dagster is imported; there may be nothing to do
        for feed, catalog in self._catalogs.items():
            self._start().run(feed, days, force)
            self._backfilled += [(catalog, day) for day in catalog.ledger_days() if first <= day <= last]

    def sum_up(self) -> bool:
        """Print what was done, and return whether all went well."""
        made = [
            report
            for (feed, day), ids in self._watcher.files.items()
            for report in reports(self._catalogs[feed], day, ids)
        ]
        still_failing = [
            report
            for catalog, day in self._backfilled
            for report in reports(catalog, day)
            if report.has_failed() and report.delivery.file_id not in self._watcher.files.get((catalog.name, day), ())
        ]
        faults = [f"Error: {fault}" for fault in self._faults()]
        if made or still_failing:
            _print(made, still_failing)
        elif not faults:
            click.echo("Nothing to do.")
        for line in [*self._remarks(), *faults]:
            click.echo(tables.plain(line), err=True)
        alerts.send_rejections(self.config, self._catalogs)  # there may be no daemon to do it
        if self._runner:
            self._runner.alert_failures()
        return not (faults or still_failing or any(report.has_failed() for report in made))

    def _start(self) -> "Runner":
        if self._runner is None:
            from lake_pipeline.runner import Runner  # Dagster takes a second to import

            self._runner = Runner(self.config, self._workers, self._watcher)
            gc.freeze()  # its modules stay to the end, so neither a collection nor the exit need look at them
        return self._runner

    def _faults(self) -> Iterator[str]:
        yield from self._errors
        for feed, reason in self._runner.failures.items() if self._runner else ():
            yield f"a run of {feed} failed; no file is lost. {reason}"
        for feed, found in self._left.items():
            yield from (f"{feed}: {file.name}: {file.claim.problem}" for file in found.ready if file.claim.problem)
        for catalog, day in self._backfilled:
            yield from (f"{path}: {reason}" for path, reason in catalog.ledger(day).unreadable.items())

    def _remarks(self) -> Iterator[str]:
        for feed, found in self._left.items():
            pattern = self._catalogs[feed].feed.pattern
            left = {
                f"not matching the pattern {pattern}": found.unmatched,
                "still being written": [*found.being_written, *found.settling],
                "with a temporary name": found.temporary,
                "for the next load": [file.entry for file in found.ready if not file.claim.problem],
            }
            for path, reason in self._catalogs[feed].input.passed_over.items():
                yield f"{feed}: {path} is left in the input: {reason}"
            for reason, entries in left.items():
                if entries:
                    yield f"{feed}: left in the input, {reason}: {_some(entry.path for entry in entries)}"


def _print(made: list[Report], still_failing: list[Report]) -> None:
    every = made + still_failing
    if len(every) <= _LISTED:
        listed = every
    else:
        troubled = [
            report for report in every if report.delivery.note() or report.view_errors() or report.view_warnings()
        ]
        listed = sorted(troubled, key=lambda report: not report.has_failed())[: 4 * _LISTED]
    if listed:
        click.echo(tables.deliveries(listed, with_paths=listed is every))
    if len(listed) < len(every):
        click.echo("`lake-pipeline status` lists every file.")
    click.echo(tables.totals(made) if made else "Nothing was stale; these files still fail.")


def _some(names: Iterable[str]) -> str:
    every = sorted(names)
    return ", ".join(every) if len(every) <= 5 else f"{', '.join(every[:5])} and {len(every) - 5} more"
