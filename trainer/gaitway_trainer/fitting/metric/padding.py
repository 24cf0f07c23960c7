"""Making part of a body thicker, on the lattice of pixels or voxels that it was seen on."""

from typing import NamedTuple, Self

import numpy as np

from gaitway.frames import Array
from gaitway.kernel import kernel
from gaitway.vision.body import Body

REACH = 3  # cells: the most that a garment adds
NUDGE_M = 0.01


class Lattice(NamedTuple):
    points: Array
    cells: Array  # [N, 3] of each point, from 0. A surface's third is always 0.
    steps: Array  # [3, 3]: the metres from one cell to the next, along each axis
    away: Array  # from a depth camera, as a unit vector; zero for voxels
    spacing: float

    @classmethod
    def of(cls, body: Body) -> Self:
        points = body.points
        if body.project is None:
            places, steps, away = (points - points[0]) / body.spacing, body.spacing * np.eye(3), np.zeros(3)
        else:
            nudged = points.mean(0, dtype=float) + NUDGE_M * np.eye(4, 3)
            pixels = body.project(np.vstack([points, nudged])) / body.cutouts[0].step
            slopes = (pixels[-4:-1] - pixels[-1]).T / NUDGE_M
            places, steps = np.pad(pixels[:-4], ((0, 0), (0, 1))), np.vstack([np.linalg.pinv(slopes).T, np.zeros(3)])
            away = np.cross(*slopes) / np.linalg.norm(np.cross(*slopes))
        cells = np.rint(places).astype(np.int64)
        return cls(points, cells - cells.min(0), steps, away, body.spacing)

    def padded(self, covered: Array, thickness_m: float, dither: float, flat: bool = False) -> Array:
        """The points, with a ball of this radius around each that is `covered`. A `flat` one adds only to the outline.

        Cloth is thinner than a cell. With `dither` spread evenly from 0 to 1 over the frames, the mean comes out right.
        """
        away = self.away * (not flat)
        return pad(self.points, self.cells, self.steps, away, self.spacing, covered, thickness_m, dither)


@kernel
def pad(
    points: Array, cells: Array, steps: Array, away: Array, spacing: float, covered: Array, radius: float, dither: float
) -> Array:
    reach = min(int(radius / spacing + dither), REACH)
    deep = reach if steps[2].any() else 0
    shape = cells[:, 0].max() + 2 * reach + 1, cells[:, 1].max() + 2 * reach + 1, cells[:, 2].max() + 2 * deep + 1
    holder, out = np.full(shape, -1, np.int32), np.empty((shape[0] * shape[1] * shape[2], 3), np.float32)
    nearness, count = np.empty(len(out)), 0
    for growing in range(2):  # the body's own points first, so that they win every tie
        across, along = reach * growing, deep * growing
        for i in range(-across, across + 1):
            for j in range(-across, across + 1):
                for k in range(-along, along + 1):
                    gap = max(np.sqrt(i * i + j * j + k * k) - dither, 0) * spacing
                    if gap > radius:
                        continue
                    shift = i * steps[0] + j * steps[1] + k * steps[2] - growing * np.sqrt(radius**2 - gap**2) * away
                    for n in range(len(points)):
                        if growing and not covered[n]:
                            continue
                        cell = cells[n, 0] + reach + i, cells[n, 1] + reach + j, cells[n, 2] + deep + k
                        x, y, z = points[n, 0] + shift[0], points[n, 1] + shift[1], points[n, 2] + shift[2]
                        at, near = holder[cell], -(x * away[0] + y * away[1] + z * away[2])
                        if at < 0:
                            holder[cell], at, count = count, count, count + 1
                        elif near <= nearness[at]:
                            continue
                        nearness[at], out[at, 0], out[at, 1], out[at, 2] = near, x, y, z
    return out[:count].copy()
