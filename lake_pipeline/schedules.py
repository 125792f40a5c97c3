"""A feed's daily load, which also repairs yesterday."""

from datetime import UTC, datetime, timedelta

import dagster as dg

from lake_pipeline.assets import Job
from lake_pipeline.catalog.feed import FeedCatalog
from lake_pipeline.config.model import Config
from lake_pipeline.ingest.discover import settled, survey
from lake_pipeline.runs.requests import run_requests

_WORTH_WAITING = 20.0
_RETRY_TAGS = {"dagster/max_retries": "3", "dagster/retry_strategy": "ALL_STEPS"}


def build_schedule(config: Config, feed: str, job: Job) -> dg.ScheduleDefinition:
    @dg.schedule(
        name=f"{feed}_daily",
        description=f"Loads what waits for {feed}, and makes what is missing or stale for yesterday and today.",
        job=job,
        cron_schedule=config.feeds[feed].schedule,
        execution_timezone=config.timezone,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def daily(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest]:
        day = config.day_of(context.scheduled_execution_time)
        catalog = FeedCatalog(config, feed)
        waiting = settled(catalog, survey(catalog, datetime.now(UTC)), _WORTH_WAITING).days()
        # Without a sensor, nothing else would try again before tomorrow.
        tags = {} if config.feeds[feed].sensor else _RETRY_TAGS
        requests = run_requests(config, {day - timedelta(days=1), day, *waiting}, tags)
        # A schedule's keys must be there, and count only within their tick.
        return [request.with_replaced_attrs(run_key=str(number)) for number, request in enumerate(requests)]

    return daily
