"""People and things that come and go."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from gaitway.frames import Array
from gaitway.simulator.flesh import LEVEL, LOAD_COLOUR, carried, clothe
from gaitway.simulator.people import Gait, Load, Outfit, Pace, Person
from gaitway.simulator.skeleton import Rhythm, pose
from gaitway.simulator.solids import UP, assemble, box, placed, turn

BRAKING_S = 0.8


class Actor(Protocol):
    """On the scene from `start` to `end`, in seconds."""

    @property
    def start(self) -> float: ...

    @property
    def end(self) -> float: ...

    def solids(self, times: Array) -> Array:
        """[times, parts, columns] in the world."""


class Route:
    """A line through corners on the floor. One of a single point faces the origin."""

    def __init__(self, corners: ArrayLike) -> None:
        self.corners = np.asarray(corners, float) @ np.array([1, 1j])
        self.marks = np.concatenate([[0], np.abs(np.diff(self.corners)).cumsum()])
        self.length = float(self.marks[-1])

    def at(self, distances: Array) -> tuple[Array, Array]:
        """Positions as [N, 3], and headings."""
        behind, here, ahead = (np.interp(distances + step, self.marks, self.corners) for step in (-0.3, 0, 0.3))
        heading = np.angle(ahead - behind if self.length else -here)
        return np.stack([here.real, here.imag, np.zeros(len(here))], axis=-1), heading


@dataclass(frozen=True, eq=False)
class Walker:
    person: Person
    path: ArrayLike  # [N, 2] corners; with one, the person stays there for `wait`
    seed: int = 0  # of how this walk differs from the person's others
    outfit: Outfit | None = None  # in place of the usual one
    pace: Pace = "normal"
    load: Load = "none"
    start: float = 0.0
    wait: float = 0.0  # seconds of standing at the end of the path
    seated: bool = False

    @cached_property
    def route(self) -> Route:
        return Route(self.path)

    @cached_property
    def gait(self) -> Gait:
        return self.person.gait.varied(np.random.default_rng([2, self.person.seed, self.seed]), self.pace)

    @property
    def speed(self) -> float:
        return self.gait.cadence * self.gait.stride

    @property
    def end(self) -> float:
        return self.start + self.route.length / self.speed + self.wait

    def position(self, time: float) -> tuple[float, float]:
        """On the floor below the pelvis, but for its sway."""
        x, y, _ = self.route.at(self._progress(np.array([time]))[0])[0][0]
        return float(x), float(y)

    def solids(self, times: Array) -> Array:
        rng = np.random.default_rng([3, self.person.seed, self.seed])
        distance, effort = self._progress(times)
        rates, offsets = rng.uniform(0.6, 3.0, (5, 3, 1)), rng.uniform(0, 2 * np.pi, (5, 3, 1))
        drift = np.sin(rates * (times - self.start) + offsets).sum(axis=1) / 1.22  # of unit variance
        strides = distance / self.gait.stride + rng.random() + 0.01 * drift[3]
        rhythm = Rhythm(strides, effort * (1 + 0.018 * drift[4]), drift[:3])
        build, outfit = self.person.build, self.outfit or self.person.outfit
        bones = pose(build, self.gait, rhythm, outfit.soles, self.load, self.seated)
        parts = clothe(build, outfit, bones) + carried(build, bones, self.load, rng.uniform(0.85, 1.15))
        position, heading = self.route.at(distance)
        return placed(assemble(parts, len(times)), turn(2, heading), position)

    def _progress(self, times: Array) -> tuple[Array, Array]:
        """The distance walked, and the share of full speed."""
        elapsed, arrival = times - self.start, self.route.length / self.speed
        if not self.wait:
            return self.speed * elapsed, np.ones(len(times))
        left = np.maximum(arrival + BRAKING_S / 2 - elapsed, 0) * (arrival > 0)
        effort = np.minimum(left / BRAKING_S, 1)
        return self.route.length - self.speed * effort * (left - effort * BRAKING_S / 2), effort


@dataclass(frozen=True, eq=False)
class Thing:
    """A box on the floor, which rolls along its path and then stays for `wait`."""

    path: ArrayLike
    size: tuple[float, float, float] = 0.8, 0.55, 0.85  # length, width and height
    speed: float = 1.0
    start: float = 0.0
    wait: float = 0.0

    @property
    def end(self) -> float:
        return self.start + Route(self.path).length / self.speed + self.wait

    def solids(self, times: Array) -> Array:
        route, (length, width, height) = Route(self.path), self.size
        position, heading = route.at(np.minimum(self.speed * (times - self.start), route.length))
        shape = box(height / 2 * UP, LEVEL, (width / 2, length / 2, height / 2), LOAD_COLOUR)
        return placed(assemble([shape], len(times)), turn(2, heading), position)
