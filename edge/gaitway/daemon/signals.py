"""What the outside asks of the loop. It imports nothing slow, so that it listens from the very start."""

import signal
from dataclasses import dataclass

MEANINGS = {signal.SIGTERM: "stop", signal.SIGINT: "stop", signal.SIGHUP: "reload"}


def hold_signals() -> None:
    """They wait for `Requests.from_signals`, even in the program that replaces this one."""
    signal.pthread_sigmask(signal.SIG_BLOCK, MEANINGS)


@dataclass
class Requests:
    stop: bool = False
    reload: bool = False

    @classmethod
    def from_signals(cls) -> "Requests":
        requests = cls()
        for number, request in MEANINGS.items():
            signal.signal(number, lambda *_, request=request: setattr(requests, request, True))
        signal.pthread_sigmask(signal.SIG_UNBLOCK, MEANINGS)
        return requests
