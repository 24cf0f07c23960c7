"""The box that the unit runs on: its clock, its temperature, and keeping secrets off its disk."""

import ctypes
import fcntl
import os
import resource
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from gaitway.errors import BadInput

PR_SET_DUMPABLE = 4
TIME_ERROR = 5
libc = ctypes.CDLL(None)


def forbid_core_dumps() -> None:
    """A dump would hold frames and templates, and the kernel ignores the size limit when it pipes one."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    libc.prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)


def clock_synchronized() -> bool | None:
    """Asks the kernel, so that it holds for chrony, timesyncd and PTP alike."""
    state = libc.adjtimex(ctypes.create_string_buffer(512))  # all zeros: read, and set nothing
    return None if state < 0 else bool(state != TIME_ERROR)


@cache
def _sensors() -> list[Path]:
    return list(Path("/sys/class/thermal").glob("thermal_zone*/temp"))


def temperature() -> float | None:
    readings = []
    for sensor in _sensors():
        with suppress(OSError, ValueError):
            readings.append(round(int(sensor.read_text()) / 1000, 1))
    return max(readings, default=None)


@contextmanager
def sole_user_of(state: Path) -> Iterator[None]:
    """Locks the folder itself, which takes no room on a full disk."""
    try:
        state.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor = os.open(state, os.O_RDONLY | os.O_DIRECTORY)
    except OSError as error:
        raise BadInput(state, f"the state folder cannot be made: {error.strerror}; set `state`") from error
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise Running(state, "another unit is running with this state folder") from error
        yield
    finally:
        os.close(descriptor)


class Running(BadInput):
    pass
