"""One unbroken walk, and its features."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from gaitway.events import Reason
from gaitway.frames import Array
from gaitway.kernel import kernel
from gaitway.methods.base import Method
from gaitway.rig import Kind
from gaitway.vision.body import Body, Sighting

MAX_DURATION_S = 12.0  # of sightings that are kept
MAX_REACH_M = 0.65  # of feet and bags from the trunk; a trolley goes past it
MAX_OUTLYING_FRACTION = 0.08
MIN_DROPOUT_FRACTION = 0.2


class Approach:
    """A walk towards a corridor's door, or across a room."""

    def __init__(self, sightings: Iterable[Sighting], kind: Kind, method: Method | None) -> None:
        self.sightings = list(sightings)
        self.kind, self.method = kind, method
        self.has_moved = False
        self.end_reason: Reason | None = None  # why there will be no further attempt
        self.probe_features: list[Array] = []  # of each attempt that had any
        self.pushing_frame_count = 0
        self.mixed_at = -math.inf  # when it could last have been confused with someone else
        self._observer = method.observer(kind) if method else None
        self._fed_count = 0
        self._usable_count: int | None = None

    def add(self, sighting: Sighting) -> None:
        is_walk_over = self.end_reason in ("not_walking", "walking_away")
        if not is_walk_over and sighting.time - self.sightings[0].time <= MAX_DURATION_S:
            self.sightings.append(sighting)

    def end(self, reason: Reason) -> None:
        self.end_reason, self._usable_count = reason, len(self.sightings)

    def discard_until(self, time: float) -> None:
        """What was seen until `time` may be someone else."""
        self.mixed_at, self._fed_count = time, len(self.sightings)
        self._observer = self.method.observer(self.kind) if self.method else None

    def release_points(self, keep_cutouts: bool) -> None:
        """Points are nearly all of its memory."""
        no_points, kept = np.empty((0, 3), np.float32), self.sightings if keep_cutouts else []
        self.sightings = [Sighting(time, replace(body, points=no_points)) for time, body in kept]
        self._observer, self.probe_features = None, []

    def extract_features(self) -> Array | Reason:
        """The features of the walk so far, or why there are none."""
        if self._observer is None:
            return "no_model"
        for sighting in self.sightings[self._fed_count : self._usable_count]:
            if not sighting.body.hidden:
                self._observer.add(sighting)
        self._fed_count = len(self.sightings)
        if self.has_odd_shape():
            return "odd_shape"
        features = self._observer.features()
        return self.diagnose_failure() if features is None else features

    def has_odd_shape(self) -> bool:
        bodies = self._sample_bodies()
        outlying_count = sum(
            compute_outlying_fraction(body.points, *body.position, MAX_REACH_M) > MAX_OUTLYING_FRACTION
            for body in bodies
        )
        return self.pushing_frame_count > len(self.sightings) / 4 or outlying_count > len(bodies) / 2

    def diagnose_failure(self) -> Reason:
        """Why a walk of the usual shape was not enough."""
        bodies = self._sample_bodies()
        if self.mixed_at > -math.inf:
            return "occluded"
        if sum(body.hidden for body in bodies) > len(bodies) / 3:
            dropout_count = sum(body.filled_fraction > MIN_DROPOUT_FRACTION for body in bodies)
            return "no_depth" if dropout_count > len(bodies) / 3 else "occluded"
        return (self.end_reason or "too_short") if self.has_moved else "not_walking"

    def _sample_bodies(self) -> list[Body]:
        return [sighting.body for sighting in self.sightings[:: len(self.sightings) // 8 + 1]]


@kernel
def compute_outlying_fraction(points: Array, x: float, y: float, radius_m: float) -> float:
    sample, count = points[:: len(points) // 150 + 1], 0
    for index in range(len(sample)):
        count += (sample[index, 0] - x) ** 2 + (sample[index, 1] - y) ** 2 > radius_m**2
    return count / len(sample)
