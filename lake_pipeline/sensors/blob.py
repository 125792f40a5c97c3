"""Requests runs for the files that wait and the days that are unfinished. It remembers nothing: storage does."""

import time
from datetime import UTC, datetime
from itertools import takewhile

import dagster as dg

from lake_pipeline.assets import Job
from lake_pipeline.catalog.feed import FeedCatalog
from lake_pipeline.config.model import Config
from lake_pipeline.ingest.discover import settled, survey
from lake_pipeline.runs.liveness import UNFINISHED, fail_dead_runs
from lake_pipeline.runs.requests import FEED_TAG, run_requests

_FILES_PER_TICK = 20_000
_WORTH_WAITING = 2  # seconds; the next tick is five away
_FIRST_PAUSE, _LONGEST_PAUSE = 5, 300
_AHEAD_OF_BACKFILLS = {"dagster/priority": "1"}


def build_blob_sensor(config: Config, feed: str, job: Job) -> dg.SensorDefinition:
    @dg.sensor(
        name=f"{feed}_sensor",
        description=f"Starts a run when files wait in the input of {feed}, or a run left work unfinished.",
        job=job,
        minimum_interval_seconds=1,  # the daemon looks every five seconds, and would miss a pass at five
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def blob_sensor(context: dg.SensorEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        catalog = FeedCatalog(config, feed)
        found = survey(catalog, datetime.now(UTC), limit=_FILES_PER_TICK)
        if not found.ready:
            found = settled(catalog, found, _WORTH_WAITING, _FILES_PER_TICK)
        requests = run_requests(config, found.days(datetime.now(UTC)), _AHEAD_OF_BACKFILLS)
        if not requests:
            unsettled = len(found.settling) + len(found.being_written)
            return dg.SkipReason(f"{unsettled} files are still being written." if unsettled else "No new files.")
        fail_dead_runs(context.instance, config)
        return _reason_to_wait(context.instance, feed) or requests

    return blob_sensor


def _reason_to_wait(instance: dg.DagsterInstance, feed: str) -> dg.SkipReason | None:
    if busy := instance.get_run_ids(dg.RunsFilter(tags={FEED_TAG: feed}, statuses=UNFINISHED), limit=1):
        return dg.SkipReason(f"Waiting for run {busy[0]}.")
    latest = instance.get_run_records(dg.RunsFilter(tags={FEED_TAG: feed}), limit=8)
    failed = list(takewhile(lambda record: record.dagster_run.is_failure, latest))
    if len(failed) > 1:  # one failure may be a crash, after which work should go on at once
        pause = min(_FIRST_PAUSE * 2 ** (len(failed) - 1), _LONGEST_PAUSE)
        if (left := (failed[0].end_time or 0) + pause - time.time()) > 0:
            return dg.SkipReason(f"The last runs failed; the next starts in {left:.0f} s.")
    return None
