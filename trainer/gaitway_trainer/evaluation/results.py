"""What an evaluation finds: plain data, for the terminal and the report."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from gaitway.rig import Kind
from gaitway_trainer.training.advice import LookAlike, PoorEnrolment
from gaitway_trainer.training.enrolment import Enrolment
from gaitway_trainer.training.rates import OperatingPoint, Rate

OVERALL = "overall"


class Ranks(NamedTuple):
    first: Rate
    fifth: Rate  # within the best five


@dataclass(frozen=True)
class MethodResult:
    method: str
    enrolment: Enrolment  # the walks used and skipped
    one_walk: dict[str, Ranks]  # the paper's protocol, by label and then `OVERALL`
    left_out: dict[str, Ranks]  # each walk against the others, likewise
    named: dict[str, Rate]  # each walk against the others, likewise
    chosen: OperatingPoint  # at training's threshold; each stranger meets one that was set without them
    curve: list[OperatingPoint]  # by rising threshold
    look_alikes: list[LookAlike]
    poor: list[PoorEnrolment]
    sweep: dict[float, dict[str, Ranks]] = field(default_factory=dict)  # `one_walk` at each power `p`, for `fgde`


@dataclass(frozen=True)
class Evaluation:
    site: Path
    kind: Kind
    masks: bool
    stranger_rate: float  # allowed
    methods: list[MethodResult]
