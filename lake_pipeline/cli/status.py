"""`status`: the metadata table, and what needs an operator."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING

import click

from lake_pipeline.cli import project

if TYPE_CHECKING:
    from lake_pipeline.catalog.feed import FeedCatalog
    from lake_pipeline.monitor.health import Health
    from lake_pipeline.monitor.report import Report

_LISTED_PER_FEED = 20


@click.command()
@project.feed_option
@project.day_options(required=False)
@click.option(
    "--status",
    "statuses",
    multiple=True,
    type=click.Choice(["loaded", "rejected", "superseded", "failed"], case_sensitive=False),
    help="Only these deliveries; failed means rejected or failed in a view. May be repeated.",
)
@click.option("--paths", "with_paths", is_flag=True, help="Show where each file went.")
@click.option("--json", "as_json", is_flag=True, help="Print a delivery a line.")
def status(
    feeds: Sequence[str],
    first: date | None,
    last: date | None,
    statuses: Sequence[str],
    with_paths: bool,
    as_json: bool,
) -> None:
    """List the deliveries, overdue feeds, stale days and files left waiting."""
    from lake_pipeline.catalog.feed import FeedCatalog
    from lake_pipeline.cli import tables
    from lake_pipeline.monitor.health import health_of

    config = project.config()
    stale: dict[str, set[date]] = defaultdict(set)
    catalogs = [FeedCatalog(config, feed) for feed in project.feed_names(config, feeds)]
    with project.plain_errors():
        found = (
            report
            for catalog in catalogs
            for report in _reports(catalog, catalog.days(first, last), stale[catalog.name])
            if not statuses or report.delivery.status in statuses or ("failed" in statuses and report.has_failed())
        )
        if as_json:
            sys.stdout.buffer.writelines(map(_json_line, found))
            sys.stdout.flush()
        elif every := list(found):
            click.echo(f"{tables.deliveries(every, with_paths=with_paths)}\n{tables.Totals(every)}")
        else:
            click.echo("No deliveries.")
    for catalog in catalogs:
        for line in _troubles(health_of(catalog, datetime.now(UTC)), stale[catalog.name]):
            click.secho(tables.plain(f"{catalog.name}: {line}"), fg="yellow", err=as_json)


def _reports(catalog: "FeedCatalog", days: Sequence[date], stale: set[date]) -> Iterator["Report"]:
    """The days' reports. Partitions that were made with other options or specs are added to `stale`."""
    from lake_pipeline.ingest.overlap import day_groups
    from lake_pipeline.monitor.report import DayReports
    from lake_pipeline.monitor.staleness import Versions

    versions = Versions(catalog)
    for group in day_groups(days, lambda day: DayReports(catalog, day), len):
        for day, found in group.items():
            for report in found:
                if day >= catalog.config.start_date and versions.is_stale(report):
                    stale.add(day)
                yield report


def _json_line(report: "Report") -> bytes:
    import msgspec

    views = {"view_errors": report.view_errors(), "view_warnings": report.view_warnings()}
    fields = msgspec.structs.asdict(report.delivery) | {name: notes for name, notes in views.items() if notes}
    return msgspec.json.encode(fields) + b"\n"


def _troubles(health: "Health", stale: set[date]) -> list[str]:
    lines = [f"{name} is left in the input: {reason}" for name, reason in health.left_waiting.items()]
    if len(lines) > _LISTED_PER_FEED:
        lines[_LISTED_PER_FEED:] = [f"{len(lines) - _LISTED_PER_FEED:,} more files are left in the input"]
    if health.storage_fault:
        lines.append(health.storage_fault)
    if health.overdue:
        lines.append(f"overdue. {health.lateness()}")
    if stale:
        count = "1 day is" if len(stale) == 1 else f"{len(stale):,} days are"
        lines.append(f"{count} stale; run `backfill --feed {health.feed} --from {min(stale)} --to {max(stale)}`")
    return lines
