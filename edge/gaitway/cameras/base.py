"""What a camera driver provides."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from msgspec import Struct

from gaitway.errors import GaitwayError
from gaitway.frames import Frame
from gaitway.rig import Calibration, Rig


class CameraFault(GaitwayError):
    """A camera cannot be reached or has stopped. Close it and open it again."""


class Camera(Protocol):
    """All of a unit's cameras, open and running."""

    def read(self, timeout: float) -> Frame | None:
        """The next frame, timed on `time.monotonic()`, or None if none came in time. Raises `CameraFault`."""

    def intrinsics(self) -> tuple[Calibration, ...] | None:
        """The cameras' own, where they have them."""

    def close(self) -> None: ...


Opener = Callable[[], Camera]

# Checks the `[camera]` table (without `driver`) and touches no hardware. It is also given the folder that paths are
# relative to, and the site's rig, which is None before the site is commissioned. Raises `BadInput`.
Driver = Callable[[Mapping[str, Any], Path, Rig | None], Opener]


class StreamTiming(Struct):
    camera: str
    delay_ms: float  # how much later than the quickest camera's its pictures arrive
    drift_ppm: float | None  # how much faster its clock runs than the unit's; None for the first minute
    lost: int  # frames that never arrived


class Sync(Struct):
    """How well a room's cameras keep together."""

    skew_ms: float  # from the first exposure of a frame to its last, at the median of recent frames
    cameras: list[StreamTiming]
    walks: int = 0  # that the delays have been measured on since the cameras were opened
    doubt: str | None = None  # why nobody should be named now
    swapped: tuple[str, ...] = ()  # cameras that are in one another's places


@runtime_checkable
class Synchronizing(Protocol):
    """A `Camera` that matches the frames of several cameras by time."""

    def sync(self) -> Sync | None:
        """As of the latest `read`. It never blocks, and any thread may call it."""
