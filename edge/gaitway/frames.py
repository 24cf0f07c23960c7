"""What cameras and recordings give the pipeline."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True, slots=True)
class Frame:
    """One moment, as every camera of the unit saw it.

    A corridor has one image: uint16 z in millimetres, 0 for no reading. A room has one for each camera, in the rig's
    order: BGR colour, or a two-dimensional uint8 mask that is 255 on a person and 0 elsewhere.
    """

    time: float  # of capture, in seconds on a clock that never jumps
    images: tuple[Array, ...]
    utc: float = 0.0  # the same moment as a POSIX time; only stamps events
