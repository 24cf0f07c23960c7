"""A room with colour cameras around it, and one lamp."""

import cmath
import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from gaitway.frames import Array
from gaitway.rig import Calibration, Rig
from gaitway.simulator.casting import Eye, aimed, pose_of, tilted
from gaitway.simulator.solids import COLOUR, COLUMNS, UP
from gaitway.simulator.stage import Stage, block, curve, noise

LAMP_AT = np.array([2.0, 1.2, 7.0])
TILE_M = 0.6


class Backdrop(NamedTuple):
    colours: Array  # of the empty room
    from_lamp: Array  # where each pixel is in the lamp's view


@dataclass(frozen=True, kw_only=True)
class Room(Stage):
    """Its middle is where the cameras look: the origin, unless they are `given`."""

    width: int = 400
    height: int = 300
    cameras: int = 4
    masks: bool = False  # silhouettes in place of colour
    radius_m: float = 5.0  # from the middle to each camera
    mount_m: float = 2.8
    view_deg: float = 72.0
    distortion: float = -0.12  # OpenCV's k1
    light: float = 1.0
    shadow: float = 0.25  # the share of light that a shadow takes
    noise: float = 2.0  # grey levels

    @cached_property
    def rig(self) -> Rig:
        return self.given or Rig("room", tuple(self._camera(n) for n in range(self.cameras)))

    def path(self, seed: int = 0, bend: float | None = None) -> Array:
        """In any direction. Unless `bend` is given, half of all paths are curved."""
        rng = np.random.default_rng([6, seed])
        middle, radius = self._extent
        start = cmath.rect(0.72 * radius, rng.uniform(0, 2 * math.pi))
        bend = float(rng.choice([0, 0, -1, 1]) * rng.uniform(0.7, 1.3)) if bend is None else bend
        aside = 1j * start / abs(start) * (bend / 2 + rng.normal(0, 0.2))
        return curve(start + aside, aside - start, bend) + middle[:2]

    def images(self, solids: Array, rng: np.random.Generator) -> tuple[Array, ...]:
        sights = [eye.see(solids) for eye in self._eyes]
        if self.masks:
            return tuple((sight.solid >= 0).view(np.uint8) * 255 for sight in sights)
        shadows = cv2.blur((self._lamp.see(solids).solid >= 0).astype(np.float32), (3, 3))
        lighting = (255 - 255 * self.shadow * shadows).astype(np.uint8)
        images = []
        for sight, backdrop in zip(sights, self._backdrops, strict=True):
            lit = cv2.remap(lighting, backdrop.from_lamp, np.empty(0), cv2.INTER_NEAREST, borderValue=255)
            image = cv2.multiply(backdrop.colours, cv2.cvtColor(lit, cv2.COLOR_GRAY2BGR), scale=1 / 255)
            hit = np.flatnonzero(sight.solid >= 0)
            shade = 0.6 + 0.4 * sight.facing.ravel()[hit, None]
            image.reshape(-1, 3)[hit] = solids[sight.solid.ravel()[hit], COLOUR] * shade
            images.append(cv2.addWeighted(image, self.light, noise(image.shape, rng), self.noise, 0, dtype=cv2.CV_8U))
        return tuple(images)

    def _camera(self, n: int) -> Calibration:
        spot = cmath.rect(self.radius_m, 2 * math.pi * (n + 0.5) / self.cameras + 0.12 * math.sin(2.4 * n))
        at = np.array([spot.real, spot.imag, self.mount_m + 0.1 * math.cos(2 * n)])
        return aimed(f"cam{n + 1}", (self.width, self.height), self.fps, self.view_deg, at, 0.7 * UP, self.distortion)

    @cached_property
    def _extent(self) -> tuple[Array, float]:
        """The spot below the point nearest to every optical axis, and how far from it the farthest camera is."""
        poses = [pose_of(camera) for camera in self.rig.cameras]
        spots = np.array([-shift @ rotation for rotation, shift in poses])
        across = np.concatenate([rotation[:2] for rotation, _ in poses])
        middle = np.linalg.lstsq(across, -np.concatenate([shift[:2] for _, shift in poses]))[0] * (1 - UP)
        return middle.round(3), float(np.linalg.norm((spots - middle)[:, :2], axis=1).max().round(3))

    @cached_property
    def _furniture(self) -> Array:
        middle, radius = self._extent
        near, far, top = radius + 0.3, radius + 1.3, 10.0
        parts = [block((-far, -far, -1), (far, far, 0), (150, 158, 162))]
        for side in (near, -far):
            parts.append(block((side, -far, -1), (side + 1, far, top), (196, 204, 206)))
            parts.append(block((-far, side, -1), (far, side + 1, top), (200, 198, 190)))
        return self._scenery([part._replace(start=part.start + middle, end=part.end + middle) for part in parts])

    @cached_property
    def _eyes(self) -> list[Eye]:
        first, *others = self.rig.cameras
        return [Eye(camera, self._furniture) for camera in (tilted(first, self.knocked_deg), *others)]

    @cached_property
    def _lamp(self) -> Eye:
        middle = self._extent[0]
        return Eye(aimed("lamp", (192, 192), 1, 80, middle + LAMP_AT, middle), np.empty((0, COLUMNS)))

    @cached_property
    def _backdrops(self) -> list[Backdrop]:
        backdrops = []
        for eye in self._eyes:
            points = eye.points()
            tiles = np.floor((points + 0.01) / TILE_M) @ np.array([12.9, 78.2, 37.7])
            shade = (0.85 + 0.15 * eye.scenery.facing) * (1 + 0.1 * np.sin(tiles**2))
            colours = self._furniture[eye.scenery.solid, COLOUR] * shade[..., None]
            seen = (points @ self._lamp.rotation.T + self._lamp.shift) @ self._lamp.matrix.T
            from_lamp = np.where(points[..., 2:] < 0.01, seen[..., :2] / seen[..., 2:], -1)
            backdrops.append(Backdrop(colours.astype(np.uint8), from_lamp.round().astype(np.int16)))
        return backdrops
