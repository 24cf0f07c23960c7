"""What the simulated corridor and room have in common."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal

import numpy as np

from gaitway.frames import Array, Frame
from gaitway.rig import Rig
from gaitway.simulator.actors import Actor, Thing, Walker
from gaitway.simulator.flesh import LEVEL
from gaitway.simulator.people import Person
from gaitway.simulator.solids import COLUMNS, Colour, Part, assemble, box

Action = Literal["walk", "away", "stop", "stand", "sit", "trolley", "object"]

STAY_S = 4.0
POSED_AT_ONCE = 256  # frames


@dataclass(frozen=True, kw_only=True)
class Stage(ABC):
    """A place and its cameras. `dataclasses.replace` gives the same place with a moved camera or another light."""

    width: int
    height: int
    fps: float = 15.0
    knocked_deg: float = 0.0  # how far the first camera has tilted since it was calibrated
    given: Rig | None = None  # a site's own cameras, in place of those that the other fields describe
    obstacles: tuple[Thing, ...] = ()  # fixed at the start of their paths, so part of the background

    @property
    @abstractmethod
    def rig(self) -> Rig: ...

    @abstractmethod
    def path(self, seed: int = 0, bend: float | None = None) -> Array:
        """A way through the view, whose middle is `bend` metres to the side of a straight one."""

    @abstractmethod
    def images(self, solids: Array, rng: np.random.Generator) -> tuple[Array, ...]: ...

    def walker(self, person: Person | int, seed: int = 0, **how: Any) -> Walker:
        """One of a person's walks through the view. `how` sets further fields of `Walker`."""
        person = Person.seeded(person) if isinstance(person, int) else person
        return replace(Walker(person, self.path(person.seed * 1009 + seed), seed), **how)

    def actor(self, action: Action, person: Person | int = 0, seed: int = 0, **how: Any) -> Actor:
        walker = self.walker(person, seed, **how)
        path = np.asarray(walker.path)
        middle, wait = int(0.55 * len(path)), walker.wait or STAY_S
        match action:
            case "away":
                return replace(walker, path=path[::-1])
            case "stop":
                return replace(walker, path=path[: middle + 1], wait=wait)
            case "stand" | "sit":
                return replace(walker, path=path[middle : middle + 1], wait=wait, seated=action == "sit")
            case "trolley":
                return replace(walker, load="trolley")
            case "object":
                return Thing(path, start=walker.start)
        return walker

    def film(self, *actors: Actor, seconds: float | None = None, seed: int = 0) -> Iterator[Frame]:
        """Frames timed from 0, until the last actor has left. `seed` is the sensor noise's."""
        rng = np.random.default_rng([4, seed])
        count = math.ceil(self.rig.fps * (max(actor.end for actor in actors) if seconds is None else seconds))
        for first in range(0, count, POSED_AT_ONCE):
            times = np.arange(first, min(first + POSED_AT_ONCE, count)) / self.rig.fps
            for time, solids in zip(times, solids_at(actors, times), strict=True):
                yield Frame(float(time), self.images(solids, rng))

    def background(self, frames: int = 20) -> list[Frame]:
        return list(self.film(seconds=(frames - 0.5) / self.rig.fps, seed=2**31))

    def _scenery(self, parts: list[Part]) -> Array:
        fixed = [thing.solids(np.array([thing.start]))[0] for thing in self.obstacles]
        return np.concatenate([assemble(parts)[0], *fixed])


def solids_at(actors: Sequence[Actor], times: Array) -> list[Array]:
    """The solids of whoever is there at each time."""
    present = [[np.empty((0, COLUMNS))] for _ in times]
    for actor in actors:
        if len(there := np.flatnonzero((times >= actor.start) & (times < actor.end))):
            for n, solids in zip(there, actor.solids(times[there]), strict=True):
                present[n].append(solids)
    return [np.concatenate(each) for each in present]


def block(low: tuple[float, float, float], high: tuple[float, float, float], colour: Colour = (170, 175, 180)) -> Part:
    """The box between two corners."""
    length, width, height = np.subtract(high, low) / 2
    return box(np.add(low, high) / 2, LEVEL, (width, length, height), colour)


def curve(start: complex, end: complex, bend: float) -> Array:
    share = np.linspace(0, 1, 41)
    line = start + (end - start) * (share + 1j * bend / abs(end - start) * np.sin(np.pi * share))
    return np.stack([line.real, line.imag], axis=-1)


@cache
def _noise(size: int) -> Array:
    return np.random.default_rng(5).standard_normal(2 * size + 2**16, np.float32)


def noise(shape: tuple[int, ...], rng: np.random.Generator) -> Array:
    """Unit normal noise, cut from a stock: drawing it afresh would cost more than the rest of a frame."""
    stock = _noise(size := math.prod(shape))
    first = rng.integers(len(stock) - size)
    return stock[first : first + size].reshape(shape)
