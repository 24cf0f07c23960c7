"""What both kinds of unit turn frames into."""

import math
import statistics
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

from gaitway.frames import Array, Frame

REAR_BIN_M, REAR_BIN_COUNT = 0.05, 44


class Cutout(NamedTuple):
    """One person's part of one image: depth in millimetres or a mask, and 0 wherever they are not."""

    top: int
    left: int
    pixels: Array
    step: int = 1  # image pixels from one of these pixels to the next


class RearSurface(NamedTuple):
    """What a depth camera sees behind a body, in its lane."""

    pixel_counts: Array  # seen past its shoulders and head, in bins of `REAR_BIN_M` behind the body's front
    area_m2: float  # of solid surface that is too far back to be the same person
    shoulder_spread_m: float  # of the body itself, which is larger where someone is close beside it


@dataclass(slots=True, eq=False)
class Body:
    """Points in metres, z up from the floor.

    A corridor gives the surface that its camera sees. Its origin is below the camera, with x along the view and y to
    the left. A room gives the centres of the occupied voxels, in the calibration's world.
    """

    points: Array  # [N, 3] float32
    spacing: float  # metres between neighbouring points
    position: tuple[float, float]  # on the floor below the trunk
    height: float
    whole: bool  # no edge of the view or zone cuts it
    hidden: bool  # something covers part of it, or it has merged with someone else
    cutouts: Sequence[Cutout]  # one for each camera
    people: int = 1  # more when it is several people who could not be told apart
    enhanced: Callable[[], Cutout] | None = None  # corridor: the cut-out after the paper's depth enhancement
    seen_above: float = math.inf  # when it is not whole, the height from which up it is
    project: Callable[[Array], Array] | None = None  # corridor: [N, 3] points to [N, 2] columns and rows of the image
    is_surface: bool = False  # the points are only the side that faces a camera at the origin
    filled_fraction: float = 0.0  # of its pixels, that had no reading and were filled in
    rear: RearSurface | None = None


class Sighting(NamedTuple):
    time: float
    body: Body


def estimate_height(sightings: Iterable[Sighting]) -> float:
    bodies = [sighting.body for sighting in sightings]
    clear_bodies = [body for body in bodies if body.whole and not body.hidden]
    return float(statistics.median(body.height for body in clear_bodies or bodies))


class Vision(Protocol):
    def see(self, frame: Frame) -> list[Body]:
        """Everything in the zone that may be a person or a part of one."""

    def afresh(self) -> Self:
        """A cheap copy that has seen nothing but the background."""
