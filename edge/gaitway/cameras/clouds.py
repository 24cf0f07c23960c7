"""The lens of a camera that gives a point for each pixel, in a lens model of its own or none."""

import numpy as np

from gaitway.cameras.source import Lens
from gaitway.frames import Array

LEAST_SHARE = 0.1  # of the pixels
WIDEST = 1.5  # tangent of the angle off the axis; beyond it a fisheye's corners would spoil the fit
MOST_ERROR = 0.005  # of the focal length: 2 cm at 4 m


def lens_of(points: Array) -> Lens | None:
    """From [rows, columns, 3] with x right, y down, and z ahead or 0. None if they do not lie on one lens's rays."""
    rows, columns = np.nonzero(
        (points[..., 2] > 0) & (np.hypot(points[..., 0], points[..., 1]) < WIDEST * points[..., 2])
    )
    if len(rows) < LEAST_SHARE * points[..., 2].size:
        return None
    rows, columns = rows[:: len(rows) // 5000 + 1], columns[:: len(rows) // 5000 + 1]
    x, y = (points[rows, columns, :2] / points[rows, columns, 2:]).T.astype(float)
    r2, one, zero = x * x + y * y, np.ones_like(x), np.zeros_like(x)
    # OpenCV's model is linear in the focal lengths, the centre, and each coefficient times the focal length.
    across = [x, zero, one, zero, x * r2, x * r2**2, 2 * x * y, r2 + 2 * x * x, x * r2**3]
    down = [zero, y, zero, one, y * r2, y * r2**2, r2 + 2 * y * y, 2 * x * y, y * r2**3]
    terms, pixels = np.hstack([across, down]).T, np.concatenate([columns, rows])
    solution = np.linalg.lstsq(terms, pixels)[0]
    fx, fy, cx, cy, *scaled = solution.tolist()
    if np.sqrt(np.mean((terms @ solution - pixels) ** 2)) >= MOST_ERROR * min(fx, fy):
        return None
    return Lens(fx, fy, cx, cy, tuple(2 * each / (fx + fy) for each in scaled))
