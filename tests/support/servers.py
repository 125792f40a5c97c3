"""Servers that tests start on 127.0.0.1: the Dagster UI with its daemon, and a webhook."""

import json
import os
import signal
import socket
import subprocess
import threading
import time
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(condition, seconds=90):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.1)
    return value


def kill_tree(process):
    """kill -9 for a process that we started and all that it started."""
    with suppress(psutil.NoSuchProcess):
        for member in [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


class Dev:
    def __init__(self, process, port, log):
        self.process, self.port, self.log = process, port, log
        self.url = f"http://127.0.0.1:{port}"

    def query(self, text):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as server:
            server.request("POST", "/graphql", json.dumps({"query": text}), {"Content-Type": "application/json"})
            answer = json.load(server.getresponse())
        assert "errors" not in answer, answer
        return answer["data"]

    def is_ticking(self):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(ConnectionError):
            ticks = "sensors {sensorState {ticks(dayRange: 1) {id}}}"  # without a range, a restart hides them
            found = self.query("{repositoriesOrError {... on RepositoryConnection {nodes {" + ticks + "}}}}")
            sensors = [sensor for node in found["repositoriesOrError"]["nodes"] for sensor in node["sensors"]]
            return sensors and all(sensor["sensorState"]["ticks"] for sensor in sensors)
        return False


@contextmanager
def dev(lake):
    port, log = free_port(), lake.folder / "dev.log"
    with log.open("ab") as output:
        process = lake.start("dev", "--port", port, stdout=output, stderr=subprocess.STDOUT)
    try:
        server = Dev(process, port, log)
        eventually(server.is_ticking, 180)
        yield server
    finally:
        kill_tree(process)


@contextmanager
def webhook():
    """A server with the `messages` it took; it answers with its `status`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            if server.status == 200:
                server.messages.append(message)
            self.send_response(server.status)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.messages, server.status = [], 200
        server.url = f"http://127.0.0.1:{server.server_port}/hook/very-secret-token"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
