"""Runs that were sent to Celery and have not started: one that waits for a worker is alive, however long it waits."""

import dagster as dg
import pytest
from dagster._core.events import EngineEventData
from dagster._core.test_utils import create_run_for_test

from lake_pipeline.runs import liveness
from lake_pipeline.runs.requests import FEED_TAG

pytestmark = pytest.mark.cluster

CELERY = {"module": "dagster_celery.launcher", "class": "CeleryRunLauncher", "config": {"broker": "memory://"}}


def test_only_a_run_whose_process_began_and_fell_silent_is_failed(lake, monkeypatch):
    lake.configure({"orders": {}})
    with dg.instance_for_test({"run_launcher": CELERY}) as dagster:
        waiting, begun = runs = [
            create_run_for_test(dagster, status=dg.DagsterRunStatus.STARTING, tags={FEED_TAG: "orders"})
            for _ in range(2)
        ]
        for run in runs:
            dagster.report_engine_event("Celery task has been forwarded to the broker.", run)
        dagster.report_engine_event("Started process for run (pid: 7).", begun, EngineEventData.in_process(7))

        liveness.fail_dead_runs(dagster, lake.config)
        assert not any(run.is_finished for run in dagster.get_runs())

        monkeypatch.setattr(liveness, "_SECONDS_WITHOUT_LOCK", 0)
        liveness.fail_dead_runs(dagster, lake.config)
        assert dagster.get_run_by_id(begun.run_id).is_failure
        assert not dagster.get_run_by_id(waiting.run_id).is_finished
