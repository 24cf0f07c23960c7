"""Stores each visit record and then delivers it, on a thread of its own, so that a slow disk delays no name."""

import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait

import msgspec

from gaitway.daemon.problems import Problems, unexpected
from gaitway.daemon.spool import Spool
from gaitway.events import VisitRecord

MOST_UNSTORED = 1000  # only a disk that hangs lets so many gather
RETRY_S = 2.0
VERDICT_S = 3.0


class Outbox:
    def __init__(self, spool: Spool, send: Callable[[bytes], Future[bool]], problems: Problems) -> None:
        self.spool, self._send, self._problems = spool, send, problems
        self._arrived: deque[tuple[VisitRecord, Future[bool] | None]] = deque()
        self._overflow = 0
        self._sending: tuple[int, Future[bool]] | None = None
        self._retry_at = 0.0
        self._lock, self._wake = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="outbox", daemon=True)
        self._closed = False

    def start(self) -> None:
        self._thread.start()

    @property
    def waiting(self) -> int:
        return len(self._arrived) + len(self.spool)

    @property
    def lost(self) -> int:
        return self.spool.lost + self._overflow

    def put(self, record: VisitRecord, decision_taken: Future[bool] | None) -> None:
        if len(self._arrived) < MOST_UNSTORED:
            self._arrived.append((record, decision_taken))
        else:
            self._overflow += 1
        self._wake.set()

    def retry(self) -> None:
        self._retry_at = 0.0
        self._wake.set()

    def drop(self, is_erased: Callable[[str], bool]) -> None:
        with self._lock:
            self._store()
            self.spool.drop(is_erased)

    def flush(self, timeout: float) -> None:
        """Waits for delivery while that is going well."""
        deadline = time.monotonic() + timeout
        while self.waiting and time.monotonic() < deadline and (self._arrived or time.monotonic() > self._retry_at):
            time.sleep(0.01)

    def close(self, timeout: float) -> None:
        self._closed = True
        self._wake.set()
        self._thread.join(timeout)

    def _run(self) -> None:
        while not self._closed or self._wake.is_set():
            self._wake.wait(RETRY_S)
            self._wake.clear()
            try:
                with self._lock:
                    self._store()
                    self._deliver()
            except Exception as error:
                self._problems.report("queue", unexpected(error))

    def _store(self) -> None:
        while self._arrived:
            record, decision_taken = self._arrived[0]
            went_out = decision_taken and wait([decision_taken], VERDICT_S).done and decision_taken.result()
            record.published = bool(record.person and went_out)
            try:
                self.spool.append(msgspec.json.encode(record))
            finally:
                self._arrived.popleft()
        self.spool.save()

    def _deliver(self) -> None:
        if self._sending and self._sending[1].done():
            (number, taken), self._sending = self._sending, None
            if taken.result():
                self.spool.remove(number)
            else:
                self._retry_at = time.monotonic() + RETRY_S
        if not (self._sending or self._closed) and time.monotonic() >= self._retry_at and (due := self.spool.oldest()):
            self._sending = due[0], self._send(due[1])
            self._sending[1].add_done_callback(lambda _: self._wake.set())
