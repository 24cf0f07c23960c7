"""Finding one gait cycle, from how far one leg is ahead of the other."""

import math

import numpy as np

from gaitway.frames import Array
from gaitway.kernel import kernel

TORSO = 0.5, 0.8  # shares of the height
LEGS = 0.35
APART_M = 0.04  # the legs part by this much between passings, which noise does not
CYCLE_S = 0.6, 2.6
MOST_LIMP = 2.5  # the longer step's time over the shorter's; more means that a step was missed
LEAST_FRAMES = 5


@kernel
def leg_gap(points: Array, height: float) -> float:
    """Metres by which the left leg is farther than the right, parted at the torso's middle. NaN without both."""
    middle = torso = 0.0
    for n in range(len(points)):
        if TORSO[0] * height < points[n, 2] < TORSO[1] * height:
            middle, torso = middle + points[n, 1], torso + 1
    total, count = np.zeros(2), np.zeros(2)
    for n in range(len(points)):
        if points[n, 2] < LEGS * height:
            side = int(points[n, 1] * torso < middle)
            total[side] += points[n, 0]
            count[side] += 1
    return float(total[0] / count[0] - total[1] / count[1])


def passings(times: list[float], gaps: list[float]) -> list[float]:
    """The times at which the legs are level: the minima of the distance between them."""
    found, apart = [], None
    for time, gap in zip(times, gaps, strict=True):
        if math.isnan(gap) or abs(gap) < APART_M:
            continue
        if apart and gap * apart[1] < 0:
            found.append(apart[0] + (time - apart[0]) * apart[1] / (apart[1] - gap))
        apart = time, gap
    return found


def last_cycle(times: list[float], gaps: list[float]) -> slice | None:
    """The frames within the last three passings that make two plausible steps."""
    level = passings(times, gaps)
    for start, middle, end in reversed(list(zip(level, level[1:], level[2:], strict=False))):
        short, long = sorted((middle - start, end - middle))
        first, last = np.searchsorted(times, (start, end)).tolist()
        if CYCLE_S[0] <= end - start <= CYCLE_S[1] and long <= MOST_LIMP * short and last - first >= LEAST_FRAMES:
            return slice(first, last)
    return None
