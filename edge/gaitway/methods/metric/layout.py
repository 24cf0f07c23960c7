"""Which measurements of the typical cycle make up a walk's features, and in what order."""

from typing import NamedTuple

import numpy as np

from gaitway.frames import Array
from gaitway.methods.metric.slices import Channel as C
from gaitway.rig import Kind

# The first features are about the whole walk. The logarithms are scaled to vary about as much as lengths do.
SEEN, STATURE, CADENCE, STRIDE = range(4)
HEADER = 4
LOG_SCALE = 0.3

MEAN, FIRST, SECOND = (0,), (1, 2), (3, 4)  # terms of the Fourier series


class Layout(NamedTuple):
    """One entry for each feature after the header."""

    row: Array
    term: Array
    channel: Array


def layout(*parts: tuple[C, tuple[int, ...], range]) -> Layout:
    columns = [(row, term, channel) for channel, terms, rows in parts for term in terms for row in rows]
    return Layout(*np.array(columns).T)


BODY, LEGS, ARMS = range(1, 20), range(1, 10), range(8, 17)  # rows; the lowest is lost in the floor
SHAPE = (
    *((channel, MEAN, BODY) for channel in (C.FORWARD, C.OUT, C.WIDTH, C.ARM_OUT)),
    (C.ARM_FORWARD, MEAN, ARMS),
    (C.STRIP_0, MEAN, range(9, 20)),
    (C.STRIP_2, MEAN, range(1, 17)),
    (C.STRIP_3, MEAN, range(1, 17)),
)
MOTION = (C.FORWARD, FIRST + SECOND, LEGS), (C.ARM_FORWARD, FIRST + SECOND, ARMS), (C.ARM_OUT, FIRST, range(1, 17))
# A hull is too coarse for these. And a depth camera sees no body's depth, but its own noise, and so the cloth's colour.
SURFACE_MOTION = (C.STRIP_2, FIRST + SECOND, range(1, 11)), (C.STRIP_3, FIRST, range(7, 17))
LAYOUTS: dict[Kind, Layout] = {
    "corridor": layout(*SHAPE, *MOTION, *SURFACE_MOTION),
    "room": layout(*SHAPE, (C.DEPTH, MEAN, BODY), *MOTION),
}
