"""Detecting a follower who is too hidden, or too close, to have a track."""

import math

import numpy as np

from gaitway.frames import Array
from gaitway.kernel import kernel
from gaitway.vision.body import REAR_BIN_COUNT, RearSurface

TIME_CONSTANT_S = 3.0
MAX_STEP_S = 1.0
WINDOW_SIZE = 3  # bins: one surface with its noise
NEAR_FLANK_SIZE = 2  # narrower, since the walker's own shoulders come just before it
FIRST_WINDOW_INDEX = 6  # 0.3 m behind the walker's front
MIN_PEAK_SCORE, PRIOR_PIXEL_COUNT = 4.0, 4.0
BACKPACK_PIXEL_COUNT = 9.0  # the first window's prior: the top of a backpack can show there
OVERDISPERSION = 4.0  # mixed pixels come in runs, so their counts vary more than Poisson noise
MIN_AREA_M2, MAX_FRAME_AREA_M2, AREA_TIME_CONSTANT_S = 0.0025, 0.015, 0.7
MAX_FRAME_WEIGHT = 0.15  # so that one frame is never enough
MAX_SHOULDER_SPREAD_M = 0.19  # about 0.11 for one person, and 0.23 for two abreast


class FollowerDetector:
    """A follower shows as a body too deep or wide for one, or as a second surface that keeps its distance.

    The mixed pixels along a lone walker's outline, and any furniture that they pass, spread over all distances instead.
    """

    def __init__(self) -> None:
        self.is_detected = False
        self._pixel_counts = np.zeros(REAR_BIN_COUNT, np.float32)
        self._area_m2 = 0.0
        self._updated_at = -math.inf

    def update(self, time: float, rear: RearSurface) -> None:
        elapsed_s, self._updated_at = min(time - self._updated_at, MAX_STEP_S), time
        weight = min(elapsed_s / AREA_TIME_CONSTANT_S, MAX_FRAME_WEIGHT)
        area_m2 = MAX_FRAME_AREA_M2 if rear.shoulder_spread_m > MAX_SHOULDER_SPREAD_M else rear.area_m2
        self._area_m2 += weight * (min(area_m2, MAX_FRAME_AREA_M2) - self._area_m2)
        peak_score = accumulate_counts(self._pixel_counts, rear.pixel_counts, math.exp(-elapsed_s / TIME_CONSTANT_S))
        self.is_detected = self.is_detected or self._area_m2 > MIN_AREA_M2 or peak_score > MIN_PEAK_SCORE


@kernel
def accumulate_counts(totals: Array, counts: Array, decay: float) -> float:
    """Add `counts` to `totals`. Returns the most that a window exceeds both its flanks by, in standard deviations."""
    for index in range(len(totals)):
        totals[index] = decay * totals[index] + counts[index]
    peak_score = 0.0
    for start in range(FIRST_WINDOW_INDEX, len(totals) - 2 * WINDOW_SIZE + 1):
        end = start + WINDOW_SIZE
        near_flank = totals[start - NEAR_FLANK_SIZE : start].sum() * WINDOW_SIZE / NEAR_FLANK_SIZE
        flank = max(near_flank, totals[end : end + WINDOW_SIZE].sum())
        prior_count = BACKPACK_PIXEL_COUNT if start == FIRST_WINDOW_INDEX else PRIOR_PIXEL_COUNT
        score = (totals[start:end].sum() - flank) / math.sqrt(OVERDISPERSION * flank + prior_count)
        peak_score = max(peak_score, score)
    return peak_score
