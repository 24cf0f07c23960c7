"""How long each body must stay still to become background. A person who did would no longer be counted."""

import math

import numpy as np

from gaitway.frames import Array
from gaitway.vision.body import Body
from gaitway.vision.corridor.background import ABSORB_NEVER, ABSORB_OBJECT_S, ABSORB_UNCERTAIN_S
from gaitway.vision.shape import MIN_PERSON_HEIGHT_M, Shape, classify_shape

MAX_CHAIR_HEIGHT_M = 1.4  # an empty chair can be shaped like someone seated, but never shifts
MIN_SHIFT_M = 0.04


class AbsorptionPolicy:
    def __init__(self, image_shape: tuple[int, ...]) -> None:
        self._image_shape = image_shape
        self._rest_positions: list[tuple[float, float]] = []  # where each body was when it last shifted

    def compute_timeouts(self, bodies: list[Body]) -> Array:
        """The argument of `Background.follow`."""
        timeouts_s, rest_positions = np.full(self._image_shape, ABSORB_OBJECT_S, np.uint16), []
        for body in bodies:
            nearby = [rest for rest in self._rest_positions if math.dist(rest, body.position) < MIN_SHIFT_M]
            rest_positions.append(nearby[0] if nearby else body.position)
            top, left, pixels, step = body.cutouts[0]
            box = timeouts_s[top // step :, left // step :][: pixels.shape[0], : pixels.shape[1]]
            box[pixels > 0] = get_absorb_timeout(body, has_shifted=not nearby)
        self._rest_positions = rest_positions
        return timeouts_s


def get_absorb_timeout(body: Body, has_shifted: bool) -> int:
    shape = classify_shape(body)
    if shape is Shape.PANEL or body.height < MIN_PERSON_HEIGHT_M:
        return ABSORB_OBJECT_S
    if shape in (Shape.PERSON, Shape.FIGURE) and (has_shifted or body.height > MAX_CHAIR_HEIGHT_M):
        return ABSORB_NEVER
    return ABSORB_UNCERTAIN_S
