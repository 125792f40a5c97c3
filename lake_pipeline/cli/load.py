"""`load` and `backfill`: their options. `work` does the rest."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from typing import TYPE_CHECKING

import click

from lake_pipeline.cli import project

if TYPE_CHECKING:
    from lake_pipeline.cli.work import Work


@click.command()
@project.feed_option
def load(feeds: Sequence[str]) -> None:
    """Take in the files that wait in the inputs."""
    with _working(feeds) as work:
        work.load()


@click.command()
@project.day_options(required=True)
@project.feed_option
@click.option("--force", is_flag=True, help="Also make again what is up to date.")
def backfill(first: date, last: date, feeds: Sequence[str], force: bool) -> None:
    """Make what is missing or stale, from the archive."""
    with _working(feeds) as work:
        start, today = work.config.start_date, work.config.today()
        if last < start or first > today:
            raise click.UsageError(f"the partitions run from {start} to {today}")
        work.backfill(max(first, start), min(last, today), force)


@contextmanager
def _working(feeds: Sequence[str]) -> Iterator["Work"]:
    from lake_pipeline.cli.progress import watching
    from lake_pipeline.cli.work import Work
    from lake_pipeline.ingest.workers import Workers

    config = project.config()
    with project.plain_errors():
        with Workers() as workers, watching() as watcher:
            work = Work(config, project.feed_names(config, feeds), workers, watcher)
            yield work
        went_well = work.sum_up()
    raise click.exceptions.Exit(0 if went_well else 1)
