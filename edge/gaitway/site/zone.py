"""`zone.toml`: the part of a room's floor where the unit looks."""

from pathlib import Path
from typing import Annotated

import cv2
import msgspec
import numpy as np

from gaitway.errors import BadInput
from gaitway.files import write_atomically
from gaitway.frames import Array
from gaitway.site.userfiles import read_toml

ZONE = "zone.toml"
SMALLEST_M2 = 1.0

Metres = Annotated[float, msgspec.Meta(ge=-100, le=100)]


class Zone(msgspec.Struct):
    corners: Annotated[list[tuple[Metres, Metres]], msgspec.Meta(min_length=3, max_length=64)]


def read_zone(path: Path) -> Array:
    corners = np.array(read_toml(path, Zone).corners)
    start, edge = corners, np.roll(corners, -1, axis=0) - corners

    def side(points: Array) -> Array:
        """[edge, point]: positive to the left of the edge."""
        offset = points[None] - start[:, None]
        return np.asarray(edge[:, None, 0] * offset[..., 1] - edge[:, None, 1] * offset[..., 0])

    straddles = side(start) * side(start + edge) < -1e-9
    if (straddles & straddles.T).any():
        raise BadInput(path, "the outline crosses itself; list the corners in order around the zone")
    if cv2.contourArea(corners.astype(np.float32)) < SMALLEST_M2:
        raise BadInput(path, f"the zone is smaller than {SMALLEST_M2:g} m²; its corners are in metres")
    return corners


def write_zone(path: Path, corners: Array) -> None:
    write_atomically(path, f"corners = {corners.tolist()}\n".encode())
