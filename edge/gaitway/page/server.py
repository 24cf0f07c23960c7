"""Serving the page, to those who may see it."""

import re
import socket
import ssl
import threading
from collections.abc import Callable
from contextlib import suppress
from hmac import compare_digest
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from importlib.resources import files
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any

from gaitway.errors import BadInput
from gaitway.page.settings import is_loopback
from gaitway.site.userfiles import read_text

MOST_CONNECTIONS = 32
PATIENCE_S = 5.0
TOKEN = re.compile(r"[!-~]{16,256}")
STATE = re.compile(r"/state(?:\?at=([0-9]{1,6}(?:\.[0-9]{1,6})?))?")
FILES = {
    "/": ("index.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
    "/drawing.js": ("drawing.js", "text/javascript"),
}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
}

State = Callable[[float], bytes]  # JSON of what there is to see, so many seconds into a recording


def read_token(path: Path) -> str:
    if not TOKEN.fullmatch(token := read_text(path).strip()):
        raise BadInput(path, "a token is 16 to 256 ASCII characters without spaces; try `openssl rand -hex 16`")
    return token


def read_certificate(certificate: Path, key: Path | None) -> ssl.SSLContext:
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise BadInput(certificate, f"this certificate and its key cannot be used: {error}") from error
    return context


class Server(ThreadingTCPServer):
    """It serves from its own threads as soon as it is made."""

    allow_reuse_address = daemon_threads = True
    request_queue_size = MOST_CONNECTIONS

    def __init__(
        self, host: str, port: int, state: State, token: str | None = None, tls: ssl.SSLContext | None = None
    ) -> None:
        if not (token or is_loopback(host)):
            raise BadInput(host, "the page needs a token anywhere but on loopback")
        self.state, self.token, self._tls = state, token, tls
        self._open: set[socket.socket] = set()
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            super().__init__((host, port), Handler)
        except OSError as error:
            raise BadInput(f"{host}:{port}", f"the page cannot listen here: {error.strerror}") from error
        self.url = f"http{'s' * bool(tls)}://{f'[{host}]' if ':' in host else host}:{self.server_address[1]}/"
        threading.Thread(target=self.serve_forever, args=(0.1,), name="page", daemon=True).start()

    def close(self) -> None:
        """Open connections end too, or a viewer would outlast a change of token."""
        self.shutdown()
        self.server_close()
        for connection in list(self._open):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def get_request(self) -> tuple[socket.socket, Any]:
        connection, address = super().get_request()
        if self._tls:  # the handshake waits for the connection's own thread
            connection = self._tls.wrap_socket(connection, server_side=True, do_handshake_on_connect=False)
        self._open.add(connection)
        return connection, address

    def verify_request(self, request: Any, client_address: Any) -> bool:
        return len(self._open) <= MOST_CONNECTIONS

    def close_request(self, request: Any) -> None:
        self._open.discard(request)
        super().close_request(request)


class Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    timeout = PATIENCE_S
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(OSError):  # a viewer went away
            super().handle()

    def do_GET(self) -> None:
        if self.path in FILES:
            name, kind = FILES[self.path]
            self._send(HTTPStatus.OK, kind, (files("gaitway.page") / "static" / name).read_bytes())
        elif not (asked := STATE.fullmatch(self.path)):
            self._send(HTTPStatus.NOT_FOUND)
        elif not self._allowed():
            self._send(HTTPStatus.UNAUTHORIZED if self.server.token else HTTPStatus.FORBIDDEN)
        else:
            self._send(HTTPStatus.OK, "application/json", self.server.state(float(asked[1] or 0)))

    def _allowed(self) -> bool:
        if self.server.token:
            given = self.headers.get("Authorization", "")
            return compare_digest(given.encode(), f"Bearer {self.server.token}".encode())
        # Another site can point its own name at loopback, and a proxy can bring the world here.
        host = re.sub(r":[0-9]+$", "", self.headers.get("Host", "")).strip("[]")
        return is_loopback(host) and not any(name in self.headers for name in ("Forwarded", "X-Forwarded-For"))

    def _send(self, status: HTTPStatus, kind: str = "text/plain", body: bytes = b"") -> None:
        self.send_response_only(status)
        for name, value in (HEADERS | {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Ten requests a second would drown the unit's log."""
