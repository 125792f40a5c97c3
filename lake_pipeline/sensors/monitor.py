"""Reports what no run would: overdue feeds, files left waiting and dead runs. It also sends the alerts."""

import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import dagster as dg

from lake_pipeline.assets import checks
from lake_pipeline.assets.input import input_key
from lake_pipeline.catalog.delivery import fingerprint
from lake_pipeline.catalog.feed import FeedCatalog
from lake_pipeline.config.model import Config
from lake_pipeline.monitor import alerts
from lake_pipeline.monitor.health import Health, health_of
from lake_pipeline.runs.failures import alert_failed_runs
from lake_pipeline.runs.liveness import fail_dead_runs
from lake_pipeline.storage import StorageError


def build_monitor(config: Config) -> dg.SensorDefinition:
    @dg.sensor(
        name="lake_monitor",
        description="Checks that deliveries are on time and that no file is left waiting, and sends the alerts.",
        minimum_interval_seconds=30,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def monitor(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        now = datetime.now(UTC)
        reported: dict[str, str] = json.loads(context.cursor or "{}")  # so that only changes are reported
        with ThreadPoolExecutor(16) as threads:  # a tick has a minute, and each feed may wait for a dead account
            healths = list(threads.map(lambda feed: health_of(FeedCatalog(config, feed), now), config.feeds))
        changes = [change for health in healths for change in _changed_checks(health, reported)]
        if config.alerts:
            since = now - timedelta(days=1)
            failed = dg.RunsFilter(statuses=[dg.DagsterRunStatus.FAILURE], updated_after=since)
            alert_failed_runs(context.instance, config, failed)
            _alert_overdue(config, healths, reported)
        try:
            fail_dead_runs(context.instance, config)
            alerts.send_rejections(config, config.feeds)
        except StorageError as error:
            context.log.warning(str(error))
        return dg.SensorResult(asset_events=changes, cursor=json.dumps(reported))

    return monitor


def _changed_checks(health: Health, reported: dict[str, str]) -> Iterator[dg.AssetCheckEvaluation]:
    for check, findings in checks.of_input(health).items():
        key, state = f"{health.feed}/{check.name}", fingerprint(findings)
        if reported.get(key) != state:
            reported[key] = state
            yield dg.AssetCheckEvaluation(input_key(health.feed), **check.verdict(findings))


def _alert_overdue(config: Config, healths: list[Health], reported: dict[str, str]) -> None:
    for health in healths:
        key = f"{health.feed}/overdue"
        if health.overdue and reported.get(key) != health.overdue.isoformat():
            if not alerts.send(config, f"{health.feed}: a delivery is overdue", [health.lateness()]):
                return
            reported[key] = health.overdue.isoformat()
