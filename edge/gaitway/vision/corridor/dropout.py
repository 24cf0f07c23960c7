"""Dark hair and cloth return no depth. A new hole in the scene is filled in as the surface that it stands for."""

import math

import cv2
import numpy as np

from gaitway.frames import Array
from gaitway.kernel import F, U, kernel
from gaitway.vision.corridor.background import Background
from gaitway.vision.corridor.locate import HIGHEST_M, LOWEST_M

MIN_WIDTH_M = 0.1  # a stereo camera's shadow beside a body is narrower than its baseline
MAX_WIDTH_M = 1.2
MAX_HOLE_FRACTION = 0.5  # more is a covered camera, or a stored walk, which holds only the walker's pixels
MIN_NEIGHBOUR_COUNT = 3
NEIGHBOUR_QUANTILE = 0.3  # mixed pixels trail behind the surface
NEIGHBOUR_RADIUS = 2  # pixels: past the mixed one


@kernel
def mark_holes(depth: Array, has_reading: Array) -> tuple[Array, int, int]:
    """Each 3×3 block that has lost its readings, cropped to its rows; the first of those rows; and how many blocks."""
    row_count, column_count = depth.shape
    is_core, block_count, top, bottom = np.empty(column_count, np.uint8), 0, row_count, 0
    holes = np.empty((0, 0), np.uint8)
    for sampled_row in range(1, row_count - 1, 3):  # every block crosses one of these, so most frames end here
        run_count, pixels, is_expected_in_row = np.uint16(0), depth[sampled_row], has_reading[sampled_row]
        for column in range(U(column_count - 2)):
            bits = pixels[column] | pixels[column + U(1)] | pixels[column + U(2)]
            run_count = np.uint16(run_count + ((np.uint16(bits) == 0) & is_expected_in_row[column + U(1)]))
        for row in range(max(sampled_row - 1, 1), min(sampled_row + 2, row_count - 1) if run_count else 0):
            core_count = np.uint16(0)
            for column in range(U(column_count - 2)):
                bits, is_expected = np.uint16(0), True
                for down in range(-1, 2):
                    for right in range(3):
                        bits = np.uint16(bits | depth[U(row + down), column + U(right)])
                        is_expected &= has_reading[U(row + down), column + U(right)]
                is_core[column] = (bits == 0) & is_expected
                core_count = np.uint16(core_count + is_core[column])
            if core_count:
                holes = holes if block_count else np.zeros(depth.shape, np.uint8)
                block_count, top, bottom = block_count + int(core_count), min(top, row - 1), row + 2
                for down in range(-1, 2):
                    for right in range(3):
                        for column in range(U(column_count - 2)):
                            holes[U(row + down), column + U(right)] |= is_core[column]
    return holes[top:bottom], top, block_count


@kernel
def get_horizontal_length(rays: Array, pixel: int) -> float:
    return math.sqrt(rays[0, pixel] ** 2 + rays[1, pixel] ** 2)


@kernel
def measure_hole_range(depth: Array, limit: Array, rays: Array, camera_height: float, pixels: Array) -> float:
    """The horizontal range of the hole at the flat indices `pixels`: that of the body around it.

    A wholly dark body stands where its lowest pixel meets the floor.
    """
    flat_depth, flat_limit, width = depth.reshape(-1), limit.reshape(-1), depth.shape[1]
    ranges_m, count, steepest_slope = np.empty(4 * len(pixels), F), 0, 1e-3
    for pixel in pixels:
        steepest_slope = max(steepest_slope, -rays[2, pixel] / get_horizontal_length(rays, pixel))
        for step in (-1, 1, -width, width):
            other = pixel + NEIGHBOUR_RADIUS * step
            if 0 <= other < depth.size and 0 < flat_depth[other] < flat_limit[other]:
                ranges_m[count] = get_horizontal_length(rays, other) * flat_depth[other] / 1000
                count += 1
    if count < MIN_NEIGHBOUR_COUNT:
        return camera_height / steepest_slope
    return float(np.sort(ranges_m[:count])[int(NEIGHBOUR_QUANTILE * count)])


@kernel
def fill_holes(
    depth: Array, limit: Array, scene: Array, rays: Array, camera_height: float, focal: float, labels: Array, top: int
) -> Array:
    """`labels` numbers the holes, from the image's row `top`."""
    filled, width, flat_labels = depth.flatten(), depth.shape[1], labels.reshape(-1)
    hole_pixels = np.flatnonzero(flat_labels)
    hole_labels = flat_labels[hole_pixels]
    for label in range(1, hole_labels.max() + 1):
        pixels = hole_pixels[hole_labels == label] + top * width
        range_m = measure_hole_range(depth, limit, rays, camera_height, pixels)
        depths_m, top_m, in_front_count = np.empty(len(pixels)), -np.inf, 0
        for index, pixel in enumerate(pixels):
            depths_m[index] = range_m / get_horizontal_length(rays, pixel)
            top_m = max(top_m, camera_height + rays[2, pixel] * depths_m[index])
            in_front_count += 1000 * depths_m[index] < scene.flat[pixel]
        row_count = pixels[-1] // width - pixels[0] // width + 1
        width_m = len(pixels) / row_count * depths_m.mean() / focal
        if MIN_WIDTH_M <= width_m <= MAX_WIDTH_M and LOWEST_M < top_m < HIGHEST_M and 2 * in_front_count > len(pixels):
            for index, pixel in enumerate(pixels):
                filled[pixel] = 1000 * depths_m[index] if 1000 * depths_m[index] < scene.flat[pixel] else 0
    return filled.reshape(depth.shape)


def fill_dropouts(depth: Array, background: Background, rays: Array, camera_height: float, focal: float) -> Array:
    """`depth` with each body-sized new hole as a vertical surface, or `depth` itself if it has no new hole."""
    holes, top, block_count = mark_holes(depth, background.has_reading)
    if not 0 < block_count < MAX_HOLE_FRACTION * background.reading_count:
        return depth
    labels = cv2.connectedComponents(holes)[1]
    return fill_holes(depth, background.limit, background.depth, rays, camera_height, focal, labels, top)
