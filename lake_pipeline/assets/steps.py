"""input -> archive -> lake -> metadata -> views. Each asset calls one ingest step; rows never pass through here."""

import warnings
from collections.abc import Sequence

import dagster as dg
from dagster._core.definitions.unresolved_asset_job_definition import UnresolvedAssetJobDefinition as Job

from lake_pipeline.assets import checks, display
from lake_pipeline.assets.daily import DailyAssets, Days, Outcome, Outcomes
from lake_pipeline.assets.input import build_input
from lake_pipeline.config.model import Config
from lake_pipeline.ingest.archive import archive_days
from lake_pipeline.ingest.load import load_days, reading_version
from lake_pipeline.ingest.publish import publish_days
from lake_pipeline.ingest.recipe import Recipe
from lake_pipeline.ingest.session import Session
from lake_pipeline.ingest.views import build_view
from lake_pipeline.monitor.columns import ColumnWatch
from lake_pipeline.runs.requests import FEED_TAG

__all__ = ["Job", "build_assets", "build_job"]


def build_assets(config: Config, name: str) -> list[dg.AssetsDefinition]:
    with warnings.catch_warnings():  # about backfill policies and checks by day, which users can do nothing about
        warnings.simplefilter("ignore", dg.BetaWarning)
        warnings.simplefilter("ignore", dg.PreviewWarning)
        return _assets(config, name)


def _assets(config: Config, name: str) -> list[dg.AssetsDefinition]:
    feed, daily = config.feeds[name], DailyAssets(config, name)
    return [
        *build_input(config, name),
        daily.asset(
            ["archive"],
            _archive,
            after="input",
            description="An untouched copy of every file that was sent.",
            kind=display.kind_of(config.storage.archive),
        ),
        daily.asset(
            ["lake"],
            _lake,
            after="archive",
            description=f"Each delivery in one clean form: tables as {feed.lake_format}, documents as JSON Lines.",
            kind=display.kind_of(config.storage.lake),
            version=reading_version(feed),
            checks=[checks.NO_FILE_REJECTED, checks.COLUMNS_UNCHANGED],
        ),
        daily.asset(
            ["metadata"],
            _metadata,
            after="lake",
            description="A record of each delivery and the table of them all. Then the input is deleted.",
            kind="parquet",
        ),
        *(_view(config, name, view, daily) for view in feed.views),
    ]


def build_job(feed: str, assets: Sequence[dg.AssetsDefinition]) -> Job:
    return dg.define_asset_job(
        f"{feed}_load",
        dg.AssetSelection.assets(*(asset for asset in assets if asset.is_materializable)),
        description=f"Takes in what waits for {feed}, and makes what is missing or stale.",
        run_tags={FEED_TAG: feed},
        executor_def=dg.in_process_executor,
    )


def _archive(session: Session, days: Days) -> Outcomes:
    for day, copies in archive_days(session, days):
        yield day, Outcome(display.archive(copies))


def _lake(session: Session, days: Days) -> Outcomes:
    columns = ColumnWatch(session.catalog)
    for day, ledger in load_days(session, days):
        findings = {
            checks.NO_FILE_REJECTED: checks.rejections(ledger),
            checks.COLUMNS_UNCHANGED: checks.columns(columns.changes(ledger.deliveries())),
        }
        yield day, Outcome(display.lake(ledger, session.catalog.feed), findings)


def _metadata(session: Session, days: Days) -> Outcomes:
    for day, ledger in publish_days(session, days):
        yield day, Outcome(display.deliveries(ledger))


def _view(config: Config, feed: str, name: str, daily: DailyAssets) -> dg.AssetsDefinition:
    view = config.feeds[feed].views[name]

    def step(session: Session, days: Days) -> Outcomes:
        for day, ledger in build_view(session, name, days):
            yield day, Outcome(display.view(ledger), {checks.NO_VIEW_FAILED: checks.view_failures(ledger)})

    return daily.asset(
        ["views", name],
        step,
        after="metadata",
        description=f"Each {view.scope} through the JOLT spec `{view.spec.name}`, as {view.format}.",
        kind="jolt",
        version=Recipe.of(config, view).version,
        checks=[checks.NO_VIEW_FAILED],
    )
