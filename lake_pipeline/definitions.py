"""lake.yaml as Dagster definitions."""

from pathlib import Path

import dagster as dg

from lake_pipeline.assets import build_assets, build_job
from lake_pipeline.config.loader import as_config, load_config
from lake_pipeline.config.model import Config
from lake_pipeline.resources import LAKE_RUN, build_run_resource
from lake_pipeline.schedules import build_schedule
from lake_pipeline.sensors import build_blob_sensor, build_monitor


def build_definitions(config: Config | str | Path | None = None) -> dg.Definitions:
    """Every feed's assets, job, sensor and schedule, ready for `Definitions.merge`. Reads no storage."""
    config = as_config(config)
    assets = {feed: build_assets(config, feed) for feed in config.feeds}
    jobs = {feed: build_job(feed, assets[feed]) for feed in config.feeds}
    blob_sensors = [build_blob_sensor(config, feed, jobs[feed]) for feed in jobs if config.feeds[feed].sensor]
    return dg.Definitions(
        assets=[asset for of_feed in assets.values() for asset in of_feed],
        jobs=list(jobs.values()),
        schedules=[build_schedule(config, feed, job) for feed, job in jobs.items()],
        sensors=[*blob_sensors, build_monitor(config)],
        resources={LAKE_RUN: build_run_resource(config)},
    )


@dg.definitions
def defs() -> dg.Definitions:
    # Backfills from the UI do not run our jobs, so they get the executor from here.
    return dg.Definitions.merge(build_definitions(load_config()), dg.Definitions(executor=dg.in_process_executor))
