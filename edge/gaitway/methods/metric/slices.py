"""One body, measured in level slices of its left and right halves, in metres and in the walker's own frame."""

from enum import IntEnum

import numpy as np

from gaitway.frames import Array
from gaitway.intrinsics import add_scaled
from gaitway.kernel import F, I, U, kernel

ROWS = 20  # from the floor to the top of the head
STRIP_M = 0.045
STRIPS = 4
ARM_M = 0.07  # the outermost part of a slice
HALF_WIDTH_M, STRIDE_M, LEAN_M = 0.5, 0.7, 0.45  # points past these are not the walker
LEAST_POINTS = 0.6
PULL = F(0.1)  # points' worth of the whole slice in each part


class Channel(IntEnum):
    """Forward is along the path, and out is away from the body's middle plane."""

    FORWARD = 0
    OUT = 1
    DEPTH = 2  # the spread forward
    WIDTH = 3  # the spread out
    ARM_FORWARD = 4
    ARM_OUT = 5
    STRIP_0 = 6  # how far forward the slice is in its middle, and at each `STRIP_M` out from there
    STRIP_1 = 7
    STRIP_2 = 8
    STRIP_3 = 9


CHANNELS = len(Channel)


@kernel
def measure(points: Array, x0: float, y0: float, cos: float, sin: float, stature: float, layer_m: float) -> Array:
    """[2 sides, ROWS, CHANNELS], with NaN for empty slices. Each point is shared between two rows.

    The arm is the outermost part of each layer of `layer_m`.
    """
    flat, count = points.reshape(-1), U(len(points))
    xs, ys, zs = np.empty(count, F), np.empty(count, F), np.empty(count, F)
    sides, layers, per_row = np.empty(count, np.uint8), np.empty(count, np.uint32), F(stature / ROWS / layer_m)
    for n in range(count):
        dx, dy = flat[U(3) * n] - F(x0), flat[U(3) * n + U(1)] - F(y0)
        xs[n], y = dx * F(cos) + dy * F(sin), dy * F(cos) - dx * F(sin)
        ys[n], sides[n] = abs(y), y < 0
        zs[n] = min(max(flat[U(3) * n + U(2)] * F(ROWS / stature), F(0)), F(ROWS))
        layers[n] = I(2) * I(zs[n] * per_row) + I(y < 0)
    outermost = np.zeros(2 * int(ROWS * per_row) + 4, F)
    for n in range(count):
        outermost[layers[n]] = max(outermost[layers[n]], ys[n] if ys[n] < F(HALF_WIDTH_M) else F(0))

    sums, strips = np.zeros((2, ROWS + 2, 8), F), np.zeros((2, ROWS + 2, STRIPS + 1, 4), F)
    for n in range(count):
        x, y, z = xs[n], ys[n], zs[n]
        if y >= F(HALF_WIDTH_M) or abs(x) > (F(STRIDE_M) if z < F(ROWS / 2) else F(LEAN_M)):
            continue
        arm = min(max((y - outermost[layers[n]] + F(ARM_M)) * F(25) + F(0.5), F(0)), F(1))
        across = min(y * F(1 / STRIP_M), F(STRIPS))
        strip, lower = I(across), I(z + F(0.5))
        outer, upper = across - F(strip), z + F(0.5) - F(lower)
        first, terms = sides[n] * (ROWS + 2) + lower, (F(1), x, y, x * x, y * y, arm, arm * x, arm * y)
        for at, share in (first, F(1) - upper), (first + 1, upper):
            add_scaled(sums, 8 * at, terms, share)
            add_scaled(strips, 4 * (at * (STRIPS + 1) + strip), (F(1), x, outer, outer * x), share)

    table = np.empty((2, ROWS, CHANNELS), np.float32)
    for side in range(2):
        for row in range(ROWS):
            total, slice_ = sums[side, row + 1], table[side, row]
            mass = total[0] if total[0] > LEAST_POINTS else F(np.nan)
            x, y = total[1] / mass, total[2] / mass
            slice_[0], slice_[1] = x, y
            slice_[2], slice_[3] = np.sqrt(abs(total[3] / mass - x * x)), np.sqrt(abs(total[4] / mass - y * y))
            # A part that holds no point takes the value of the whole slice.
            slice_[4], slice_[5] = (total[6] + PULL * x) / (total[5] + PULL), (total[7] + PULL * y) / (total[5] + PULL)
            weight = moment = F(0)  # of the points that lie partly in the next strip out
            for k in range(STRIPS):
                whole = strips[side, row + 1, k]
                slice_[6 + k] = (moment + whole[1] - whole[3] + PULL * x) / (weight + whole[0] - whole[2] + PULL)
                weight, moment = whole[2], whole[3]
    return table
