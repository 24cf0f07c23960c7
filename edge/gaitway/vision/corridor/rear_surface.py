"""Foreground behind a walker's upper body, which is all that a close follower shows."""

import numpy as np

from gaitway.frames import Array
from gaitway.kernel import F, I, U, kernel
from gaitway.vision.body import REAR_BIN_COUNT, REAR_BIN_M
from gaitway.vision.corridor.locate import SUPPORT_TOLERANCE_FRACTION, SUPPORT_TOLERANCE_MM
from gaitway.vision.shape import measure_spread

LANE_HALF_WIDTH_M = 0.45
# Fractions of the body's height. A carried box is below the first, and legs that swing back are below the last.
FRONT_LEVEL, SHOULDER_LEVEL, HIP_LEVEL = 0.76, 0.72, 0.42
FRONT_QUANTILE = 0.15
MAX_SHOULDER_DEPTH_M, MAX_ARM_SWING_M = 0.4, 0.55  # of one person, behind the front of the head and shoulders
MAX_SOLID_OFFSET_M = 0.95  # a solid surface that is farther back is a body of its own


@kernel
def find_front_range(points: Array, x: float, y: float, height_m: float) -> float:
    """The horizontal range to the front of the head and shoulders, of the body at (`x`, `y`)."""
    range_m, counts = np.hypot(x, y), np.zeros(200, I)  # centimetres, centred on `range_m`
    for index in range(U(len(points))):
        if points[index, 2] > FRONT_LEVEL * height_m:
            offset_m = (points[index, 0] * x + points[index, 1] * y) / range_m - range_m
            counts[min(max(int(100 * offset_m + 100), 0), len(counts) - 1)] += 1
    remaining_count = FRONT_QUANTILE * counts.sum()
    for index in range(len(counts)):
        remaining_count -= counts[index]
        if remaining_count < 0:
            return float(range_m + (index - 99.5) / 100)
    return float(range_m)


@kernel
def measure_shoulder_spread(points: Array, x: float, y: float, height_m: float) -> float:
    """The standard deviation of the head and shoulders across the line of sight."""
    _, variance_x, variance_y, covariance = measure_spread(points, FRONT_LEVEL * height_m)
    return float(np.sqrt(abs(variance_x * y * y - 2 * covariance * x * y + variance_y * x * x) / (x * x + y * y)))


@kernel
def count_support(depth: Array, row: int, column: int) -> int:
    """`support` for one pixel: few pixels lie behind a walker."""
    depth_mm, count = I(depth[row, column]), -1
    tolerance_mm = SUPPORT_TOLERANCE_MM + SUPPORT_TOLERANCE_FRACTION * depth_mm
    for neighbour_row in range(row - 1, row + 2):
        for neighbour_column in range(column - 1, column + 2):
            count += bool(abs(I(depth[U(neighbour_row), U(neighbour_column)]) - depth_mm) <= tolerance_mm)
    return count


@kernel
def measure_rear_surface(
    depth: Array, limit: Array, rays: Array, camera_height: float, focal: float, box: tuple[int, int, int, int],
    points: Array, x: float, y: float, height_m: float,
) -> tuple[Array, float, float]:  # fmt: skip
    """The fields of `RearSurface`, for the body with these `points`, from the pixels of `box`."""
    front_m, range_m = F(find_front_range(points, x, y, height_m)), np.hypot(x, y)
    cos, sin = F(x / range_m), F(y / range_m)
    counts, area_m2 = np.zeros(REAR_BIN_COUNT, F), 0.0
    top, bottom, left, right = box
    for row in range(max(top, 1), min(bottom, depth.shape[0] - 1)):
        for column in range(max(left, 1), min(right, depth.shape[1] - 1)):
            depth_mm = depth[U(row), U(column)]
            if not 0 < depth_mm < limit[U(row), U(column)]:
                continue
            pixel, depth_m = U(row * depth.shape[1] + column), F(depth_mm) * F(0.001)
            offset_m = (rays[0, pixel] * cos + rays[1, pixel] * sin) * depth_m - front_m
            if not 3 * REAR_BIN_M <= offset_m < (REAR_BIN_COUNT - 1) * REAR_BIN_M:
                continue
            level = (camera_height + rays[2, pixel] * depth_m) / height_m
            if level < HIP_LEVEL or abs(rays[1, pixel] * cos - rays[0, pixel] * sin) * depth_m > LANE_HALF_WIDTH_M:
                continue
            support = count_support(depth, row, column)
            # A short follower shows where the ray passes the walker's shoulders, and not at the same height.
            passing_height_m = camera_height + rays[2, pixel] * depth_m * front_m / (front_m + offset_m)
            is_upper = passing_height_m > SHOULDER_LEVEL * height_m
            counts[int(offset_m / REAR_BIN_M)] += is_upper * min(support, 2) / 2  # one neighbour may be chance
            is_solid = level > SHOULDER_LEVEL and support >= 3 and offset_m > MAX_SHOULDER_DEPTH_M
            is_solid |= support >= 4 and offset_m > MAX_ARM_SWING_M
            if is_solid and offset_m < MAX_SOLID_OFFSET_M:
                area_m2 += (depth_mm / 1000 / focal) ** 2
    return counts, area_m2, measure_shoulder_spread(points, x, y, height_m)
