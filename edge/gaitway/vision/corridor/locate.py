"""Where people stand: the peaks of the foreground, seen from above."""

import numpy as np

from gaitway.frames import Array
from gaitway.kernel import F, I, U, kernel
from gaitway.vision.corridor.support import marked, support

CELL_M = 0.1
CELLS = 120  # along each side of the ground that is watched
LOWEST_M, HIGHEST_M = 0.2, 2.5
TRUNK_M = 0.85  # what is higher than this places a person better than their legs do
BODY_RADIUS_M = 0.48
LIMB_REACH_M = 0.85
LEAST_AREA_M2 = 0.012  # the top of a head
LEAST_NEIGHBOUR_M2 = 0.06  # of trunk, to be a second person within a limb's reach
LEAST_PIXELS = 6
MOST_PEOPLE = 16
SUPPORT_TOLERANCE_MM, SUPPORT_TOLERANCE_FRACTION = 30, 0.025
FAR = 1 << 20  # pixels: outside any image


@kernel
def sure_foreground(depth: Array, limit: Array, rays: Array, camera_height: float, focal: float) -> Array:
    """[6, N]: x, y, z, area, pixel row and pixel column."""
    first, end, columns = len(depth), 0, depth.shape[1]
    for v in range(len(depth)):
        nearer = np.uint16(0)
        for u in range(U(columns)):  # without a branch, so that empty rows cost next to nothing
            nearer = np.uint16(nearer + ((depth[v, u] > 0) & (depth[v, u] < limit[v, u])))
        if nearer:
            first, end = min(first, max(v - 1, 0)), v + 2
    if not end:
        return np.empty((6, 0), F)
    pixels, limits = depth[first:end].reshape(-1), limit[first:end].reshape(-1)
    sure = support(depth[first:end], SUPPORT_TOLERANCE_MM, SUPPORT_TOLERANCE_FRACTION).reshape(-1)
    for n in range(U(len(sure))):
        sure[n] = (sure[n] >= 5) & (pixels[n] > 0) & (pixels[n] < limits[n])
    found, lines, count = marked(sure), rays[:, first * columns :], U(0)
    seeds = np.empty((6, len(found)), F)
    for n in found:
        range_m, row = F(pixels[n]) * F(0.001), np.uint32((F(n) + F(0.5)) / F(columns))
        z = F(camera_height) + lines[2, n] * range_m
        seeds[0, count], seeds[1, count], seeds[2, count] = lines[0, n] * range_m, lines[1, n] * range_m, z
        seeds[3, count], seeds[4, count], seeds[5, count] = (range_m / F(focal)) ** 2, first + row, n - row * columns
        count += U((z > LOWEST_M) & (z < HIGHEST_M))
    return seeds[:, :count].copy()


@kernel
def densest(seeds: Array, free: Array) -> tuple[float, float]:
    """The middle of the half-metre square that holds the most of the free seeds."""
    cells, weights = np.empty((2, len(free)), np.int32), np.empty(len(free), F)
    low_i, low_j, high_i, high_j = I(CELLS), I(CELLS), I(0), I(0)
    for n in range(U(len(free))):
        i = I(min(max(int(I(seeds[0, n] / F(CELL_M))) + 10, 0), CELLS - 1))
        j = I(min(max(int(I(seeds[1, n] / F(CELL_M) + F(CELLS / 2))), 0), CELLS - 1))
        cells[0, n], cells[1, n] = i, j
        weights[n] = seeds[3, n] * (F(4) if seeds[2, n] > F(TRUNK_M) else F(1)) * F(free[n])
        low_i, low_j, high_i, high_j = min(low_i, i), min(low_j, j), max(high_i, i), max(high_j, j)
    grid = np.zeros((high_i - low_i + 5, high_j - low_j + 5), F)
    for n in range(U(len(free))):
        if free[n]:
            grid[U(cells[0, n] - low_i + 2), U(cells[1, n] - low_j + 2)] += weights[n]
    most, x, y = 0.0, 0.0, 0.0
    for row in range(U(len(grid) - 4)):
        for column in range(U(grid.shape[1] - 4)):
            if grid[row + U(2), column + U(2)]:
                total, along, across = 0.0, 0.0, 0.0
                for down in range(5):
                    for right in range(5):
                        weight = grid[row + U(down), column + U(right)]
                        total, along, across = total + weight, along + weight * down, across + weight * right
                if total > most:
                    most, x, y = total, row + along / total, column + across / total
    return (low_i + x - 11.5) * CELL_M, (low_j + y - 1.5 - CELLS / 2) * CELL_M


@kernel
def locate(seeds: Array) -> Array:
    """Rows of x, y, and the top, bottom, left and right pixel of each thing that may be a person."""
    places = np.empty((MOST_PEOPLE, 6), F)
    free = np.ones(seeds.shape[1], np.uint8)
    count, remaining = 0, len(free)
    for _ in range(3 * MOST_PEOPLE):
        if remaining < LEAST_PIXELS or count == MOST_PEOPLE:
            break
        x, y = densest(seeds, free)
        area, trunk, pixels = F(0), F(0), I(0)
        top, bottom, left, right = I(FAR), I(0), I(FAR), I(0)
        for n in range(U(len(free))):
            distance = (seeds[0, n] - F(x)) ** 2 + (seeds[1, n] - F(y)) ** 2
            row, column, beyond = I(seeds[4, n]), I(seeds[5, n]), I(FAR * (distance >= F(LIMB_REACH_M**2)))
            top, bottom = min(top, I(row + beyond)), max(bottom, I(row - beyond))
            left, right = min(left, I(column + beyond)), max(right, I(column - beyond))
            taken = np.uint8(free[n] & (distance < F(BODY_RADIUS_M**2)))
            free[n] -= taken
            pixels, area = I(pixels + taken), area + seeds[3, n] * F(taken)
            trunk += seeds[3, n] * F(taken) * F(seeds[2, n] > F(TRUNK_M))
        remaining -= int(pixels)
        if area < LEAST_AREA_M2:
            break
        within_reach = False
        for n in range(count):
            within_reach |= (places[n, 0] - x) ** 2 + (places[n, 1] - y) ** 2 < LIMB_REACH_M**2
        if pixels >= LEAST_PIXELS and (trunk >= LEAST_NEIGHBOUR_M2 or not within_reach):
            place = places[count]
            place[0], place[1], place[2], place[3], place[4], place[5] = x, y, top, bottom, left, right
            count += 1
    return places[:count]
