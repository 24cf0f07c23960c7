"""Judging and storing the walks of someone who is enrolling."""

import math
import queue
import statistics
import time
from datetime import UTC, datetime
from typing import Protocol

from msgspec import Struct

from gaitway.field.walks import WalkStore
from gaitway.methods import method_named
from gaitway.pipeline.replay import extract_probe_features
from gaitway.pipeline.visit import Visit
from gaitway.reasons import REASONS

LABEL = "normal"
SAME_HEIGHT_M = 0.05
MOST_WAITING = 8


class Verdict(Struct):
    problem: str | None = None


class Desk(Protocol):
    """What the `enrol` command drives, whether the unit is in service or not."""

    def begin(self) -> None:
        """Pay no heed to anyone who came into view before now."""

    def next_walk(self, timeout: float) -> Verdict | None: ...

    def keep(self) -> None:
        """Store the latest walk, which was good."""


class Enrolment:
    def __init__(self, person: str, method: str, store: WalkStore) -> None:
        self.person, self.method, self.store = person, method_named(method), store
        self._closed: queue.Queue[tuple[Visit, bool]] = queue.Queue(MOST_WAITING)
        self._since = time.monotonic()
        self._good: Visit | None = None
        self._heights: list[float] = []

    def offer(self, visit: Visit, trusted: bool) -> None:
        """For the thread that runs the pipeline."""
        if not self._closed.full():
            self._closed.put((visit, trusted))

    def begin(self) -> None:
        self._since = time.monotonic()

    def next_walk(self, timeout: float) -> Verdict | None:
        self._good = None
        try:
            visit, trusted = self._closed.get(timeout=timeout)
        except queue.Empty:
            return None
        if visit.began < self._since or visit.direction == "away":  # going back to the start
            return None
        problem = self._problem(visit) if trusted else "the camera's view cannot be trusted; run `gaitway check`"
        self._good = None if problem else visit
        return Verdict(problem)

    def keep(self) -> None:
        if visit := self._good:
            self.store.add(self.person, LABEL, visit.sightings, datetime.now(UTC))
            self._heights.append(visit.height())
        self._good = None

    def _problem(self, visit: Visit) -> str | None:
        if visit.others or visit.scored_approach.mixed_at > -math.inf:
            return "someone else was in view; wait until the way is empty"
        if visit.scored_approach.has_odd_shape():  # the walker's own sightings do not show a trolley
            return str(REASONS["odd_shape"])
        features = extract_probe_features(visit.sightings, visit.scheduler.kind, self.method)
        if isinstance(features, str):
            return str(REASONS[features])
        if visit.person not in (None, self.person):
            return "that walker was recognised as someone else who is enrolled"
        if self._heights and abs(visit.height() - statistics.median(self._heights)) > SAME_HEIGHT_M:
            return "that walker's height differs from the earlier walks; was it someone else?"
        return None
