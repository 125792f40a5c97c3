"""The playground's HTTP server. It answers its own page on this machine, and nobody else."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import msgspec

from lake_pipeline.workbench.playground.menu import menu
from lake_pipeline.workbench.playground.trial import Trial
from lake_pipeline.workbench.playground.worker import Worker
from lake_pipeline.workbench.project import Project

HOST = "127.0.0.1"
LARGEST_REQUEST = 10 << 20

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_STATIC = Path(__file__).with_name("static")
_FILES = {f"/{file.name}": file for file in _STATIC.iterdir() if file.suffix in _TYPES} | {"/": _STATIC / "index.html"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Playground(ThreadingHTTPServer):
    project: Project
    worker: Worker

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.server_port}/"


@contextmanager
def listen(project: Project, port: int, seconds: float) -> Iterator[Playground]:
    with Playground((HOST, port), _Handler) as server:
        server.project, server.worker = project, Worker(project, seconds)
        try:
            yield server
        finally:
            server.worker.stop()


class _Handler(BaseHTTPRequestHandler):
    server: Playground
    timeout = 10  # seconds that a silent connection is kept

    def handle(self) -> None:
        with suppress(ConnectionError):  # the tab was closed
            super().handle()

    def parse_request(self) -> bool:
        """Another site's page can reach this port: as itself (Origin), or by a name that it points here (Host)."""
        if not super().parse_request():
            return False
        hosts, origins = self.headers.get_all("Host", []), self.headers.get_all("Origin", [])
        ours = [[f"{name}:{self.server.server_port}"] for name in (HOST, "localhost")]
        if hosts in ours and origins in ([], [f"http://{hosts[0]}"]):
            return True
        self._refuse(HTTPStatus.FORBIDDEN, f"The playground answers only its own page, at {self.server.url}")
        return False

    def do_GET(self) -> None:
        path = self.path.partition("?")[0]
        if path == "/menu":
            self._send_json(menu(self.server.project))
        elif file := _FILES.get(path):
            self._send(HTTPStatus.OK, _TYPES[file.suffix], file.read_bytes())
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "There is no such page.")

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if self.path != "/run":
            self._refuse(HTTPStatus.NOT_FOUND, "There is no such page.")
        elif self.headers.get_content_type() != "application/json":
            self._refuse(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "Send application/json.")
        elif not length.isdecimal() or len(length) > 20:
            self._refuse(HTTPStatus.LENGTH_REQUIRED, "Send a Content-Length.")
        elif int(length) > LARGEST_REQUEST:
            advice = f"The playground takes up to {LARGEST_REQUEST >> 20} MB. For more, use jolt explain."
            self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, advice)
        else:
            self._run(self.rfile.read(int(length)))

    def log_message(self, format: str, *args: Any) -> None:
        """There is a request for every keystroke."""

    def _run(self, body: bytes) -> None:
        try:
            trial = msgspec.json.decode(body, type=Trial)
        except (msgspec.DecodeError, UnicodeError) as error:
            self._refuse(HTTPStatus.BAD_REQUEST, f"The request cannot be read: {error}")
        else:
            self._send_json(self.server.worker.run(trial))

    def _send_json(self, value: object) -> None:
        self._send(HTTPStatus.OK, "application/json", msgspec.json.encode(value))

    def _refuse(self, status: HTTPStatus, reason: str) -> None:
        self._send(status, "text/plain", reason.encode())

    def _send(self, status: HTTPStatus, kind: str, body: bytes) -> None:
        self.send_response(status)
        for name, value in {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": len(body), **_HEADERS}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)
