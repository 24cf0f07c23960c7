"""The threshold and the confidence for `metric`, whose evidence keeps one scale at any site."""

import math
from typing import NamedTuple

import numpy as np

from gaitway.frames import Array
from gaitway_trainer.fitting.base import Demand

USUAL_RATE = 0.01
AIM = 0.7  # of the allowed rate: the tail is an estimate
COUNTABLE = 0.05  # the least share of strangers that a few dozen people can show
ENOUGH_TO_COUNT = 1.5  # strangers expected above the threshold
ODDS = 3.0  # that a name is right at the usual rate's threshold, as a logarithm
ODDS_SLOPE = 0.22  # and what each further unit of evidence adds


class Scale(NamedTuple):
    """How strangers' evidence runs. Overlapping features make it larger than a true log likelihood ratio."""

    alone: float  # what they exceed at `AIM` of the usual rate, with one person enrolled
    crowding: float  # how much higher that is for e times as many people
    tail: float  # and for e times as few strangers
    members: float  # their usual median; any more is taken to mean that all evidence is overstated


SCALES = {
    "corridor": Scale(alone=11.8, crowding=1.5, tail=5.5, members=90),
    "room": Scale(alone=8.5, crowding=1.7, tail=4.5, members=85),
}


def threshold(strangers: Array, members: Array, demand: Demand) -> float:
    """The highest of several estimates."""
    scale, aim = SCALES[demand.kind], AIM * demand.rate
    overstated = max(float(np.median(members)) / scale.members if len(members) else 0, 1)
    estimates = [overstated * expected(demand)]
    if len(strangers):
        # A few dozen people cannot show a rate of 1%, so the usual tail is put on what they do show.
        estimates.append(np.quantile(strangers, 1 - COUNTABLE) + overstated * scale.tail * math.log(COUNTABLE / aim))
        if demand.people * demand.rate >= ENOUGH_TO_COUNT:
            estimates.append(np.quantile(strangers, 1 - aim))
    return float(max(estimates))


def expected(demand: Demand) -> float:
    scale = SCALES[demand.kind]
    least = scale.alone + scale.crowding * math.log(demand.people) + scale.tail * math.log(USUAL_RATE / demand.rate)
    return max(least, -math.log(demand.rate))


def confidence(threshold: float, demand: Demand) -> tuple[float, float]:
    """Enrolled walks are too good to show how members fare on other days, so this follows from the threshold."""
    slope = ODDS_SLOPE * expected(demand) / threshold
    return slope, ODDS - ODDS_SLOPE * expected(demand._replace(rate=USUAL_RATE))
