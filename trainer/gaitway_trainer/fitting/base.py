"""What a method provides to the trainer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from gaitway.frames import Array
from gaitway.methods.base import Match
from gaitway.rig import Kind
from gaitway.vision.body import Sighting


@dataclass(frozen=True, eq=False)
class Example:
    """One enrolled walk."""

    person: str
    label: str
    looks: list[Array]  # the features at each look that a unit would take, in order; never empty
    changes: Array | None = None  # what the fitter's `vary` made of it


@dataclass(frozen=True, eq=False)
class Fit:
    """Scores are in the order of the people's sorted names."""

    settings: dict[str, Any]
    match: Callable[[Array], Match]  # without ONNX: what the exported graphs must agree with
    export: Callable[[], dict[str, bytes]]  # the ONNX graphs, by name


class Demand(NamedTuple):
    """What a threshold is asked for."""

    people: int  # enrolled
    kind: Kind
    rate: float  # of strangers' walks that may get a name


class Rule(NamedTuple):
    """For a method that knows more of its evidence than trials show."""

    threshold: Callable[[Array, Array, Demand], float]  # from the evidence of strangers, and of members
    confidence: Callable[[float, Demand], tuple[float, float]]  # from the threshold: see `Manifest.confidence`


@dataclass(frozen=True)
class Fitter:
    fit: Callable[[Sequence[Example], Kind], Fit]
    rule: Rule | None = None  # in place of the usual one
    vary: Callable[[Sequence[Sighting], Kind], Array] | None = None  # invents changes to an enrolled walk
    tail: float | None = None  # if it is known, how much more evidence e times fewer strangers reach
