"""A web server for one person on this machine. Other sites' pages can neither read nor work it."""

import json
import secrets
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import PurePosixPath
from threading import Thread
from typing import Any

from store.errors import LookbackError

MOST_BODY_BYTES = 512
MOST_READ_BYTES = 65_536
LOOK_S = 0.1
TYPES = {
    "": "text/plain; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".css": "text/css",
    ".js": "text/javascript",
    ".json": "application/json",
    ".png": "image/png",
    ".jpg": "image/jpeg",
}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}

Files = Mapping[str, Callable[[], bytes]]
Actions = Mapping[str, Callable[..., object]]  # each takes the fields of a JSON object, and returns JSON


@contextmanager
def serving(port: int, files: Files, actions: Actions) -> Iterator[str]:
    """Gives the address of index.html, which holds a secret that is new each time. Port 0 is any free one."""
    try:
        server = _Server(("127.0.0.1", port), _Handler)
    except OSError as error:
        raise LookbackError(f"port {port} cannot be used ({error.strerror}). Leave out --port") from error
    server.root, server.files, server.actions = f"/{secrets.token_urlsafe(16)}/", files, actions
    with server:
        Thread(target=server.serve_forever, args=[LOOK_S], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}{server.root}"
        finally:
            server.shutdown()


class _Server(ThreadingHTTPServer):
    request_queue_size = 32
    root: str
    files: Files
    actions: Actions


class _RefusedError(Exception):
    """A status, and the cause in words."""


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 5  # seconds, for a request that stops half way

    def do_GET(self) -> None:
        self._answer(self._file)

    def do_POST(self) -> None:
        # Read even if it is refused: closing on unread bytes resets the connection, and can lose the answer.
        self._body = b""
        with suppress(ValueError):
            length = int(self.headers.get("Content-Length", 0))
            self._body = self.rfile.read(min(max(length, 0), MOST_READ_BYTES))
        self._answer(self._act)

    def handle(self) -> None:
        with suppress(ConnectionError):  # the tab was closed
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _answer(self, work: Callable[[str], tuple[str, bytes]]) -> None:
        try:
            status, (suffix, body) = HTTPStatus.OK, work(self._name())
        except _RefusedError as refusal:
            status, suffix, body = refusal.args[0], "", refusal.args[1].encode()
        self.send_response(status)
        for name, value in (HEADERS | {"Content-Type": TYPES[suffix], "Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def _name(self) -> str:
        host, root, path = self.headers.get("Host", ""), self.server.root, self.path.partition("?")[0]
        if not (
            host.partition(":")[0] in ("127.0.0.1", "localhost")  # another name may have been pointed here
            and self.headers.get("Origin") in (None, f"http://{host}")
            and self.headers.get("Sec-Fetch-Site") in (None, "none", "same-origin")
            and secrets.compare_digest(path[: len(root)].encode(), root.encode())
        ):
            raise _RefusedError(HTTPStatus.FORBIDDEN, "Paste the address that `lookback simulate` printed.")
        return path[len(root) :] or "index.html"

    def _file(self, name: str) -> tuple[str, bytes]:
        if name not in self.server.files:
            raise _RefusedError(HTTPStatus.NOT_FOUND, "There is no such file.")
        return PurePosixPath(name).suffix, self.server.files[name]()

    def _act(self, name: str) -> tuple[str, bytes]:
        if name not in self.server.actions:
            raise _RefusedError(HTTPStatus.NOT_FOUND, "There is no such action.")
        try:
            if len(self._body) > MOST_BODY_BYTES:
                raise _RefusedError(
                    HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"The limit is {MOST_BODY_BYTES} bytes."
                )
            answer = self.server.actions[name](**json.loads(self._body))
        except (ValueError, TypeError) as error:
            raise _RefusedError(HTTPStatus.BAD_REQUEST, ascii(str(error))) from error
        return ".json", json.dumps(answer).encode()
