"""An HTTP relay on loopback, at which a test can meddle with what passes."""

import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

from cqaal.demo.processes import LOOPBACK

ACKNOWLEDGED = httpx.Response(200, json={})


@dataclass
class Call:
    method: str
    path: str
    headers: dict
    body: bytes


class Relay:
    """`meddle` takes a call and returns its reply, or `None` to hang up."""

    def __init__(self, target):
        self.meddle = None
        self._client = httpx.Client(base_url=target, trust_env=False, timeout=120)
        self._server = ThreadingHTTPServer((LOOPBACK, 0), _Handler)
        self._server.relay = self
        self.url = f"http://{LOOPBACK}:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *failure):
        self._server.shutdown()
        self._server.server_close()

    def forward(self, call):
        with suppress(httpx.TransportError):
            return self._client.request(
                call.method, call.path, headers=call.headers, content=call.body
            )


class _Handler(BaseHTTPRequestHandler):
    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        relay = self.server.relay
        reply = (relay.meddle or relay.forward)(
            Call(self.command, self.path, dict(self.headers), body)
        )
        if reply is not None:
            with suppress(ConnectionError):  # the caller may have been killed
                self.send_response(reply.status_code)
                self.send_header("Content-Type", reply.headers.get("Content-Type", ""))
                self.send_header("Content-Length", str(len(reply.content)))
                self.end_headers()
                self.wfile.write(reply.content)

    do_GET = do_POST = do_PATCH = relay  # noqa: N815

    def log_message(self, *arguments):
        pass
