"""Enrolling while the unit is in service: it holds the camera, so `enrol` drives it through a socket in `state`."""

import os
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

import msgspec

from gaitway.errors import GaitwayError
from gaitway.field import records
from gaitway.field.enrolment import Enrolment, Verdict
from gaitway.field.names import checked

SOCKET = "enrol.sock"
LONGEST_ADDRESS = 100  # bytes
LONGEST_LINE = 4096
PATIENCE_S = 120


class Request(records.Record, kw_only=True):
    step: Literal["open", "begin", "next_walk", "keep"]
    person: str = ""
    method: str | None = None
    timeout: float = 0.0


class Reply(records.Record, kw_only=True):
    verdict: Verdict | None = None
    error: str | None = None


@contextmanager
def address_in(state: Path) -> Iterator[str]:
    """A socket's address is too short for a deep folder, but can go through a descriptor of it."""
    descriptor = os.open(state, os.O_RDONLY)
    try:
        yield (
            str(path)
            if len(bytes(path := state / SOCKET)) <= LONGEST_ADDRESS
            else f"/proc/self/fd/{descriptor}/{SOCKET}"
        )
    finally:
        os.close(descriptor)


class DeskServer:
    """One enrolment at a time. It ends with its connection, so nothing is captured after `enrol` has gone."""

    def __init__(self, state: Path, start: Callable[[str, str | None], Enrolment]) -> None:
        self.enrolment: Enrolment | None = None
        self._start, self._busy, self._closed = start, threading.Lock(), False
        records.make_private(state)
        (state / SOCKET).unlink(missing_ok=True)
        self._listener = socket.socket(socket.AF_UNIX)
        with address_in(state) as address:
            self._listener.bind(address)
        (state / SOCKET).chmod(0o600)
        self._listener.listen(1)
        threading.Thread(target=self._accept, name="enrol", daemon=True).start()

    def close(self) -> None:
        self._closed = True
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self) -> None:
        with suppress(OSError):  # closed
            while True:
                threading.Thread(target=self._serve, args=self._listener.accept()[:1], daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        ours = self._busy.acquire(timeout=2)
        try:
            with suppress(OSError), connection, connection.makefile("rb") as lines:
                while (line := lines.readline(LONGEST_LINE)) and not self._closed:
                    reply = self._answer(line) if ours else Reply(error="someone else is enrolling at this unit")
                    connection.sendall(msgspec.json.encode(reply) + b"\n")
        finally:
            if ours:
                self.enrolment = None
                self._busy.release()

    def _answer(self, line: bytes) -> Reply:
        try:
            request = records.decode(line, Request, "the request")
            if request.step == "open" or self.enrolment is None:
                self.enrolment = self._start(checked(request.person), request.method)
            elif request.step == "begin":
                self.enrolment.begin()
            elif request.step == "keep":
                self.enrolment.keep()
            else:
                return Reply(verdict=self.enrolment.next_walk(min(max(request.timeout, 0), 1)))
        except (GaitwayError, OSError) as error:
            return Reply(error=str(error))
        return Reply()


class RemoteDesk:
    def __init__(self, connection: socket.socket) -> None:
        self._connection, self._lines = connection, connection.makefile("rb")

    @classmethod
    def connect(cls, state: Path, person: str, method: str | None) -> "RemoteDesk | None":
        """None if the unit is not running."""
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(PATIENCE_S)
        try:
            with address_in(state) as address:
                connection.connect(address)
        except (FileNotFoundError, ConnectionRefusedError):
            connection.close()
            return None
        desk = cls(connection)
        desk._ask(Request(step="open", person=person, method=method))
        return desk

    def begin(self) -> None:
        self._ask(Request(step="begin"))

    def next_walk(self, timeout: float) -> Verdict | None:
        return self._ask(Request(step="next_walk", timeout=timeout)).verdict

    def keep(self) -> None:
        self._ask(Request(step="keep"))

    def close(self) -> None:
        self._lines.close()
        self._connection.close()

    def _ask(self, request: Request) -> Reply:
        line = b""
        with suppress(OSError):
            self._connection.sendall(msgspec.json.encode(request) + b"\n")
            line = self._lines.readline()
        if not line:
            raise GaitwayError("the unit stopped or was reloaded; the walks so far are stored, so enrol again for more")
        reply = records.decode(line, Reply, "the unit's reply")
        if reply.error:
            raise GaitwayError(reply.error)
        return reply
