"""Takes the unit's pulse, and says when `health` is due."""

import math
import time
from collections import Counter
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from gaitway.daemon.config import Config
from gaitway.daemon.lookout import LINGER_S, Lookout
from gaitway.daemon.machine import clock_synchronized, temperature
from gaitway.daemon.problems import Problems
from gaitway.daemon.publisher import Publisher
from gaitway.events import Health

PULSE_S = 1.0
REPORT_S = 60.0
JUMP_S = 1.0
MAX_LATENCY_S = 1.0  # half of a name's lifetime
# A change in any of these is published at once.
STATES = "unit", "online", "problems", "cameras", "model", "shadow", "clock_synchronized", "unknown_run", "field"


class Vitals:
    def __init__(self, publisher: Publisher, problems: Problems) -> None:
        self._publisher, self._problems, self._version = publisher, problems, version("gaitway")
        self._began = self.measured = time.monotonic()
        self._offset = time.time() - self._began
        self._fps = self._latency = 0.0
        self._dropped = 0
        self._overloaded = self._delayed = self._jumped = self._reported = -math.inf
        self._states: list[object] = []

    def measure(self, now: float, lookout: Lookout | None) -> None:
        if lookout:
            self._fps, self._latency = lookout.frames / (now - self.measured), lookout.slowest
            lookout.frames, lookout.slowest = 0, 0.0
            if self._latency > MAX_LATENCY_S:
                self._delayed = now
            if lookout.capture.dropped > self._dropped:
                self._dropped, self._overloaded = lookout.capture.dropped, now
        offset = time.time() - time.monotonic()
        if abs(offset - self._offset) > JUMP_S:
            self._jumped = now
        self.measured, self._offset = now, offset
        for part, since, problem in (
            ("load", self._overloaded, "the unit cannot keep up, and is dropping frames"),
            ("latency", self._delayed, f"frames are over {MAX_LATENCY_S:g} s old, so names may be too old to publish"),
            ("clock", self._jumped, "the clock has jumped"),
        ):
            self._problems.report(part, problem if now - since < LINGER_S else None)

    def health(self, config: Config, lookout: Lookout | None, online: bool, extra: dict[str, Any]) -> Health:
        publisher, model = self._publisher, lookout and lookout.pipeline.model
        errors = self._problems.counts + Counter(badge=publisher.bad_badges)
        return Health(
            unit=config.unit,
            time=datetime.now(UTC),
            online=online,
            problems=self._problems.now,
            cameras=lookout.states if lookout else {},
            fps=round(self._fps, 1),
            dropped_frames=self._dropped,
            latency_ms=round(1000 * self._latency, 1),
            model=model.id if model else None,
            shadow=publisher.shadow,
            temperature_c=temperature(),
            clock_synchronized=clock_synchronized(),
            unknown_run=publisher.unknown_run,
            longest_unknown_run=publisher.longest_unknown_run,
            visits=dict(publisher.visits),
            queued_visits=publisher.outbox.waiting,
            lost_visits=publisher.outbox.lost,
            errors=dict(errors),
            version=self._version,
            uptime_s=int(time.monotonic() - self._began),
            sync=lookout.capture.sync() if lookout else None,
            **extra,
        )

    def due(self, now: float, health: Health) -> bool:
        states = [health.lost_visits, *(getattr(health, name) for name in STATES)]
        if due := states != self._states or now - self._reported >= REPORT_S:
            self._states, self._reported = states, now
        return due

    def forget(self) -> None:
        self._states = []
