"""What a method provides to the unit. Its fitting lives in the trainer."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from gaitway.frames import Array
from gaitway.rig import Kind
from gaitway.vision.body import Sighting

Settings = Mapping[str, Any]  # the method's JSON in the model file
Graph = Callable[[Array], list[Array]]  # an ONNX graph: one float32 input, and all its outputs


class Observer(Protocol):
    """Watches one person through one visit."""

    def add(self, sighting: Sighting) -> None:
        """Called for every frame in which the person is not hidden, whole or not."""

    def features(self) -> Array | None:
        """[rows, columns] float32 for the walk so far, or None while it is too short."""


class Match(NamedTuple):
    scores: Array  # one for each enrolled person; higher is more alike
    evidence: float  # that this is the best-scoring person and no stranger; the threshold applies to it


@dataclass(frozen=True)
class Method:
    kinds: tuple[Kind, ...]
    observer: Callable[[Kind], Observer]
    match: Callable[[Mapping[str, Graph], Settings, Array], Match]
    fastest_fps: Callable[[Kind], float] = lambda kind: math.inf  # its observer has no use for more frames
