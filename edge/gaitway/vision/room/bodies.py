"""What can be said of each share of the hull."""

import math
from functools import partial

import numpy as np

from gaitway.frames import Array
from gaitway.kernel import kernel
from gaitway.vision.body import Body
from gaitway.vision.room.crowd import Share
from gaitway.vision.room.cutouts import Cutouts
from gaitway.vision.room.silhouettes import Sheet
from gaitway.vision.room.space import Space

CROWN_LITRES, CROWN_M = 0.1, 0.018  # the top of a head: steadier to find by its volume than by its last voxel
TRUNK = 0.5, 0.85  # of the height
TOUCHING_M = 0.55
HEAD_M, LARGEST_HEAD_LITRES = 0.15, 15.0
SHORTEST_M, SHORTEST_STANDING_M = 0.95, 1.45
WIDEST_HEAD_M = 0.15  # from its axis, as a root mean square
CHEST, LARGEST_CHEST_M2 = 0.76, 0.32  # of the height; the section of one hull there, backpack and all
LONGEST_GAP_M = 0.3


def describe(space: Space, shares: list[Share], sheet: Sheet) -> list[Body]:
    cutouts = partial(Cutouts, space.views, np.packbits(sheet.mask), sheet.mask.shape, sheet.windows)
    bodies = [describe_one(space, share, cutouts(share.cover)) for share in shares]
    for body in bodies:
        body.hidden |= any(
            other is not body and math.dist(body.position, other.position) < TOUCHING_M for other in bodies
        )
    return bodies


def describe_one(space: Space, share: Share, cutouts: Cutouts) -> Body:
    voxel = space.voxel
    points = np.empty(share.hull.voxels.shape, np.float32)
    layers = np.zeros((space.shape[2] * space.split, 4))
    height, x, y, gap, head = measure(share.hull.voxels, space.origin, voxel, space.split, points, layers)
    body = Body(points, voxel, (x, y), height, not share.hull.cut.any(), False, cutouts)
    chests = math.ceil(layers[int(CHEST * height / voxel), 2] * voxel**2 / LARGEST_CHEST_M2)
    body.people = max(chests, 1 + (head > WIDEST_HEAD_M)) if height >= SHORTEST_STANDING_M else 1
    covered = body.whole and gap > LONGEST_GAP_M  # furniture carves away what it covers
    if body.people > 1 or covered or share.crowded:
        body.hidden = has_head(body)
        body.people = body.people if body.hidden else 1
    return body


def has_head(body: Body) -> bool:
    """Whether it may be a person, however still: tall enough, and narrow at the top."""
    top = np.count_nonzero(body.points[:, 2] > body.height - HEAD_M)
    return body.height >= SHORTEST_M and bool(top * 1000 * body.spacing**3 <= LARGEST_HEAD_LITRES * body.people)


@kernel
def measure(
    voxels: Array, origin: Array, voxel: float, floor: int, points: Array, layers: Array
) -> tuple[float, float, float, float, float]:
    """Fill in `points`. Returns the height, the trunk's x and y, the tallest empty stretch and the head's radius."""
    for n in range(len(voxels)):
        for axis in range(3):
            points[n, axis] = origin[axis] + (voxels[n, axis] + 0.5) * voxel
        layer = voxels[n, 2] - floor
        layers[layer, 0] += points[n, 0]
        layers[layer, 1] += points[n, 1]
        layers[layer, 2] += 1
        layers[layer, 3] += np.float64(points[n, 0]) ** 2 + np.float64(points[n, 1]) ** 2
    top, crown = len(layers) - 1, CROWN_LITRES / 1000 / voxel**3
    while top and layers[top, 2] < crown:
        crown -= layers[top, 2]
        top -= 1
    height = top + 1 - crown / layers[top, 2]
    x = y = mass = 0.0
    gap = longest = 0
    for layer in range(top + 1):
        weight = 1.0 if TRUNK[0] * height <= layer <= TRUNK[1] * height else 1e-6
        x, y, mass = x + weight * layers[layer, 0], y + weight * layers[layer, 1], mass + weight * layers[layer, 2]
        gap = 0 if layers[layer, 2] else gap + 1
        longest = max(longest, gap)
    sum_x = sum_y = count = squares = 0.0
    for layer in range(max(top - int(HEAD_M / voxel), 0), top + 1):
        sum_x, sum_y = sum_x + layers[layer, 0], sum_y + layers[layer, 1]
        count, squares = count + layers[layer, 2], squares + layers[layer, 3]
    head = np.sqrt(abs(squares / count - (sum_x**2 + sum_y**2) / count**2))
    return height * voxel + CROWN_M, x / mass, y / mass, longest * voxel, head
