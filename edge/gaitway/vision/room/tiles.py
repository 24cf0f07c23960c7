"""Coarse maps of where each camera sees somebody: [cameras, rows, columns] of tiles."""

from collections.abc import Sequence

import cv2
import numpy as np

from gaitway.frames import Array
from gaitway.kernel import kernel
from gaitway.vision.room.space import Space
from gaitway.vision.room.view import TILE, View

NEAR = np.ones((3, 3), np.uint8)
AROUND = np.array([(x, y, z) for x in (-0.4, 0.4) for y in (-0.4, 0.4) for z in (0, 1)])  # a person, 1 m tall


def tiles_of_masks(space: Space, masks: Sequence[Array]) -> Array:
    changed = np.zeros((len(masks), *space.tile_shape), np.uint8)
    for view, mask, tiles in zip(space.views, masks, changed, strict=True):
        sample_mask(mask, view.step, *view.shape, tiles)
    return changed


@kernel
def sample_mask(mask: Array, step: int, rows: int, columns: int, tiles: Array) -> None:
    """Four pixels of each tile: with no blur or shadow about it, a shin fits between the tiles' middles."""
    for y in range(TILE // 4, rows, TILE // 2):
        line, marks, found = mask[y * step], tiles[y // TILE], np.uint8(0)
        for x in range(len(line)):  # without a branch, so that empty rows cost next to nothing
            found = max(found, line[x])
        for x in range(TILE // 4, columns if found else 0, TILE // 2):
            marks[np.uint64(x) // np.uint64(TILE)] |= line[np.uint64(x * step)] > 0


def tiles_around(view: View, position: tuple[float, float], height: float) -> tuple[slice, slice]:
    """By where a person stands, and not by their silhouette, which a change of light can spread over the image."""
    pixels = view.project(AROUND * (1, 1, height + 0.1) + (*position, 0))[0] / TILE
    (left, top), (right, bottom) = pixels.min(axis=0).clip(0).tolist(), (pixels.max(axis=0) + 1).clip(0).tolist()
    return slice(int(top), int(bottom)), slice(int(left), int(right))


def grown(tiles: Array) -> Array:
    """Grows every camera's tiles in one call; what spills from one camera into the next is only looked at in vain."""
    return cv2.dilate(tiles.reshape(-1, tiles.shape[2]), NEAR).reshape(tiles.shape)
