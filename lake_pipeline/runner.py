"""Runs a feed's job in this process, recorded in the instance that `dev` shows."""

import uuid
from collections.abc import Iterable
from datetime import date

import dagster as dg

from lake_pipeline.assets import build_assets, build_job
from lake_pipeline.config.model import Config
from lake_pipeline.ingest.session import Observer
from lake_pipeline.ingest.workers import Workers
from lake_pipeline.instance import open_instance
from lake_pipeline.resources import LAKE_RUN, LakeRun
from lake_pipeline.runs.failures import STOPPED, alert_failed_runs, reason_of
from lake_pipeline.runs.liveness import fail_dead_runs, holding_lock
from lake_pipeline.runs.requests import FORCE_TAG, run_requests

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


class Runner:
    def __init__(self, config: Config, workers: Workers, observer: Observer) -> None:
        self.failures: dict[str, str] = {}  # by feed
        self._config = config
        self._resource = LakeRun(config, workers, observer)
        self._instance = open_instance(config)
        self._failed_runs: list[str] = []
        fail_dead_runs(self._instance, config)

    def run(self, feed: str, days: Iterable[date], force: bool = False) -> bool:
        """Run the days, up to the first run that fails. Returns whether none did."""
        assets = build_assets(self._config, feed)
        definitions = dg.Definitions(assets, jobs=[build_job(feed, assets)], resources={LAKE_RUN: self._resource})
        job = definitions.resolve_job_def(f"{feed}_load")
        for request in run_requests(self._config, days, {FORCE_TAG: "true"} if force else {}):
            run_id = str(uuid.uuid4())
            if not self._execute(job, request, run_id):
                self.failures[feed] = reason_of(self._instance, run_id)
                if self.failures[feed].endswith((STOPPED, "DagsterExecutionInterruptedError")):
                    raise KeyboardInterrupt
                self._failed_runs.append(run_id)
                return False
        return True

    def _execute(self, job: dg.JobDefinition, request: dg.RunRequest, run_id: str) -> bool:
        with holding_lock(self._config, run_id) as lock_tags:
            tags, day = {**request.tags, **lock_tags}, request.partition_key
            try:
                result = job.execute_in_process(
                    _QUIET, self._instance, day, raise_on_error=False, run_id=run_id, tags=tags
                )
            except dg.DagsterExecutionInterruptedError:
                raise KeyboardInterrupt from None
        return result.success

    def alert_failures(self) -> None:
        if self._failed_runs:
            alert_failed_runs(self._instance, self._config, dg.RunsFilter(run_ids=self._failed_runs))
