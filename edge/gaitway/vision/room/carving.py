"""Shape from silhouette: find people in the tiles, then carve voxels only around them."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from gaitway.frames import Array
from gaitway.kernel import F, I, U, kernel
from gaitway.vision.room.silhouettes import Sheet
from gaitway.vision.room.space import Space
from gaitway.vision.room.view import TILE

TRUNK_M = 0.45, 1.5  # the heights at which people are looked for
LEAST_TRUNK_M = 0.35
LIMBS_M = 0.6  # how far they reach from where a trunk was found
MOST_LITRES = 4000  # any more is no crowd, but a change of light
WIDEST_SPAN = 3.5 * TILE  # of a cell, if its centre is to lie on a busy tile whenever it holds a limb
Index = int | np.int64


class Hull(NamedTuple):
    voxels: Array  # [N, 3] int16, counted from the space's origin
    cut: Array  # [N] whether each lies at the edge of the space


def find_trunks(space: Space, changed: Array) -> Array:
    """The columns of cells in which something stands that every camera sees as changed."""
    columns = np.zeros(space.shape[:2], np.uint8)
    low, high = map(space.layer, TRUNK_M)
    least = round(LEAST_TRUNK_M / space.cell)
    mark_trunks(space.usable, space.spans, space.tiles, changed.reshape(len(changed), -1), low, high, least, columns)
    return columns


@kernel
def mark_trunks(
    usable: Array, spans: Array, tiles: Array, changed: Array, low: int, high: int, least: int, columns: Array
) -> None:
    for i in range(usable.shape[0]):
        for j in range(i % 2, usable.shape[1], 2):  # no trunk fits between the black squares of this chessboard
            run, k = 0, low + least - 1
            while low <= k <= high and run < least:  # from the top of a run down, so that one miss skips it all
                filled = usable[i, j, k - run]
                for c in range(len(changed)):
                    if not filled or (spans[i, j, k - run, c] and not changed[c, tiles[i, j, k - run, c]]):
                        filled = False
                        break
                run, k = (run + 1, k) if filled else (0, k - run + least)
            columns[i, j] = run == least


class Search(NamedTuple):
    """Where people may be."""

    cells: Array  # [N, 3]
    windows: Array  # [cameras, 5], as in a sheet
    bands: Array  # [cameras, rows of tiles, 2]: the first pixel of each row that they may cover, and the end


def search_around(space: Space, trunks: Array, busy: Array) -> Search:
    """The cells within a limb's reach of these trunks that lie on `busy` tiles in every camera."""
    columns = cv2.dilate(trunks, disc(round(LIMBS_M / space.cell)))
    cells = np.empty((np.count_nonzero(columns) * space.shape[2], 3), np.int16)
    count = list_cells(columns, space.usable, space.spans, space.tiles, busy.reshape(len(busy), -1), cells)
    windows, bands = np.zeros((len(busy), 5), np.int64), np.zeros((*busy.shape[:2], 2), np.int64)
    bound_cells(cells[:count], space.pixels, space.spans, space.image_shapes, bands, windows)
    return Search(cells[:count], windows, bands)


@cache
def disc(radius: int) -> Array:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))


@kernel
def list_cells(columns: Array, usable: Array, spans: Array, tiles: Array, busy: Array, cells: Array) -> int:
    count = 0
    for i in range(usable.shape[0]):
        for j in range(usable.shape[1]):
            for k in range(usable.shape[2] if columns[i, j] else 0):
                possible = usable[i, j, k]
                for c in range(len(busy)):
                    unfit = (spans[i, j, k, c] == 0) | (spans[i, j, k, c] > WIDEST_SPAN)
                    possible &= unfit | (busy[c, tiles[i, j, k, c]] > 0)
                cells[count, 0], cells[count, 1], cells[count, 2] = i, j, k
                count += possible
    return count


@kernel
def bound_cells(cells: Array, pixels: Array, spans: Array, shapes: Array, bands: Array, windows: Array) -> None:
    for c in range(len(windows)):
        rows, columns = shapes[c, 0], shapes[c, 1]
        for row in range(bands.shape[1]):
            bands[c, row, 0] = columns
        for n in range(len(cells)):
            i, j, k = U(cells[n, 0]), U(cells[n, 1]), U(cells[n, 2])
            half, x, y = spans[i, j, k, c] // 2, int(pixels[i, j, k, c, 0]), int(pixels[i, j, k, c, 1])
            for row in range(max(y - half, 0) // TILE, min(y + half, rows - 1) // TILE + 1 if half else 0):
                bands[c, row, 0] = min(bands[c, row, 0], max(x - half, 0))
                bands[c, row, 1] = max(bands[c, row, 1], min(x + half + 1, columns))
        left, top, right, bottom = columns, rows, 0, 0
        for row in range(bands.shape[1]):
            if bands[c, row, 1]:
                # Whole vectors of pixels are quicker than a few less.
                bands[c, row, 1] = min(bands[c, row, 1] + (bands[c, row, 0] - bands[c, row, 1]) % 16, columns)
                left, right = min(left, bands[c, row, 0]), max(right, bands[c, row, 1])
                top, bottom = min(top, row * TILE), min(row * TILE + TILE, rows)
        if right:
            windows[c, 0], windows[c, 1], windows[c, 2], windows[c, 3] = left, top, right - left, bottom - top


def carve(space: Space, cells: Array, sheet: Sheet) -> Hull | None:
    """The voxels of these cells that lie at least half within every silhouette, or None if there are too many."""
    room = min(len(cells) * space.split**3, int(MOST_LITRES / 1000 / space.voxel**3))
    voxels, cut = np.empty((room, 3), np.int16), np.empty(room, np.bool_)
    tables = space.rim, space.pixels, space.spans, space.split
    count = carve_cells(cells, *tables, cv2.integral(sheet.mask), sheet.windows, voxels, cut)
    return Hull(voxels[:count], cut[:count]) if count >= 0 else None


@kernel
def extent(start: int, size: int, limit: int) -> tuple[np.int32, np.int32]:
    """Where a square begins and ends along one axis of a window."""
    return min(max(I(start), I(0)), I(limit)), min(max(I(start + size), I(0)), I(limit))


@kernel
def slopes(pixels: Array, i: Index, j: Index, k: Index, c: int, axis: Index) -> tuple[F, F, F]:
    """How one image coordinate changes across a cell, along x, y and z. So small a box projects linearly."""
    return (
        (pixels[i + 1, j, k, c, axis] - pixels[i - 1, j, k, c, axis]) * F(0.5),
        (pixels[i, j + 1, k, c, axis] - pixels[i, j - 1, k, c, axis]) * F(0.5),
        (pixels[i, j, k + 1, c, axis] - pixels[i, j, k - 1, c, axis]) * F(0.5),
    )


@kernel
def carve_cells(
    cells: Array, rim: Array, pixels: Array, spans: Array, split: int,
    integral: Array, windows: Array, voxels: Array, cut: Array,
) -> int:  # fmt: skip
    each = split * split * split
    steps, offsets = np.empty((3, each), np.int16), np.empty((3, each), F)
    for n in range(each):
        steps[0, n], steps[1, n], steps[2, n] = n // split // split, n // split % split, n % split
        for axis in range(3):
            offsets[axis, n] = (steps[axis, n] + 0.5) / split - 0.5
    sums, stride = integral.reshape(-1), I(integral.shape[1])
    alive, corners, partly = np.empty(each, np.uint16), np.empty((5, each), np.uint32), np.empty(len(windows), np.bool_)
    count = 0
    for cell in range(len(cells)):
        i, j, k = np.int64(cells[cell, 0]), np.int64(cells[cell, 1]), np.int64(cells[cell, 2])
        left = each
        for c in range(len(windows)):  # the whole cell first: most are wholly outside one silhouette
            size = spans[i, j, k, c] * 7 // 4 + 2  # its diagonal
            x0, x1 = extent(int(pixels[i, j, k, c, 0]) - size // 2 + 1 - windows[c, 0], size, windows[c, 2])
            y0, y1 = extent(int(pixels[i, j, k, c, 1]) - size // 2 + 1 - windows[c, 1], size, windows[c, 3])
            top, bottom = (y0 + windows[c, 4]) * stride, (y1 + windows[c, 4]) * stride
            inside = sums[U(bottom + x1)] - sums[U(bottom + x0)] - sums[U(top + x1)] + sums[U(top + x0)]
            partly[c] = spans[i, j, k, c] > 0 and inside < size * size
            if partly[c] and inside == 0:
                left = 0
                break
        for n in range(left):
            alive[n] = n
        for c in range(len(windows)):
            if not (left and partly[c]):
                continue
            size = max(1, int(spans[i, j, k, c] / split + 0.5))  # a voxel's projection is taken to be this square
            (ux, uy, uz), (vx, vy, vz) = (
                slopes(pixels, i, j, k, c, np.int64(0)),
                slopes(pixels, i, j, k, c, np.int64(1)),
            )
            u, v = pixels[i, j, k, c, 0] + F(1 - size / 2), pixels[i, j, k, c, 1] + F(1 - size / 2)
            column, row, width, height, first = (
                windows[c, 0],
                windows[c, 1],
                windows[c, 2],
                windows[c, 3],
                windows[c, 4],
            )
            for n in range(each):
                x = I(u + ux * offsets[0, n] + uy * offsets[1, n] + uz * offsets[2, n])
                y = I(v + vx * offsets[0, n] + vy * offsets[1, n] + vz * offsets[2, n])
                (x0, x1), (y0, y1) = extent(x - column, size, width), extent(y - row, size, height)
                above, below = I((y0 + first) * stride), I((y1 + first) * stride)
                corners[0, n], corners[1, n], corners[2, n], corners[3, n] = (
                    above + x0,
                    above + x1,
                    below + x0,
                    below + x1,
                )
                corners[4, n] = (size * size - ((x ^ y) & 1)) >> 1  # exactly half goes either way
            kept = 0
            for m in range(left):
                one = alive[m]
                inside = sums[corners[3, one]] - sums[corners[2, one]] - sums[corners[1, one]] + sums[corners[0, one]]
                alive[U(kept)] = one
                kept += inside > corners[4, one]
            left = kept
        if count + left > len(voxels):
            return -1
        for m in range(left):
            at, one = U(count + m), alive[m]
            voxels[at, 0] = i * split + steps[0, one]
            voxels[at, 1] = j * split + steps[1, one]
            voxels[at, 2] = k * split + steps[2, one]
            cut[at] = rim[i, j, k]
        count += left
    return count
