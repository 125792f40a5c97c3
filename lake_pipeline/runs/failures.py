"""Why runs failed, and telling the webhook once about each."""

import re
from typing import Any

import dagster as dg

from lake_pipeline.config.model import Config
from lake_pipeline.monitor import alerts
from lake_pipeline.runs.requests import FEED_TAG

STOPPED = "The run was stopped."
_ALERTED_TAG = ".dagster/lake_alerted"
_FAILURES = {dg.DagsterEventType.STEP_FAILURE, dg.DagsterEventType.RUN_FAILURE}


def reason_of(instance: dg.DagsterInstance, run_id: str) -> str:
    """The first failure in a run, in one line."""
    events = [entry.get_dagster_event() for entry in instance.all_logs(run_id, of_type=_FAILURES)]
    if not any(map(_error_of, events)):  # a run whose code cannot be loaded has its cause in an engine event
        notes = instance.all_logs(run_id, of_type=dg.DagsterEventType.ENGINE_EVENT)
        events = [*filter(_error_of, (entry.get_dagster_event() for entry in notes)), *events]
    if not events:
        return "no reason was recorded"
    event, error = events[0], _error_of(events[0])
    while error and error.cause and error.cls_name.startswith(("Dagster", "RetryRequested")):
        error = error.cause
    cause = re.sub(r"^[\w.]+\.(?=\w+:)", "", error.message) if error else event.message
    return " ".join(f"{(event.step_key or 'run').replace('__', '/')}: {cause}".split())


def _error_of(event: dg.DagsterEvent) -> Any:
    return getattr(event.event_specific_data, "error", None)


def alert_failed_runs(instance: dg.DagsterInstance, config: Config, runs: dg.RunsFilter) -> None:
    for run in reversed(instance.get_runs(runs, limit=100)):
        named = {run.tags.get(FEED_TAG), *(key.path[0] for key in run.asset_selection or ())}
        feeds = [feed for feed in config.feeds if feed in named]
        if feeds and run.is_failure and run.tags.get(_ALERTED_TAG) != run.run_id:  # a retry inherits tags
            lines = [f"run {run.run_id}", reason_of(instance, run.run_id)]
            if not alerts.send(config, f"{', '.join(feeds)}: a run failed", lines):
                return
            instance.add_run_tags(run.run_id, {_ALERTED_TAG: run.run_id})
