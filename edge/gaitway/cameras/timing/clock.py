"""Putting one camera's timestamps on the unit's clock."""

import math
import statistics
from collections import deque

import numpy as np

MOST_DRIFT = 500e-6  # several times that of any crystal
SETTLE_S = 0.3
JUMP_S = 0.05
NOTE_EVERY_S = 10.0
NOTES_FOR_DRIFT = 6, 60
MIN_PAUSE_PERIODS = 2.5
LAG_WINDOW_S = 1.0
MAX_LAG_CHANGE_S = 0.01  # from one half of that window to the other; more is a backlog that still drains or grows


class Clock:
    """No picture arrives before it was taken, so the quickest arrivals give the offset between the two clocks.

    The offset creeps up by the most that a clock can drift, and each quick arrival pulls it down again.
    """

    def __init__(self) -> None:
        self.lost = 0
        self.period = math.inf  # between frames
        self.lag_s = 0.0  # steady lateness that began with a pause: lost time, or a queue that does not drain
        self._arrival = math.inf
        self._lags: deque[tuple[float, float]] | None = None  # with their arrivals, from a pause until one is steady
        self._stamp, self._offset, self._settled_at = -math.inf, math.inf, math.inf
        self._gaps: deque[float] = deque(maxlen=25)
        self._notes: deque[tuple[float, float]] = deque(maxlen=NOTES_FOR_DRIFT[1])

    def place(self, stamp: float, arrival: float) -> float | None:
        """When the picture was taken, but for the camera's least delay; None if that cannot be told.

        A stream opens with a burst of old pictures, which would pass for new until the offset has stopped falling.
        """
        gap, self._stamp = stamp - self._stamp, stamp
        if gap == 0:
            return None
        ceiling = self._offset + gap * MOST_DRIFT if gap > 0 else math.inf
        self._offset = min(ceiling, arrival - stamp)
        if ceiling - self._offset > JUMP_S:
            self._settled_at = arrival + SETTLE_S
            self._notes.clear()
        self._measure_lag(arrival, arrival - stamp - self._offset)
        if 0 < gap < math.inf:
            self._gaps.append(gap)
            self.period = statistics.median(self._gaps)
        if arrival < self._settled_at:
            return None
        self.lost += max(round(gap / self.period) - 1, 0)
        if not self._notes or arrival - self._notes[-1][0] >= NOTE_EVERY_S:
            self._notes.append((arrival, self._offset))
        return stamp + self._offset

    def absorb_lag(self) -> None:
        """Take `lag_s` as time that the camera's clock lost."""
        self._offset += self.lag_s
        self.lag_s, self._lags = 0.0, None
        self._notes.clear()

    def _measure_lag(self, arrival: float, lag_s: float) -> None:
        if arrival - self._arrival > MIN_PAUSE_PERIODS * self.period and self._lags is None:
            self._lags = deque()
        self._arrival = arrival
        if lag_s < JUMP_S:
            self.lag_s, self._lags = 0.0, None
        if (lags := self._lags) is None:
            return
        lags.append((arrival, lag_s))
        if len(lags) < 4 or arrival - lags[0][0] < LAG_WINDOW_S:
            return
        values = [value for _, value in lags]
        earlier_s, later_s = min(values[: len(values) // 2]), min(values[len(values) // 2 :])
        self.lag_s = min(earlier_s, later_s) if abs(later_s - earlier_s) <= MAX_LAG_CHANGE_S else 0.0
        lags.popleft()

    def drift_ppm(self) -> float | None:
        if len(self._notes) <= NOTES_FOR_DRIFT[0]:
            return None
        times, offsets = (np.array(self._notes) - self._notes[0]).T
        return round(-1e6 * float(np.polyfit(times, offsets, 1)[0]), 1)
