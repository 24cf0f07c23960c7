"""Everything in the simulator is made of tapered capsules and boxes, each one row of numbers."""

from typing import NamedTuple

import numpy as np

from gaitway.frames import Array

Colour = tuple[float, float, float]  # blue, green, red

# A row starts with an origin and three perpendicular axes. In their units, a capsule is a ball of radius 1 at the
# origin, joined to one of radius TAPER that is LENGTH along the third axis. A box reaches 1 along each axis.
LENGTH, TAPER, IS_BOX, COLOUR, COLUMNS = 12, 13, 14, slice(15, 18), 18
FORWARD, LEFT, UP = np.eye(3)


class Part(NamedTuple):
    """A solid through time: `start`, `end` and `side` are [times, 3], or [3] where they do not change."""

    start: Array
    end: Array
    side: Array  # roughly the direction of its width
    radii: tuple[float, float, float]  # half its width and depth at the start, and how far its cap reaches
    colour: Colour
    taper: float = 1.0
    is_box: bool = False


def ball(centre: Array, axes: Array, radii: tuple[float, float, float], colour: Colour) -> Part:
    """An ellipsoid that is turned as the columns of `axes` are: forward, left and up."""
    return Part(centre, centre + 1e-4 * axes[..., 2], axes[..., 1], radii, colour)


def box(centre: Array, axes: Array, radii: tuple[float, float, float], colour: Colour) -> Part:
    return ball(centre, axes, radii, colour)._replace(is_box=True)


def assemble(parts: list[Part], times: int = 1) -> Array:
    """[times, parts, COLUMNS]"""
    start, end, side = lines = np.empty((3, times, len(parts), 3))
    for n, part in enumerate(parts):
        lines[0, :, n], lines[1, :, n], lines[2, :, n] = part.start, part.end, part.side
    length = np.linalg.norm(end - start, axis=-1, keepdims=True)
    along = (end - start) / length
    deep = np.cross(along, side)
    deep /= np.linalg.norm(deep, axis=-1, keepdims=True)
    radii = np.array([part.radii for part in parts]).T[..., None]
    rest = np.tile([(part.taper, part.is_box, *part.colour) for part in parts], (times, 1, 1))
    axes = np.cross(deep, along) * radii[0], deep * radii[1], along * radii[2]
    return np.concatenate([start, *axes, length / radii[2], rest], axis=-1)


def turn(axis: int, angles: Array | float) -> Array:
    """Rotations about forward (0), left (1) or up (2), as [..., 3, 3]."""
    matrix = np.zeros((*np.shape(angles), 3, 3))
    a, b = (axis + 1) % 3, (axis + 2) % 3
    matrix[..., axis, axis] = 1
    matrix[..., a, a] = matrix[..., b, b] = np.cos(angles)
    matrix[..., b, a] = np.sin(angles)
    matrix[..., a, b] = -matrix[..., b, a]
    return matrix


def placed(solids: Array, rotation: Array, shift: Array) -> Array:
    """[..., parts, COLUMNS], turned by [..., 3, 3] and then moved by [..., 3]."""
    moved = solids.copy()
    vectors = solids[..., :LENGTH].reshape(*solids.shape[:-2], -1, 3) @ np.swapaxes(rotation, -1, -2)
    moved[..., :LENGTH] = vectors.reshape(*solids.shape[:-1], LENGTH)
    moved[..., :3] += shift[..., None, :]
    return moved
