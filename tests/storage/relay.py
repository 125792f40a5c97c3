"""A server on 127.0.0.1 in front of Azurite, to stage what Azurite never does: outages, delays and odd answers."""

import http.client
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread


@dataclass
class Answer:
    status: int
    headers: dict
    body: bytes = b""
    missing_bytes: int = 0  # promised, but never sent


def refusal(status, code):
    return Answer(status, {"x-ms-error-code": code})


class Relay(ThreadingHTTPServer):
    """`answer(request)` gives an Answer, such as `request.forward()`, or None to hang up."""

    request_queue_size = 64

    def __init__(self, azurite_port, tls=None):
        super().__init__(("127.0.0.1", 0), _Request)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.azurite_port = azurite_port
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}/input"
        self.connections = 0
        self.answer = _Request.forward

    @contextmanager
    def running(self):
        with self:
            Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
            try:
                yield self
            finally:
                self.shutdown()


class _Request(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections += 1
        with suppress(ConnectionError):
            super().handle()

    def forward(self):
        with closing(http.client.HTTPConnection("127.0.0.1", self.server.azurite_port)) as azurite:
            azurite.request(self.command, self.path, self.body, dict(self.headers))
            response = azurite.getresponse()
            return Answer(response.status, {k.lower(): v for k, v in response.getheaders()}, response.read())

    def _serve(self):
        self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
        answer = self.server.answer(self)
        self.close_connection = answer is None or bool(answer.missing_bytes)
        if answer:
            self.send_response_only(answer.status)
            for name, value in (answer.headers | {"content-length": len(answer.body)}).items():
                if name not in ("transfer-encoding", "connection"):
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(answer.body[: len(answer.body) - answer.missing_bytes])

    do_GET = do_HEAD = do_PUT = do_DELETE = _serve
