"""One camera's geometry, in the pixels that the room works on."""

import cv2
import numpy as np

from gaitway.errors import BadInput
from gaitway.frames import Array
from gaitway.rig import Calibration

TILE = 8  # working pixels between the samples that are looked at in every frame
MIDDLES = np.s_[TILE // 2 :: TILE, TILE // 2 :: TILE]
FINEST_PIXEL_M = 0.009  # finer images are thinned out: a voxel is still several pixels wide
NEAREST_M = 0.4
WIDEST_TANGENT = 4.0  # 76° from the axis


class View:
    def __init__(self, camera: Calibration) -> None:
        self.camera, self.name = camera, camera.name
        if camera.rvec is None or camera.tvec is None:
            raise self.misfit(
                "it has no pose (`rvec` and `tvec`); calibrate with a recording of the board on the floor"
            )
        self.rotation, self.shift = cv2.Rodrigues(camera.rvec)[0], camera.tvec
        self.position = -self.rotation.T @ self.shift
        self.step = 1  # image pixels from one working pixel to the next
        self._terms = np.pad(camera.distortion, (0, 14 - len(camera.distortion))).tolist()
        # Past the radius where the polynomial turns back, it would bring far points into the image.
        radii = np.linspace(0, WIDEST_TANGENT, 801)
        rising = np.diff(radii * self._stretch(radii**2)) > 0
        self._widest = float(radii[-1] if rising.all() else radii[max(int(rising.argmin()), 1)])

    def misfit(self, cause: str) -> BadInput:
        return BadInput(f"calibration/{self.name}", cause)

    def thin_out(self, distance: float) -> None:
        """Choose the working pixels for people who are typically this far away."""
        self.step = max(1, int(FINEST_PIXEL_M * self.camera.matrix[0, 0] / distance + 0.5))

    @property
    def shape(self) -> tuple[int, int]:
        return self.camera.height // self.step, self.camera.width // self.step

    def working(self, image: Array) -> Array:
        (rows, columns), step = self.shape, self.step
        if step == 1:
            return image
        return cv2.resize(image[: rows * step, : columns * step], (columns, rows), interpolation=cv2.INTER_NEAREST)

    def project(self, points: Array) -> tuple[Array, Array, Array]:
        """Working pixels [..., 2], how many of them span a metre there, and whether the point is in view."""
        x, y, depth = np.moveaxis(
            points @ self.rotation.T.astype(points.dtype) + self.shift.astype(points.dtype), -1, 0
        )
        ahead, depth = depth > NEAREST_M, np.maximum(depth, NEAREST_M / 4)
        x, y = x / depth, y / depth
        r2 = x * x + y * y
        ahead &= r2 < self._widest**2
        r2 = np.minimum(r2, self._widest**2)
        _, _, p1, p2, _, _, _, _, s1, s2, s3, s4, tilt_x, tilt_y = self._terms
        stretch = self._stretch(r2)
        x, y = (
            x * stretch + 2 * p1 * x * y + p2 * (r2 + 2 * x * x) + r2 * (s1 + s2 * r2),
            y * stretch + 2 * p2 * x * y + p1 * (r2 + 2 * y * y) + r2 * (s3 + s4 * r2),
        )
        if tilt_x or tilt_y:
            cx, sx, cy, sy = np.cos(tilt_x), np.sin(tilt_x), np.cos(tilt_y), np.sin(tilt_y)
            divisor = sy * x - cy * sx * y + cy * cx
            x, y = cx * x / divisor, (cy * y - sy * sx * x) / divisor
        (fx, _, u0), (_, fy, v0), _ = (self.camera.matrix / self.step).tolist()
        u, v = fx * x + u0, fy * y + v0
        rows, columns = self.shape
        inside = ahead & (u >= 0) & (u <= columns - 1) & (v >= 0) & (v <= rows - 1)
        return np.stack([u, v], -1), (fx + fy) / 2 * stretch / depth, inside

    def floor_behind(self, every: int) -> Array:
        """[rows, columns, 2]: where the ray through each block of pixels meets the floor, or NaN."""
        rows, columns = (-(-size // TILE) for size in self.shape)
        middles = (np.mgrid[:rows, :columns][::-1].transpose(1, 2, 0) * TILE + (TILE - 1) / 2) * self.step
        flat = cv2.undistortPoints(middles.reshape(-1, 1, 2), self.camera.matrix, self.camera.distortion)
        rays = np.dstack([flat.reshape(rows, columns, 2), np.ones((rows, columns))]) @ self.rotation
        rays = np.asarray(cv2.resize(rays.astype(np.float32), None, fx=TILE / every, fy=TILE / every), np.float32)
        fall = np.where(rays[..., 2:] < -1e-3, -rays[..., 2:], np.nan)
        return np.asarray(self.position[:2] + rays[..., :2] * self.position[2] / fall, np.float32)

    def _stretch(self, r2: Array) -> Array:
        k1, k2, _, _, k3, k4, k5, k6 = self._terms[:8]
        return np.asarray((1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6))))
