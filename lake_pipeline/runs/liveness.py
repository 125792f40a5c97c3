"""Finding runs whose process has died. Dagster's own launcher leaves them started for ever, holding their pool.

A run holds a lock in the lake, and names it in a tag. A named lock that is free belongs to a dead run.
"""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import dagster as dg

from lake_pipeline.catalog import paths
from lake_pipeline.config.model import Config
from lake_pipeline.runs.requests import FEED_TAG
from lake_pipeline.storage import StorageError, Store, open_store

_LOCK_TAG = ".dagster/lake_lock"  # the UI hides tags with this prefix
_LAUNCHED = [dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED, dg.DagsterRunStatus.CANCELING]
UNFINISHED = [dg.DagsterRunStatus.QUEUED, *_LAUNCHED]
_SECONDS_WITHOUT_LOCK = 60


@contextmanager
def holding_lock(config: Config, run_id: str) -> Iterator[dict[str, str]]:
    """Hold a lock for a run, and give the tags that name it."""
    lake = open_store(config.storage.lake, None)
    path = paths.run_lock(run_id, secrets.token_hex(4))  # under another executor, each step takes its own
    lake.prepare()
    with lake.lock(path):
        yield {_LOCK_TAG: path}
    with suppress(StorageError):
        lake.delete([path])


@contextmanager
def alive(instance: dg.DagsterInstance, run_id: str, config: Config) -> Iterator[None]:
    with holding_lock(config, run_id) as tags:
        instance.add_run_tags(run_id, tags)
        try:
            yield
        finally:
            instance.add_run_tags(run_id, {_LOCK_TAG: ""})


def fail_dead_runs(instance: dg.DagsterInstance, config: Config) -> None:
    lake = open_store(config.storage.lake, None)
    for path in sorted(lake.walk(paths.RUN_LOCKS)):
        if run := instance.get_run_by_id(paths.run_of(path)):
            _clear_if_free(instance, lake, path, run)
    for run in instance.get_runs(dg.RunsFilter(statuses=_LAUNCHED)):
        if run.tags.get(FEED_TAG) in config.feeds and _is_silent(instance, run) and not _has_lock(lake, run):
            _fail(instance, run)


def _clear_if_free(instance: dg.DagsterInstance, lake: Store, path: str, run: dg.DagsterRun) -> None:
    if run.is_finished or run.tags.get(_LOCK_TAG) == path:
        with lake.lock(path, wait=False) as free:
            if free:
                _fail(instance, run)
        if free:
            lake.delete([path])


def _has_lock(lake: Store, run: dg.DagsterRun) -> bool:
    path = run.tags.get(_LOCK_TAG, "")  # a run that is a retry starts with its parent's tags
    return paths.run_of(path) == run.run_id and path in lake.walk(paths.RUN_LOCKS)


def _is_silent(instance: dg.DagsterInstance, run: dg.DagsterRun) -> bool:
    if _awaits_machine(instance, run):
        return False  # that may take long, and Dagster's start timeout watches over it
    last_events = instance.get_records_for_run(run.run_id, limit=1, ascending=False).records
    return all(time.time() - event.timestamp > _SECONDS_WITHOUT_LOCK for event in last_events)


def _awaits_machine(instance: dg.DagsterInstance, run: dg.DagsterRun) -> bool:
    """Whether a run was sent to a cluster, where no process has yet reported its id."""
    if run.status != dg.DagsterRunStatus.STARTING or not instance.run_launcher.supports_check_run_worker_health:
        return False
    notes = instance.all_logs(run.run_id, of_type=dg.DagsterEventType.ENGINE_EVENT)
    return not any("pid" in note.get_dagster_event().engine_event_data.metadata for note in notes)


def _fail(instance: dg.DagsterInstance, seen: dg.DagsterRun) -> None:
    run = instance.get_run_by_id(seen.run_id)
    if run and not run.is_finished and (run.status, run.tags) == (seen.status, seen.tags):
        instance.report_run_failed(run, "The run's process has died. The next run finishes its work.")
