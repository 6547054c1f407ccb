# SPDX-License-Identifier: GPL-2.0-or-later
"""A stand-in for an OTLP server, on 127.0.0.1, that answers as it is told."""

import gzip
import json
import ssl
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, NamedTuple, Optional

from . import consumers

PROTOBUF = "application/x-protobuf"


class Answer(NamedTuple):
    status: int = 200  # 0 hangs up
    body: bytes = b"\x0a\x00"  # as a Collector's: an empty partial_success
    headers: dict[str, str] = {}


class Request(NamedTuple):
    path: str
    headers: Any
    body: bytes
    time: float
    answer: Answer


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Receiver"

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        assert self.headers["Content-Type"] == PROTOBUF
        assert self.headers["Content-Encoding"] == "gzip"
        answer = self.server.answers.pop(0) if self.server.answers else self.server.usual
        self.server.requests.append(
            Request(self.path, self.headers, gzip.decompress(body), time.time(), answer))
        if not answer.status:
            self.close_connection = True
            return
        self.send_response(answer.status)
        for name, value in ({"Content-Type": PROTOBUF, "Content-Length": len(answer.body)}
                            | answer.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(answer.body)

    def log_message(self, *args: Any) -> None:
        pass


class Receiver(ThreadingHTTPServer):
    """It gives ANSWERS in turn, and then the usual one."""

    def __init__(self, *answers: Answer, certificate: Optional[Path] = None) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.answers, self.usual = list(answers), Answer()
        self.requests: list[Request] = []
        self.url = f"http{'s' * bool(certificate)}://127.0.0.1:{self.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *exception: object) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, *args: Any) -> None:
        """A client may hang up on an answer that is too long."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(*args)

    def profiles(self) -> list[Any]:
        """Those that it has accepted, as the official bindings read them."""
        lines = "".join(f"{request.body.hex()}\n" for request in self.requests
                        if request.answer == Answer())
        decoder = consumers.otlp_python(), "-I", Path(__file__).with_name("otlp_decode.py")
        return list(map(json.loads, consumers.output_of(*decoder, input=lines).splitlines()))

    def wait_for(self, count: int) -> None:
        deadline = time.monotonic() + 120
        while len(self.requests) < count:
            assert time.monotonic() < deadline, f"{len(self.requests)} requests of {count}"
            time.sleep(0.01)
