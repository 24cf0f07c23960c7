"""Speaking to systemd: readiness, the watchdog, status text and the journal."""

import logging
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from gaitway.errors import GaitwayError

FEEDS_A_PERIOD = 4


def start_logging() -> None:
    handler: logging.Handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    stderr = os.fstat(sys.stderr.fileno())
    if os.environ.get("JOURNAL_STREAM") == f"{stderr.st_dev}:{stderr.st_ino}":
        with suppress(ImportError):
            from systemd.journal import JournalHandler

            handler = JournalHandler(SYSLOG_IDENTIFIER="gaitway")
    logging.raiseExceptions = False  # a full disk must not fill the log with complaints about the log
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("gaitway").setLevel(logging.INFO)


class Service:
    """Outside systemd it does nothing."""

    def __init__(self) -> None:
        self._notify: Callable[[str], object] = lambda _: None
        self._period = int(os.environ.get("WATCHDOG_USEC", 0)) / 1e6 / FEEDS_A_PERIOD
        self._fed, self._status = 0.0, ""
        if os.environ.get("NOTIFY_SOCKET"):
            try:
                from systemd.daemon import notify
            except ImportError as error:
                raise GaitwayError("running under systemd needs: pip install 'gaitway[systemd]'") from error
            self._notify = notify

    def ready(self) -> None:
        self._send("READY=1")

    def reloading(self) -> None:
        self._send(f"RELOADING=1\nMONOTONIC_USEC={time.monotonic_ns() // 1000}")

    def stopping(self) -> None:
        self._send("STOPPING=1")

    def feed(self, now: float) -> None:
        if self._period and now - self._fed >= self._period:
            self._fed = now
            self._send("WATCHDOG=1")

    def status(self, text: str) -> None:
        if text != self._status:
            self._status = text
            self._send(f"STATUS={' '.join(text.split())}")

    def _send(self, message: str) -> None:
        with suppress(OSError):
            self._notify(message)
