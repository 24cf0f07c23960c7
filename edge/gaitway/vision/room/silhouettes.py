"""Silhouettes, cut only from the windows in which somebody is.

The windows of all cameras are stacked into one sheet, so that each filter runs once.
"""

from typing import NamedTuple

import numpy as np

from gaitway.frames import Array
from gaitway.intrinsics import prefetch
from gaitway.kernel import F, U, kernel
from gaitway.vision.room.background import LEAST_CHROMA, UNIT, Background, compare
from gaitway.vision.room.space import Space
from gaitway.vision.room.view import TILE

GAP = 4  # blank rows between windows: more than any filter reaches
PATCH_M = 0.03
PATCH_PIXELS = 2
UNSEEN = 0  # no camera sees the patch's own hue
LIT = 5  # ratios this near `UNIT` are unchanged light
SAME_LIGHT = 15  # how well two cameras agree on a shadow's depth, even at its soft edge
CACHE_LINE, ROWS_AHEAD = 64, 4
EDGE = 7  # sixteenths of the contrast nearby


class Sheet(NamedTuple):
    mask: Array  # 1 on people
    windows: Array  # [cameras, 5]: left, top, width and height in the image, then the first row in the sheet

    def part(self, camera: int, of: Array | None = None) -> Array:
        _, _, width, height, row = self.windows[camera].tolist()
        return (self.mask if of is None else of)[row : row + height, :width]


def blank_sheet(windows: Array) -> Sheet:
    windows[:, 4] = np.cumsum(windows[:, 3] + GAP) - windows[:, 3]
    return Sheet(np.zeros((windows[-1, 3] + windows[-1, 4] + GAP, windows[:, 2].max() + GAP), np.uint8), windows)


def copy_masks(space: Space, images: list[Array], windows: Array) -> Sheet:
    sheet = blank_sheet(windows)
    for n, (view, image) in enumerate(zip(space.views, images, strict=True)):
        left, top, width, height = windows[n, :4].tolist()
        np.minimum(image[:: view.step, :: view.step][top : top + height, left : left + width], 1, out=sheet.part(n))
    return sheet


class Floor:
    """Patches of floor that two cameras or more can see, for telling shadows from clothes of the floor's hue.

    A shadow lies on the floor, so every camera sees it on the same patch. If one sees that patch lit as ever, what
    looks like a shadow to another is something standing in front of it.
    """

    def __init__(self, space: Space) -> None:
        size = max(PATCH_M, max(space.shape[:2]) * space.cell / 300)
        shape = np.ceil(np.array(space.shape[:2]) * space.cell / size).astype(int)
        middles = (np.indices(shape).reshape(2, -1).T + 0.5) * size + space.origin[:2]
        points = np.insert(middles, 2, 0, axis=1).astype(F)
        self.pixels = []  # for each camera, each patch's pixel, or -1
        for view in space.views:
            pixels, _, inside = view.project(points)
            self.pixels.append(np.where(inside[:, None], pixels + 0.5, -1).astype(np.int16))
        shared = np.sum([pixels[:, 0] >= 0 for pixels in self.pixels], axis=0) >= 2
        self.patches = []  # for each camera, the patch behind each block of pixels, or -1
        for view in space.views:
            x, y = np.moveaxis((view.floor_behind(PATCH_PIXELS) - space.origin[:2].astype(F)) / size, -1, 0)
            inside = (x >= 0) & (x < shape[0]) & (y >= 0) & (y < shape[1])
            patch = np.where(inside, np.floor(x) * int(shape[1]) + np.floor(y), 0).astype(np.int32)
            self.patches.append(np.where(inside & shared[patch], patch, -1))
        self.count = len(points)


def subtract(floor: Floor, backgrounds: list[Background], images: list[Array], windows: Array, bands: Array) -> Sheet:
    """Classify the pixels within each camera's `bands`, then clean the result."""
    contrast = blank_sheet(windows).mask
    doubts, count = np.empty((contrast.size, 3), np.int32), 0
    scenes = [(image, each.view.step, each.gain, each.colour) for each, image in zip(backgrounds, images, strict=True)]
    for n, scene in enumerate(scenes):
        count = classify(*scene, backgrounds[n].limits, windows[n], bands[n], floor.patches[n], contrast, doubts, count)
    light, asked = np.zeros(floor.count, np.uint8), np.empty(count, np.int32)
    asked = asked[: list_patches(doubts[:count], light, asked)]
    for scene, pixels in zip(scenes, floor.pixels, strict=True):
        witness(*scene, pixels, asked, light)
    clear_shadows(doubts[:count], light, contrast.ravel())
    outline(contrast.ravel(), contrast.shape[1])
    return Sheet(contrast, windows)


@kernel
def outline(contrast: Array, width: int) -> None:
    """Turn a flat sheet of contrast into a mask, closed and opened, with edges where the contrast has halved.

    Lenses and compression blur edges, so a fixed threshold would make people larger the more they stand out.
    """
    peak, gap, spare = np.empty_like(contrast), np.empty_like(contrast), np.zeros_like(contrast)
    for n in range(len(contrast)):
        peak[n], gap[n] = contrast[n], contrast[n] == 0
    near = np.int64(1)  # a literal would compile `dilate` anew
    for reach in range(1, 3):
        dilate(peak, spare, near, width)  # to 5×5 in all
        dilate(gap, spare, reach, width)  # to 7×7
    for n in range(len(contrast)):
        contrast[n] = (gap[n] == 0) | (np.uint16(np.uint16(contrast[n]) * 16) > np.uint16(np.uint16(peak[n]) * EDGE))
    for turn in range(4):  # closing and opening are dilate, erode, erode, dilate; to erode is to dilate the opposite
        dilate(contrast, spare, near, width)
        for n in range(0 if turn % 2 else len(contrast)):
            contrast[n] ^= 1


@kernel
def dilate(flat: Array, spare: Array, reach: int | np.int64, width: int) -> None:
    """Give each pixel the greatest of the nine that are 0 or `reach` away each way. The sheet's margins are blank.

    On a flat array this is several times faster than OpenCV is on the sheet's many short rows.
    """
    for source, target, by in ((flat, spare, reach), (spare, flat, reach * width)):
        middle, after, out = source[by:], source[2 * by :], target[by:]
        for n in range(len(after)):
            out[n] = max(source[n], middle[n], after[n])


@kernel
def classify(
    image: Array, step: int, gain: Array, colour: Array, limits: Array,
    window: Array, bands: Array, patches: Array, contrast: Array, doubts: Array, count: int,
) -> int:  # fmt: skip
    """Write each pixel's contrast, and list shadows and highlights in `doubts`: place in the sheet, patch, ratio."""
    left, top, width, height, first_row = window[0], window[1], window[2], window[3], window[4]
    thinned, ratios = np.empty(3 * width, np.uint8), np.zeros(width + 8, np.uint8)
    eights = ratios[: len(ratios) // 8 * 8].view(np.uint64)
    gain_b, gain_g, gain_r = gain[0], gain[1], gain[2]
    pixels, colours, bounds, out = image.reshape(-1), colour.reshape(-1), limits.reshape(2, -1), contrast.reshape(-1)
    for y in range(top, top + height):
        start = bands[y // TILE, 0]
        length = U(max(bands[y // TILE, 1] - start, 0))
        seen, kept = U((y * image.shape[1] + start) * step * 3), U(y * colour.shape[1] + start)
        place, line = U((first_row + y - top) * contrast.shape[1] + start - left), pixels
        for x in range(U(0), length + U(CACHE_LINE // 3), U(CACHE_LINE // 3)):  # the processor cannot foresee the jump
            below = kept + x + U(ROWS_AHEAD * colour.shape[1])
            prefetch(pixels, seen + U(3 * step) * (x + U(ROWS_AHEAD * image.shape[1])))
            prefetch(colours, U(3) * below)
            prefetch(bounds, below)
            prefetch(bounds, below + U(bounds.shape[1]))
        if step > 1:
            for x in range(length):
                for c in range(3):
                    thinned[U(3) * x + U(c)] = pixels[seen + U(3 * step) * x + U(c)]
            seen, line = U(0), thinned
        for x in range(length):
            at, was = seen + U(3) * x, U(3) * (kept + x)
            b, g, r = F(line[at]) * gain_b, F(line[at + U(1)]) * gain_g, F(line[at + U(2)]) * gain_r
            eb, eg, er = F(colours[was]), F(colours[was + U(1)]), F(colours[was + U(2)])
            distance, ratio = compare(b, g, r, eb, eg, er, F(bounds[0, kept + x]), F(bounds[1, kept + x]))
            out[place + x] = distance
            ratios[x] = ratio * (distance > 0)
        for first in range(0, np.int64(length), 8):
            for column in range(first, min(first + 8, int(np.int64(length))) if eights[first // 8] else 0):
                patch = patches[U(y // PATCH_PIXELS), U((start + column) // PATCH_PIXELS)]
                doubts[count, 0], doubts[count, 1], doubts[count, 2] = place + U(column), patch, ratios[column]
                count += (patch >= 0) & (ratios[column] > 0)
    return count


@kernel
def list_patches(doubts: Array, scratch: Array, asked: Array) -> int:
    count = 0
    for n in range(len(doubts)):
        asked[count] = doubts[n, 1]
        count += scratch[doubts[n, 1]] == 0
        scratch[doubts[n, 1]] = 1
    for n in range(count):
        scratch[asked[n]] = UNSEEN
    return count


@kernel
def witness(image: Array, step: int, gain: Array, colour: Array, pixels: Array, asked: Array, light: Array) -> None:
    """Keep, for each patch, the least change of light that any camera sees on it."""
    seen, expected = np.empty((3, len(asked)), np.uint8), np.empty((3, len(asked)), np.uint8)
    patches, ratios, count = np.empty_like(asked), np.empty(len(asked), np.uint8), 0
    for patch in asked:
        patches[count] = patch
        count += (pixels[patch, 0] >= 0) & (abs(np.int32(light[patch]) - UNIT) > LIT)
    for n in range(count):  # apart from the arithmetic, so that many scattered reads are under way at once
        x, y = U(pixels[patches[n], 0]), U(pixels[patches[n], 1])
        for c in range(3):
            seen[c, n], expected[c, n] = image[y * U(step), x * U(step), c], colour[y, x, c]
    gain_b, gain_g, gain_r = gain[0], gain[1], gain[2]
    for n in range(count):
        b, g, r = F(seen[0, n]) * gain_b, F(seen[1, n]) * gain_g, F(seen[2, n]) * gain_r
        ratios[n] = compare(b, g, r, F(expected[0, n]), F(expected[1, n]), F(expected[2, n]), F(0), F(LEAST_CHROMA))[1]
    for n in range(count):
        old = light[patches[n]]
        light[patches[n]] = ratios[n] if abs(np.int32(ratios[n]) - UNIT) < abs(np.int32(old) - UNIT) else old


@kernel
def clear_shadows(doubts: Array, light: Array, contrast: Array) -> None:
    for n in range(len(doubts)):
        floor = np.int32(light[doubts[n, 1]])
        shadow = (floor == UNSEEN) | ((abs(floor - UNIT) > LIT) & (abs(floor - doubts[n, 2]) <= SAME_LIGHT))
        contrast[doubts[n, 0]] *= not shadow
