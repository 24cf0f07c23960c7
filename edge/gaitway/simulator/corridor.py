"""A corridor with a depth camera above its door."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist

import numpy as np

from gaitway.frames import Array
from gaitway.rig import Calibration, Rig
from gaitway.simulator.casting import Eye, aimed, tilted
from gaitway.simulator.stage import Stage, block, curve, noise

GRAZING = 0.12  # a surface that faces the camera less than this returns too little light


@dataclass(frozen=True, kw_only=True)
class Corridor(Stage):
    """The door is at the origin. People come in through the far wall at x = `length_m`, and walk along y = 0."""

    width: int = 160
    height: int = 120
    mount_m: float = 2.25
    offset_m: float = 0.0  # of the camera, to the left of the lane; it still looks at the lane
    pitch_deg: float | None = None  # down; by default at the hips of someone 3 m away
    view_deg: float = 70.0
    length_m: float = 7.0
    breadth_m: float = 2.6
    noise_m: float = 0.01  # at 3 m; it grows with the distance
    holes: float = 0.004  # the share of pixels with no reading, besides those at grazing angles

    @cached_property
    def rig(self) -> Rig:
        return Rig("corridor", (replace(self._camera, rvec=None, tvec=None),))

    def path(self, seed: int = 0, bend: float | None = None) -> Array:
        start, end, drawn = np.random.default_rng([6, seed]).normal(0, (0.16, 0.08, 0.04))
        return curve(complex(self.length_m + 0.4, start), complex(-0.3, end), drawn if bend is None else bend)

    def images(self, solids: Array, rng: np.random.Generator) -> tuple[Array, ...]:
        depth, _, facing = self._eye.see(solids)
        reading = depth + (0.5 + depth * depth / 18) * self.noise_m * noise(depth.shape, rng)
        seen = (facing > GRAZING) & (depth < 20)
        if self.holes:
            seen &= noise(depth.shape, rng) > NormalDist().inv_cdf(self.holes)
        return ((np.maximum(reading * 1000 + 0.5, 0) * seen).astype(np.uint16),)

    @cached_property
    def _camera(self) -> Calibration:
        pitch = math.atan2(self.mount_m - 0.95, 3) if self.pitch_deg is None else math.radians(self.pitch_deg)
        drop = math.hypot(3, self.offset_m) * math.tan(pitch)
        at, towards = np.array([0, self.offset_m, self.mount_m]), np.array([3, 0, self.mount_m - drop])
        camera = aimed("depth", (self.width, self.height), self.fps, self.view_deg, at, towards)
        return replace(self.given.cameras[0], rvec=camera.rvec, tvec=camera.tvec) if self.given else camera

    @cached_property
    def _eye(self) -> Eye:
        far, side, top = self.length_m, max(self.breadth_m / 2, abs(self.offset_m) + 0.1), self.mount_m + 2
        floor, end = block((-2, -side, -1), (far, side, 0)), block((far, -side, -1), (far + 1, side, top))
        walls = [block((-2, y, -1), (far + 1, y + 1, top)) for y in (side, -side - 1)]
        return Eye(tilted(self._camera, self.knocked_deg), self._scenery([floor, end, *walls]))
