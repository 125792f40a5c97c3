"""The playground's server, over HTTP."""

import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import psutil
import pytest

from lake_pipeline.workbench.playground.server import LARGEST_REQUEST
from tests.support.servers import eventually
from tests.workbench.playing import COUNTRY, modify, playground, stocked_lake

TRIAL = json.dumps({"spec": '{"a": "b"}', "input": '{"a": 1}'})
ROUTES = [("GET", "/", None), ("GET", "/menu", None), ("POST", "/run", TRIAL)]


def test_it_listens_on_loopback_only(server):
    listening = [c.laddr for c in psutil.Process(server.process.pid).net_connections() if c.status == "LISTEN"]
    assert listening == [("127.0.0.1", server.port)]


@pytest.mark.parametrize("route", ROUTES, ids=lambda route: route[1])
def test_only_its_own_host_and_origin_are_answered(server, route):
    for name in ("127.0.0.1", "localhost"):
        own = f"{name}:{server.port}"
        assert server.request(*route, {"Host": own, "Origin": f"http://{own}"}).status == 200
    for host in ("", "127.0.0.1", f"example.test:{server.port}", f"127.0.0.1.example.test:{server.port}"):
        assert server.request(*route, {"Host": host}).status == 403
        assert server.request(*route, {"Host": host, "Origin": f"http://{host}"}).status == 403
    for origin in ("", "null", "http://example.test", "http://127.0.0.1:1", f"https://127.0.0.1:{server.port}"):
        assert server.request(*route, {"Origin": origin}).status == 403


@pytest.mark.parametrize("path", ["/lake.yaml", "/../server.py", "/%2e%2e/server.py", "/jolt_specs/country.json"])
def test_no_other_file_is_served(server, path):
    assert server.request("GET", path).status == 404


@pytest.mark.parametrize(
    ("body", "headers", "status"),
    [
        (TRIAL, {"Content-Type": "text/plain"}, 415),
        (None, {"Content-Length": str(LARGEST_REQUEST + 1)}, 413),
        (None, {"Content-Length": "-1"}, 411),
        ("{", {}, 400),
        ('{"spec": 1, "input": ""}', {}, 400),
        (b'{"spec": "\xff", "input": ""}', {}, 400),
    ],
)
def test_bad_requests_are_refused(server, body, headers, status):
    assert server.request("POST", "/run", body, headers).status == status


def test_plugins_and_lookups_are_in_force(server):
    assert server.output(modify({"a": "=shout"}), {"a": "hi"}) == {"a": "HI!"}
    assert server.output(COUNTRY, {"code": "DE"}, view="orders/country")["country"] == "Germany"
    assert "no view" in server.run(COUNTRY, {}, view="countries.csv")["faults"][0]["message"]


def test_lookups_load_while_the_views_own_spec_is_broken(server):
    assert server.output(COUNTRY, {"code": "DE"}, view="orders/torn")["country"] == "Germany"


def test_each_pane_reports_its_own_fault(server):
    faults = server.run('{\n "a": "&7"}', '{"é": x}', context="\n\n[1,,]")["faults"]
    places = {fault["pane"]: (fault["line"], fault["column"]) for fault in faults}
    assert places == {"input": (1, 7), "spec": (2, 2), "context": (3, 4)}


@pytest.mark.parametrize("depth", [400, 900, 980, 5000])
def test_a_deep_document_gets_a_result_or_a_reason(server, depth):
    document = "[" * depth + "]" * depth
    result = server.run([{"operation": "default", "spec": {}}], document, expected=document)
    assert result["diff"] == [] or (depth > 500 and "deep" in result["faults"][0]["message"])


def test_a_slow_spec_is_stopped_and_holds_nothing_up(server):
    backtracking = modify({"a": "=replaceAll(@(1,a), '(a+)+b', '')"})
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(server.run, backtracking, {"a": "a" * 60})
        while not slow.done():
            assert server.request("GET", "/").status == 200
            with suppress(TimeoutError):
                slow.result(0.2)
    assert "Stopped after 2 s" in slow.result()["faults"][0]["message"]
    assert server.output({"a": "b"}, {"a": 1}) == {"b": 1}


def test_a_crash_ends_only_that_run(server):
    assert "status 7" in server.run(modify({"a": "=crash"}), {"a": 1})["faults"][0]["message"]
    assert server.output({"a": "b"}, {"a": 1}) == {"b": 1}


@pytest.mark.skipif(sys.platform != "linux", reason="memory is limited on Linux only")
def test_memory_is_limited(server):
    assert "MemoryError" in server.run(modify({"a": "=hoard"}), {"a": 1})["faults"][0]["message"]


def test_a_taken_port_is_named(server):
    assert "try --port" in server.lake.cli("jolt", "playground", "--port", server.port, exits=2).stderr


def test_it_works_without_a_lake_and_ctrl_c_ends_it_quietly(lake):
    lake.environment["PYTHONPROFILEIMPORTTIME"] = "1"
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job inherits SIG_IGN
    with (lake.folder / "log").open("w") as log, playground(lake, stderr=log, preexec_fn=heed_ctrl_c) as server:
        assert json.loads(server.request("GET", "/menu").text)["specs"] == []
        lake.write("jolt_specs/new.json", '{"a": "b"}')
        assert json.loads(server.request("GET", "/menu").text)["specs"][0]["text"] == '{"a": "b"}'
        assert server.output({"a": "b"}, {"a": 1}) == {"b": 1}
        os.killpg(server.process.pid, signal.SIGINT)
        assert server.process.wait(30) == 0
    words = set((lake.folder / "log").read_text().split())
    assert "click" in words
    assert not words & {"Traceback", "dagster", "pandas", "azure"}


def test_a_slow_run_does_not_outlive_a_killed_server(tmp_path):
    marker = tmp_path / "started"
    with playground(stocked_lake(tmp_path), "--timeout", 1, stderr=subprocess.DEVNULL) as server:
        children = psutil.Process(server.process.pid).children()
        with ThreadPoolExecutor(1) as pool:
            pool.submit(server.run, modify({"a": "=dawdle"}), {"a": str(marker)})
            eventually(marker.exists)
            server.process.kill()
        assert children
        eventually(lambda: not any(map(is_working, children)), 30)


def is_working(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False
