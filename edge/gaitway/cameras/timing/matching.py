"""Choosing one picture from each camera, so that they are as near in time as they can be."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from gaitway.frames import Array

LONGEST_WAIT_S = 0.8  # for a slower camera's picture
LEEWAY = 0.15  # of a frame period, or jitter would flip between choices that are equally good


class Matcher:
    def __init__(self, cameras: int) -> None:
        self._queues: list[deque[tuple[float, Array]]] = [deque() for _ in range(cameras)]

    def add(self, camera: int, time: float, image: Array) -> None:
        queue = self._queues[camera]
        queue.append((time, image))
        while time - queue[0][0] > LONGEST_WAIT_S:
            queue.popleft()

    def take(self, delays: Sequence[float], period: float) -> tuple[list[float], tuple[Array, ...]] | None:
        """The times of exposure and the images of the next whole set. A moment that one camera lost is left out.

        Exposures repeat each period, like points on a circle. The tightest set begins after the widest gap.
        """
        while all(self._queues):
            times = [queue[0][0] - delay for queue, delay in zip(self._queues, delays, strict=True)]
            gap_before = period - (max(times) - min(times))
            if np.diff(sorted(times)).max(initial=0) <= gap_before + LEEWAY * period:
                return times, tuple(queue.popleft()[1] for queue in self._queues)
            self._queues[times.index(min(times))].popleft()
        return None
