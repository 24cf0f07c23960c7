"""From the camera to events, with no name from a view that cannot be trusted."""

import math
import time
from collections.abc import Callable, Sequence

from gaitway.daemon.capture import Capture
from gaitway.daemon.loader import Setup, explain
from gaitway.daemon.problems import Problems
from gaitway.errors import BadInput
from gaitway.events import CameraState, Event
from gaitway.frames import Frame
from gaitway.pipeline import Pipeline
from gaitway.pipeline.visit import Visit

WAIT_S = 0.1
STALL_S, STALL_FRAMES = 1.5, 3
FIRST_FRAME_S = 10.0
REOPEN_FROZEN_S = 10.0
HUNG_S = 90.0  # far longer than any driver takes to open
LINGER_S = 5.0  # a passing problem stays on show for so long
WALKING_SPEED = 0.5
WHOLE_WALK_M = 3.0

Emit = Callable[[Frame, Pipeline, Sequence[Event]], None]


def is_whole_walk(visit: Visit) -> bool:
    return math.dist(visit.track.origin, visit.track.position) >= WHOLE_WALK_M


class Lookout:
    def __init__(
        self, setup: Setup, emit: Emit, barred: Callable[[str], bool], problems: Problems, after: "Lookout | None"
    ) -> None:
        self._emit, self._problems = emit, problems
        self._rig, self._view = setup.plan.site.rig, setup.sight.view
        self.pipeline = Pipeline(setup.plan.config.unit, self._rig.kind, setup.sight.vision, None)
        self.pipeline.barred = barred
        if after and after.pipeline.kind == self.pipeline.kind:  # a reload must not forget who waits at the door
            self.pipeline.doorway = after.pipeline.doorway
        self.capture: Capture = Capture(setup.plan.opener, self._rig, after.capture if after else None)
        self.states: dict[str, CameraState] = dict.fromkeys(self._view.states, "starting")
        self.frames, self.slowest = 0, 0.0
        self._patience = max(STALL_S, STALL_FRAMES / self._rig.fps)
        self._last: Frame | None = None
        self._doubt: str | None = None
        self._disputed: str | None = None  # stands until a whole walk passes without complaint
        self._failed = self._reopened = -math.inf

    @property
    def sees(self) -> bool:
        return not self._doubt and all(state == "ok" for state in self.states.values())

    def hung(self, now: float) -> bool:
        """Only a new process can free a thread that is stuck in a driver."""
        return now - self.capture.alive > HUNG_S

    def step(self) -> None:
        if not (frame := self.capture.take(WAIT_S)):
            self._check_silence()
            return
        # The wall clock is read afresh for each frame, so that a jump of it is never carried along.
        frame = Frame(frame.time, frame.images, time.time() - max(time.monotonic() - frame.time, 0))
        try:
            if self._view.due(frame) or self.states is not self._view.states:
                self._check_view(frame)
            if self._view.usable:
                events, self._last = self.pipeline.process(frame), frame
                if self._disputed and any(map(is_whole_walk, self.pipeline.closed)):
                    self._disputed = None
            else:
                events = self._abandon()
        except BadInput as error:  # a walker has shown that the cameras disagree
            self._disputed, events = str(error), self._start_over()
        except Exception as error:
            self._problems.report("pipeline", explain(error))
            self._failed, events = time.monotonic(), self._start_over()
        if self._last is frame or self._view.fits(frame):
            self._emit(frame, self.pipeline, events)
        elif self._last and events:
            self._emit(self._last, self.pipeline, events)
        self.frames, self.slowest = self.frames + 1, max(self.slowest, time.monotonic() - frame.time)

    def finish(self) -> None:
        """Closes the open visits."""
        if self._last and (events := self.pipeline.finish()):
            self._emit(self._last, self.pipeline, events)

    def _abandon(self) -> list[Event]:
        self.pipeline.trusted = False
        return self.pipeline.finish()

    def _start_over(self) -> list[Event]:
        old = self.pipeline
        try:
            events = self._abandon()
        except Exception:  # it is already reported
            events = []
        self.pipeline = Pipeline(old.unit, old.kind, old.vision.afresh(), old.model)
        self.pipeline.barred, self.pipeline.trusted, self.pipeline.doorway = old.barred, False, old.doorway
        return events

    def _check_view(self, frame: Frame) -> None:
        velocities = [track.velocity for track in self.pipeline.visits if track.velocity]
        self._view.check(frame, any(math.hypot(*velocity) > WALKING_SPEED for velocity in velocities))
        sync, now = self.capture.sync(), time.monotonic()
        self.states, self._doubt = self._view.states, self._disputed or (sync.doubt if sync else None)
        self.pipeline.trusted = self._view.trusted and not self._doubt and now - self._failed > LINGER_S
        self._problems.report("camera", self._view.problem or self._doubt)
        if now - self._failed > LINGER_S:
            self._problems.report("pipeline", None)
        if "frozen" not in self.states.values():
            self._reopened = now
        elif now - self._reopened > REOPEN_FROZEN_S:
            self._reopened = now
            self.capture.reopen()

    def _check_silence(self) -> None:
        fault, latest = self.capture.fault, self.capture.latest
        if fault or time.monotonic() - (latest or self.capture.began) > (self._patience if latest else FIRST_FRAME_S):
            state: CameraState = "unplugged" if fault else "stalled"
            self.states = dict.fromkeys(self.states, state)
            self._problems.report("camera", fault or "no pictures are coming")
            self.pipeline.trusted = False
            self.finish()
