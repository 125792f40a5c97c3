import json
import os
import pty
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.support.lake import STALLING_PLUGIN, shift
from tests.support.servers import eventually, free_port, webhook


def test_init_then_load_takes_in_the_samples_and_a_backfill_brings_them_back(lake):
    lake.cli("init")
    assert "4 files: 4 loaded" in lake.cli("load").stdout
    assert {"userID": 1, "/blog": ["scroll", "click"]} in lake.records("views/events")
    assert "Köln" in b"".join(lake.files("orders").values()).decode()
    lake.cli("check")

    before = lake.files("")
    assert lake.cli("load").stdout == "Nothing to do.\n"
    assert lake.files("") == before

    shutil.rmtree(lake.folder / "data/lake")
    lake.cli("backfill", "--from", "2026-01-05", "--to", "2026-01-05", "--feed", "orders")
    lake.cli("backfill", "--from", lake.today, "--to", "2999-01-01")
    data = {path: content for path, content in before.items() if not path.startswith(("_state", "metadata"))}
    assert lake.files("").items() >= data.items()
    with lake.dagster() as instance:
        assert not instance.telemetry_enabled
        assert {(run.job_name, run.status.value) for run in instance.get_runs()} == {
            (f"{feed}_load", "SUCCESS") for feed in lake.config.feeds
        }


def test_init_overwrites_nothing(lake):
    lake.write("jolt_specs/events_by_page.json", "mine")
    lake.cli("init")
    assert (lake.folder / "jolt_specs/events_by_page.json").read_text() == "mine"

    shutil.rmtree(lake.folder / "data")
    lake.configure({"orders": {}}).cli("init")
    assert (list(lake.config.feeds), lake.waiting("orders")) == (["orders"], [])


def test_load_waits_for_fresh_files_reports_a_rejection_and_draws_a_bar_on_a_terminal(lake):
    lake.configure({"f": {"settle_seconds": 4, "pattern": "*.json"}}, alerts={"webhook_env": "HOOK"})
    screen, terminal = pty.openpty()
    with webhook() as hook:
        lake.environment |= {"HOOK": hook.url, "TERM": "xterm"}
        lake.drop("f", {"good.json": {}, "bad\x1b[2J.json": "{", "other.txt": ""})
        with lake.start("load", stdout=subprocess.PIPE, stderr=terminal, text=True) as load:
            os.close(terminal)
            shown = b""
            with suppress(OSError), open(screen, "rb", buffering=0) as reader:
                while piece := reader.read(4096):
                    shown += piece
            summary = load.stdout.read()
    assert load.returncode == 1
    assert "2 files: 1 rejected, 1 loaded" in summary
    assert "bad\\x1b[2J.json" in summary
    assert "━" in shown.decode()
    assert "other.txt" in shown.decode()
    assert "DEBUG" not in shown.decode()
    assert len(hook.messages) == 1


def test_status_filters(lake):
    views = {"v": {"spec": lake.write("v.json", shift({"*": "&"})), "route_by": "to"}}
    lake.configure({"f": {"date_from_name": "%Y%m%d*", "views": views}, "g": {"expect": "0 8 * * *"}})
    lake.drop("f", {"20250101.json": {"to": 1}, "20250102.json": "{", "20250103.json": {"to": []}})
    lake.load("f")

    def names(*options):
        return [
            json.loads(line)["source_name"][6:8] for line in lake.cli("status", "--json", *options).stdout.splitlines()
        ]

    assert names() == ["01", "02", "03"]
    assert names("--from", "2025-01-02", "--to", "2025-01-02") == names("--status", "rejected") == ["02"]
    assert names("--status", "failed") == ["02", "03"]
    assert names("--feed", "g") == []
    table = lake.cli("status").stdout
    assert "view v failed: record 1: route_by" in table
    assert "g: overdue" in table
    assert "stale" not in table


@pytest.mark.parametrize("change", [{"null_values": ["-"]}, {"views": {"v": {"spec": "other.json"}}}])
def test_status_names_the_stale_days_until_they_are_backfilled(lake, change):
    lake.write("other.json", shift({"a": "b"}))
    feed = {"date_from_name": "%Y%m%d*", "views": {"v": {"spec": lake.write("v.json", shift({"*": "&"}))}}}
    lake.configure({"f": feed}).drop("f", {"20250101.json": {"a": 1}, "20250103.json": {"a": 2}})
    lake.load("f")
    advice = "backfill --feed f --from 2025-01-01 --to 2025-01-03"
    assert f"f: 2 days are stale; run `{advice}`" in lake.configure({"f": feed | change}).cli("status").stdout
    assert "1 day is stale" in lake.configure({"f": feed | change}, start_date="2025-01-02").cli("status").stdout
    lake.configure({"f": feed | change}).cli(*advice.split())
    assert "stale" not in lake.cli("status").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--config", "absent.yaml", "load"], "does not exist"),
        (["load", "--feed", "order"], "Did you mean orders?"),
        (["backfill", "--from", "2025-02-01", "--to", "2025-01-01"], "--from is after --to"),
        (["backfill", "--from", "2020-01-01", "--to", "2020-01-02"], "the partitions run from 2025-01-01"),
    ],
)
def test_wrong_usage(lake, arguments, message):
    assert message in lake.configure({"orders": {}}).cli(*arguments, exits=2).stderr


def test_check_names_every_fault(lake):
    views = {
        "typo": {"spec": lake.write("a.json", shift({"a": "${filname}"}))},
        "nifi": {"spec": lake.write("b.json", shift({"a": "${filename:toUpper()}"}))},
        "absent": {"spec": "c.json"},
    }
    lake.storage = {"archive": lake.write("a-file", "")}
    errors = lake.configure({"f": {"views": views}}).cli("check", exits=1).stderr
    assert all(text in errors for text in ("filname", "toUpper", "c.json", "a-file is not a folder"))


def test_a_failed_run_names_the_files_that_it_left(lake):
    lake.configure({"f": {}}).drop("f", {"a.json": {}})
    lake.write("data/archive", "a file in place of the folder")
    errors = lake.cli("load", exits=1).stderr
    assert "a run of f failed" in errors
    assert "f: left in the input, for the next load: a.json" in errors


def test_an_unreachable_account_fails_without_showing_its_secret(lake):
    lake.environment["SAS"] = "sv=1&sig=VERYSECRET"
    lake.storage = {"input": {"account_url": f"http://127.0.0.1:{free_port()}/input", "sas_env": "SAS"}}
    done = lake.configure({"feed": {}}).cli("load", exits=1)
    assert "127.0.0.1" in done.stderr
    assert "VERYSECRET" not in done.stdout + done.stderr


@pytest.mark.parametrize("arguments", [["--help"], ["jolt", "transform", "v.json", "a.json"], ["read", "a.csv"]])
def test_light_commands_import_no_heavy_library(lake, arguments):
    for name, content in {"v.json": shift({"a": "b"}), "a.json": {"a": 1}, "a.csv": "a,b\n1,2\n"}.items():
        lake.write(name, content)
    command = [sys.executable, "-X", "importtime", "-m", "lake_pipeline", *arguments]
    log = subprocess.run(command, cwd=lake.folder, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "click" in imported
    assert not imported & {"dagster", "pandas", "azure"}


def test_ctrl_c_stops_a_load_and_loses_nothing(lake):
    lake.write("stalling.py", STALLING_PLUGIN)
    views = {"v": {"spec": lake.write("v.json", [{"operation": "stall_once"}])}}
    lake.configure({"first": {"views": views}, "second": {}}, plugins=["stalling"])
    for feed in lake.config.feeds:
        lake.drop(feed, {"a.json": {"id": 1}})
    with lake.start(
        "load", stderr=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as load:
        eventually((lake.folder / "stalled").exists)
        os.killpg(load.pid, signal.SIGINT)
        assert (load.stderr.read().strip(), load.wait()) == (b"Aborted!", 1)
    assert lake.waiting("second") == ["a.json"]
    lake.cli("load")
    assert lake.records("views") == lake.records("second") == [{"id": 1}]


def test_no_column_name_steers_dagster_and_a_broken_input_stops_no_other_feed(lake):
    lake.configure({"broken": {}, "f": {}}).write("data/input/broken", "a file in place of the folder")
    lake.drop("f", {"a.csv": "__class__,__enum__\nDagsterRun,1\n"})
    done = lake.cli("load", exits=1)
    assert ("1 loaded" in done.stdout, "Error: broken:" in done.stderr) == (True, True)
    with lake.dagster() as instance:
        assert instance.all_logs(instance.get_run_ids()[0])[-1].dagster_event.is_job_success
