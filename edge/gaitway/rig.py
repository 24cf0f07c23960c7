"""A unit's cameras: their lenses, and where they stand."""

from dataclasses import dataclass
from typing import Literal

from gaitway.frames import Array

Kind = Literal["corridor", "room"]


@dataclass(frozen=True, eq=False)
class Calibration:
    name: str  # "depth", or "cam1", "cam2"…
    width: int
    height: int
    fps: float
    matrix: Array  # [3, 3]
    distortion: Array  # OpenCV's coefficients, flat
    rvec: Array | None = None  # [3], rooms only: world to camera, in metres, z up, floor at z = 0
    tvec: Array | None = None


@dataclass(frozen=True, eq=False)
class Rig:
    kind: Kind
    cameras: tuple[Calibration, ...]
    zone: Array | None = None  # [N, 2] corners on the floor that narrow where a room looks

    @property
    def fps(self) -> float:
        return self.cameras[0].fps
