"""Pictures from cameras that each keep their own time in, frames on one clock out. It reads no clock itself."""

import math
import statistics
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaitway.cameras.base import CameraFault, StreamTiming, Sync
from gaitway.cameras.timing.clock import Clock
from gaitway.cameras.timing.delays import Delays
from gaitway.cameras.timing.heads import HeadFinder
from gaitway.cameras.timing.matching import Matcher
from gaitway.frames import Array, Frame
from gaitway.rig import Rig

MOST_LAG_S = 3.0
MAX_STREAM_LAG_S = 0.25
LOOK_EVERY_S = 0.065  # for a head
WALK_OVER_S, LONGEST_WALK_S = 0.7, 6.0
UNMEASURED = "the cameras' delays are not measured yet: one person must cross the room alone"


class Learnt(NamedTuple):
    """What is known of the cameras before they are opened."""

    delays: Sequence[float] | None = None  # seconds
    swapped: tuple[str, ...] = ()


class Synchronizer:
    """Without a room's `rig` it goes by timestamps and given delays alone."""

    def __init__(self, names: Sequence[str], rig: Rig | None, learnt: Learnt) -> None:
        self.names = names
        self.clocks = [Clock() for _ in names]
        self._given = learnt.delays
        self._matcher = Matcher(len(names))
        self._delays = Delays(rig, learnt.delays) if rig and rig.kind == "room" else None
        if self._delays:
            self._delays.swapped = learnt.swapped
        self._finders = [HeadFinder() for _ in names]
        self._trails: list[list[tuple[float, float, float]]] = [[] for _ in names]
        self._looked = [-math.inf] * len(names)
        self._skews: deque[float] = deque(maxlen=100)
        self._time = -math.inf

    @property
    def delays(self) -> Sequence[float]:
        return self._delays.seconds.tolist() if self._delays else self._given or [0.0] * len(self.names)

    def add(self, camera: int, stamp: float, arrival: float, image: Array) -> list[Frame]:
        """`stamp` is on the camera's clock and `arrival` on the unit's. Returns the frames that it completes."""
        time = self.clocks[camera].place(stamp, arrival)
        if time is None:
            return []
        self._correct_lag(self.clocks[camera])
        if arrival - time > MOST_LAG_S:
            raise CameraFault(f"its pictures come {MOST_LAG_S:g} s late; lower its resolution or frame rate")
        if self._delays and time - self._looked[camera] >= LOOK_EVERY_S:
            self._follow(self._delays, camera, time, image)
        self._matcher.add(camera, time, image)
        frames = []
        while matched := self._matcher.take(self.delays, min(clock.period for clock in self.clocks)):
            times, images = matched
            if (moment := statistics.fmean(times)) > self._time:  # new delays can turn time back
                self._time = moment
                self._skews.append(max(times) - min(times))
                frames.append(Frame(moment, images))
        return frames

    def _correct_lag(self, clock: Clock) -> None:
        """A depth camera drops the frames that it cannot send, so its steady lag is lost time.

        A room's streams can also queue, and only reopening them tells the two apart.
        """
        if clock.lag_s and len(self.clocks) == 1:
            clock.absorb_lag()
        elif clock.lag_s > MAX_STREAM_LAG_S:
            raise CameraFault(f"its timestamps have been {clock.lag_s:.2f} s behind since a pause, so it is reopened")

    def _follow(self, delays: Delays, camera: int, time: float, image: Array) -> None:
        self._looked[camera] = time
        if head := self._finders[camera].find(image):
            self._trails[camera].append((time, *head))
        begun = [trail for trail in self._trails if trail]
        if begun and (
            time - max(trail[-1][0] for trail in begun) > WALK_OVER_S
            or time - min(trail[0][0] for trail in begun) > LONGEST_WALK_S
        ):
            delays.learn([np.reshape(trail, (-1, 3)) for trail in self._trails])
            self._trails = [[] for _ in self.names]

    def learnt(self) -> Learnt:
        if self._delays is None:
            return Learnt(self._given)
        return Learnt(self.delays if self._delays.walks else self._given, self._delays.swapped)

    def report(self) -> Sync:
        delays, swapped = self.learnt()
        doubt = UNMEASURED if delays is None else None
        if swapped:
            doubt = f"{', '.join(swapped[:-1])} and {swapped[-1]} have swapped places"
        cameras = [
            StreamTiming(name, round(1000 * delay, 1), clock.drift_ppm(), clock.lost)
            for name, delay, clock in zip(self.names, self.delays, self.clocks, strict=True)
        ]
        skew = round(1000 * statistics.median(self._skews or [0.0]), 1)
        return Sync(skew, cameras, self._delays.walks if self._delays else 0, doubt, swapped)
