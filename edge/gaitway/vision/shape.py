"""Whether a body is shaped like a person, from one frame."""

import math
from enum import Enum, auto

import numpy as np

from gaitway.frames import Array
from gaitway.kernel import U, kernel
from gaitway.vision.body import Body

MIN_PERSON_HEIGHT_M, MAX_PERSON_HEIGHT_M = 0.95, 2.3  # from a seated adult up
HEAD_HEIGHT_M = 0.12
MAX_HEAD_WIDTH_M = 0.42  # generous: carving and depth both blur
MAX_HEAD_VOLUME_M3 = 0.005
MAX_BODY_WIDTH_M, MIN_SHOULDER_HEIGHT_M = 1.1, 1.15
MIN_PANEL_HEIGHT_M = 1.0
MIN_PANEL_FILL = 0.85  # of its bounding rectangle
FLATNESS_M, FLATNESS_PER_M2 = 0.015, 0.0005  # depth noise grows with the square of the range
MAX_FILLED_FRACTION = 0.5


class Shape(Enum):
    PERSON = auto()  # it has a head
    PARTIAL = auto()  # too much is occluded to show one: it may be a close follower
    FIGURE = auto()  # a person if it moves: its head may return no depth, or it may be two in single file
    DROPOUT = auto()  # a person if it moves: it is mostly a hole in the depth, which sunlight on the floor also makes
    PANEL = auto()  # a door leaf, or the face of a cupboard
    OBJECT = auto()


def classify_shape(body: Body) -> Shape:
    if not MIN_PERSON_HEIGHT_M <= body.height <= MAX_PERSON_HEIGHT_M:
        return Shape.OBJECT
    if body.filled_fraction > MAX_FILLED_FRACTION:
        return Shape.DROPOUT
    top_count, top_variance_x, top_variance_y, _ = measure_spread(body.points, body.height - HEAD_HEIGHT_M)
    if body.people > 1:  # a group, or a cupboard
        return Shape.PERSON if top_count * body.spacing**3 <= body.people * MAX_HEAD_VOLUME_M3 else Shape.OBJECT
    width_m = math.inf
    if body.is_surface:
        width_m, span_m, fill = measure_silhouette(body.points, *body.position, body.spacing)
        if span_m >= MIN_PANEL_HEIGHT_M and (fill >= MIN_PANEL_FILL or is_flat(body)):
            return Shape.PANEL
    if top_count and math.sqrt(12 * max(top_variance_x, top_variance_y)) <= MAX_HEAD_WIDTH_M:
        return Shape.PERSON
    if body.hidden:
        return Shape.PARTIAL
    return Shape.FIGURE if width_m <= MAX_BODY_WIDTH_M and body.height >= MIN_SHOULDER_HEIGHT_M else Shape.OBJECT


def is_flat(body: Body) -> bool:
    """Whether it lies in one vertical plane, which still holds where a passer-by or the image's edge cuts it."""
    _, variance_x, variance_y, covariance = measure_spread(body.points, -math.inf)
    least_variance = (variance_x + variance_y) / 2 - math.hypot((variance_x - variance_y) / 2, covariance)
    return least_variance <= (FLATNESS_M + FLATNESS_PER_M2 * math.hypot(*body.position) ** 2) ** 2


@kernel
def measure_spread(points: Array, min_height_m: float) -> tuple[int, float, float, float]:
    """Of the points above `min_height_m`: their count, the variances of x and y, and their covariance."""
    count, sum_x, sum_y, sum_xx, sum_yy, sum_xy = 0, 0.0, 0.0, 0.0, 0.0, 0.0
    for index in range(U(len(points))):
        if points[index, 2] > min_height_m:
            x, y = np.float64(points[index, 0]), np.float64(points[index, 1])
            count, sum_x, sum_y = count + 1, sum_x + x, sum_y + y
            sum_xx, sum_yy, sum_xy = sum_xx + x * x, sum_yy + y * y, sum_xy + x * y
    total = max(count, 1)
    mean_x, mean_y = sum_x / total, sum_y / total
    return count, abs(sum_xx / total - mean_x**2), abs(sum_yy / total - mean_y**2), sum_xy / total - mean_x * mean_y


@kernel
def measure_silhouette(points: Array, x: float, y: float, spacing: float) -> tuple[float, float, float]:
    """Seen from the origin: the occupied width, the vertical span, and the filled fraction of the bounding box."""
    scale = 1 / (math.hypot(x, y) * spacing + 1e-9)
    columns = np.floor((points[:, 1] * x - points[:, 0] * y) * scale).astype(np.int32)
    rows = (points[:, 2] / (2 * spacing)).astype(np.int32)  # double, since rows of pixels are oblique
    left, bottom = columns.min(), rows.min()
    occupancy = np.zeros((rows.max() - bottom + 1, columns.max() - left + 1), np.uint8)
    is_column_occupied = np.zeros(occupancy.shape[1], np.uint8)
    for index in range(len(points)):
        occupancy[rows[index] - bottom, columns[index] - left] = is_column_occupied[columns[index] - left] = 1
    return is_column_occupied.sum() * spacing, len(occupancy) * 2 * spacing, occupancy.sum() / occupancy.size
