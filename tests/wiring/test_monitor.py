import json
import logging

import dagster as dg
import pytest
from dagster._core.events import EngineEventData
from dagster._utils.error import SerializableErrorInfo

from lake_pipeline import build_definitions
from tests.support.lake import START
from tests.support.servers import webhook


@pytest.fixture
def hook(monkeypatch):
    with webhook() as server:
        monkeypatch.setenv("HOOK", server.url)
        yield server


@pytest.fixture
def tick(lake):
    cursor = None

    def run():
        nonlocal cursor
        sensor = build_definitions(lake.config).resolve_sensor_def("lake_monitor")
        result = sensor(dg.build_sensor_context(instance, cursor))
        cursor = result.cursor
        return {event.check_name: event.passed for event in result.asset_events}

    with dg.DagsterInstance.ephemeral() as instance:
        run.instance = instance
        yield run


def configure(lake, **feed):
    return lake.configure({"f": feed}, alerts={"webhook_env": "HOOK"})


def test_an_overdue_feed_is_reported_once_and_recovers(lake, hook, tick):
    configure(lake, expect="0 8 1 1 *")
    assert tick() == {"nothing_left_waiting": True, "no_recent_failure": True, "on_time": False}
    assert tick() == {}
    assert [message["text"].splitlines()[0] for message in hook.messages] == ["f: a delivery is overdue"]

    lake.drop("f", {"a.json": {}})
    lake.load("f")
    assert tick() == {"on_time": True}
    assert len(hook.messages) == 1


def test_a_batch_of_rejections_is_one_message_in_which_names_stay_text(lake, hook, tick):
    configure(lake).drop("f", {"<!channel>.json": "{", "b.json": "[", "fine.json": {}})
    lake.load("f")
    tick()
    lake.backfill("f")
    tick()
    [message] = hook.messages
    assert message["text"].startswith("f: 2 files were rejected")
    assert "&lt;!channel&gt;.json" in message["text"]
    assert message["mrkdwn"] is False
    [card] = message["attachments"]
    assert {run["type"] for block in card["content"]["body"] for run in block["inlines"]} == {"TextRun"}


def test_a_failed_run_is_reported_once(lake, hook, tick):
    @dg.op
    def broken():
        raise OSError("the disk is full")

    configure(lake)
    job = dg.GraphDefinition("g", node_defs=[broken]).to_job()
    job.execute_in_process(instance=tick.instance, raise_on_error=False, tags={"lake/feed": "f"})
    job.execute_in_process(instance=tick.instance, raise_on_error=False)  # somebody else's
    tick()
    tick()
    [message] = hook.messages
    assert "the disk is full" in message["text"]


def test_a_run_that_could_not_start_is_reported_with_its_cause(lake, hook, tick):
    configure(lake)
    run = tick.instance.add_run(dg.DagsterRun("f_load", tags={"lake/feed": "f"}))
    cause = SerializableErrorInfo("ConfigError: feeds.f.patern: unknown key", [], "ConfigError")
    tick.instance.report_engine_event("Could not load the job.", run, EngineEventData.engine_error(cause))
    tick.instance.report_run_failed(run)
    tick()
    assert "patern: unknown key" in hook.messages[0]["text"]


def test_an_alert_waits_for_a_dead_webhook_whose_address_is_never_logged(lake, hook, tick, caplog):
    hook.status = 500
    configure(lake).drop("f", {"a.json": "{", "b.json": {}})
    lake.load("f")
    logging.getLogger("dagster.builtin").addHandler(caplog.handler)
    tick()
    assert "took no alert (500)" in caplog.text
    assert "very-secret" not in caplog.text
    assert len(lake.files("f")) == 1

    hook.status = 200
    tick()
    assert "a.json" in json.dumps(hook.messages)


def test_a_rejection_stays_in_sight_after_a_good_day_until_it_is_mended(lake, tick):
    lake.configure({"f": {"date_from_name": "%Y%m%d*", "columns": {"n": "int"}}})
    for name, value in {"20250101.csv": "x", "20250102.csv": 1}.items():
        lake.drop("f", {name: f"n,m\n{value},1\n"})
        lake.load("f")
    assert tick()["no_recent_failure"] is False
    lake.configure({"f": {"date_from_name": "%Y%m%d*"}}).backfill("f", START)
    assert tick() == {"no_recent_failure": True}
