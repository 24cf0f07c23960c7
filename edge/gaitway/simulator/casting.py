"""Ray casting: what each pixel of a camera sees first."""

import math
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from gaitway.frames import Array
from gaitway.kernel import kernel
from gaitway.rig import Calibration
from gaitway.simulator.solids import IS_BOX, LENGTH, TAPER, UP, placed, turn

NEAREST_M = 0.05
NOTHING_M = 1e3


class Sight(NamedTuple):
    depth: Array  # metres along the optical axis
    solid: Array  # the row that was hit, or -1 where the scenery shows
    facing: Array  # the cosine between the ray and the surface's normal


class Eye:
    """A camera with a pose, and the scenery that it always sees."""

    def __init__(self, camera: Calibration, scenery: Array) -> None:
        self.rotation, self.shift = pose_of(camera)
        self.matrix = camera.matrix
        shape = camera.height, camera.width
        pixels = np.indices(shape, np.float32)[::-1].reshape(2, -1).T[:, None]
        self.rays = cv2.undistortPoints(pixels, camera.matrix, camera.distortion).reshape(*shape, 2)
        x, y = self.rays[..., 0], self.rays[..., 1]
        self._limits = [np.sort(each) for each in (x.max(axis=0), x.min(axis=0), y.max(axis=1), y.min(axis=1))]
        self.empty = Sight(np.full(shape, NOTHING_M, np.float32), np.full(shape, -1, np.int16), np.ones(shape, "f4"))
        self.scenery = self.see(scenery)
        self.empty = self.scenery._replace(solid=self.empty.solid)

    def see(self, solids: Array) -> Sight:
        sight = Sight(*(image.copy() for image in self.empty))
        if len(solids):
            solids = placed(solids, self.rotation, self.shift)
            cast(solids, self._bounds(solids), self.rays, *sight)
        return sight

    def points(self) -> Array:
        """Where in the world each pixel's scenery is."""
        depth = self.scenery.depth[..., None]
        return np.asarray((np.dstack([self.rays * depth, depth]) - self.shift) @ self.rotation)

    def _bounds(self, solids: Array) -> Array:
        """The left, right, top and bottom of the pixels that each solid could cover."""
        start, axes = solids[:, :3], solids[:, 3:LENGTH].reshape(-1, 3, 3)
        end = start + axes[:, 2] * solids[:, LENGTH, None]
        reach = np.where(solids[:, IS_BOX, None], np.abs(axes).sum(axis=1), np.sqrt((axes**2).sum(axis=1)))
        tip = reach * solids[:, TAPER, None]
        low, high = np.minimum(start - reach, end - tip), np.maximum(start + reach, end + tip)
        near, far = np.maximum(low[:, 2:], NEAREST_M), np.maximum(high[:, 2:], NEAREST_M)
        least, most = np.minimum(low / near, low / far), np.maximum(high / near, high / far)
        edges = least[:, 0], most[:, 0], least[:, 1], most[:, 1]
        bounds = np.array([limit.searchsorted(edge) for limit, edge in zip(self._limits, edges, strict=True)])
        return np.asarray(bounds * (high[:, 2] > NEAREST_M))


def aimed(
    name: str, size: tuple[int, int], fps: float, view_deg: float, at: Array, towards: Array, k1: float = 0.0
) -> Calibration:
    """An upright camera with a horizontal field of `view_deg`."""
    focal = size[0] / 2 / math.tan(math.radians(view_deg) / 2)
    matrix = np.array([[focal, 0, (size[0] - 1) / 2], [0, focal, (size[1] - 1) / 2], [0, 0, 1]])
    ahead = (towards - at) / np.linalg.norm(towards - at)
    right = np.cross(ahead, UP) / np.linalg.norm(ahead[:2])
    rotation = np.array([right, np.cross(ahead, right), ahead])
    lens = np.array([k1, k1 * k1, 0, 0, 0])  # the second term keeps the polynomial from folding back
    return Calibration(name, *size, fps, matrix, lens, cv2.Rodrigues(rotation)[0].ravel(), -rotation @ at)


def pose_of(camera: Calibration) -> tuple[Array, Array]:
    assert camera.rvec is not None and camera.tvec is not None
    return cv2.Rodrigues(camera.rvec)[0], camera.tvec


def tilted(camera: Calibration, degrees: float) -> Calibration:
    """The same camera in the same place, looking further down."""
    (rotation, shift), tilt = pose_of(camera), turn(0, math.radians(degrees))
    return replace(camera, rvec=cv2.Rodrigues(tilt @ rotation)[0].ravel(), tvec=tilt @ shift)


@kernel
def cast(solids: Array, bounds: Array, rays: Array, depth: Array, solid: Array, facing: Array) -> None:
    """Each ray is taken into each solid's own units, where the solid is round."""
    for n in range(len(solids)):
        s = solids[n]
        uu, vv = 1 / (s[3] ** 2 + s[4] ** 2 + s[5] ** 2), 1 / (s[6] ** 2 + s[7] ** 2 + s[8] ** 2)
        ww = 1 / (s[9] ** 2 + s[10] ** 2 + s[11] ** 2)
        ox, oy = -uu * (s[0] * s[3] + s[1] * s[4] + s[2] * s[5]), -vv * (s[0] * s[6] + s[1] * s[7] + s[2] * s[8])
        oz = -ww * (s[0] * s[9] + s[1] * s[10] + s[2] * s[11])
        length, taper, is_box = s[LENGTH], s[TAPER], s[IS_BOX] > 0
        slope = (taper - 1) / length
        for row in range(bounds[2, n], bounds[3, n]):
            for column in range(bounds[0, n], bounds[1, n]):
                x, y = rays[row, column, 0], rays[row, column, 1]
                dx, dy = uu * (x * s[3] + y * s[4] + s[5]), vv * (x * s[6] + y * s[7] + s[8])
                dz = ww * (x * s[9] + y * s[10] + s[11])
                t, nx, ny, nz = NOTHING_M, 0.0, 0.0, 0.0
                if is_box:
                    hx, hy, hz = 1 / (abs(dx) + 1e-12), 1 / (abs(dy) + 1e-12), 1 / (abs(dz) + 1e-12)
                    mx, my, mz = -ox * math.copysign(hx, dx), -oy * math.copysign(hy, dy), -oz * math.copysign(hz, dz)
                    tx, ty, tz = mx - hx, my - hy, mz - hz
                    if max(tx, ty, tz) < min(mx + hx, my + hy, mz + hz):
                        t = max(tx, ty, tz)
                        nx, ny, nz = 1.0 * (tx >= max(ty, tz)), 1.0 * (ty >= max(tx, tz)), 1.0 * (tz >= max(tx, ty))
                else:
                    a, b, c = dx * dx + dy * dy, ox * dx + oy * dy, ox * ox + oy * oy
                    if b * b < a * (c - max(taper, 1.0) ** 2):
                        continue
                    for end in range(2):
                        z, radius = oz - end * length, 1 + end * (taper - 1)
                        gap = (b + z * dz) ** 2 - (a + dz * dz) * (c + z * z - radius * radius)
                        hit = (-b - z * dz - math.sqrt(gap)) / (a + dz * dz) if gap > 0 else NOTHING_M
                        if hit < t:
                            t, nx, ny, nz = hit, ox + hit * dx, oy + hit * dy, z + hit * dz
                    radius, growth = 1 + slope * oz, slope * dz
                    a, b, c = a - growth * growth, b - radius * growth, c - radius * radius
                    if b * b > a * c and a != 0:
                        hit = (-b - math.sqrt(b * b - a * c)) / a
                        if hit < t and 0 <= oz + hit * dz <= length:
                            t, nx, ny, nz = hit, ox + hit * dx, oy + hit * dy, -slope * (radius + hit * growth)
                if NEAREST_M < t < depth[row, column]:
                    depth[row, column], solid[row, column] = t, n
                    norms = (nx * nx * uu + ny * ny * vv + nz * nz * ww) * (x * x + y * y + 1)
                    facing[row, column] = abs(nx * dx + ny * dy + nz * dz) / math.sqrt(norms)
