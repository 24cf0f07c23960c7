"""Counts, and what they prove."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import betaincinv

from gaitway_trainer.training.trials import Attempt, Attempts

CONFIDENCE = 0.95


class Rate(NamedTuple):
    """Each bound is exact (Clopper and Pearson) and one-sided, and takes the trials to be independent."""

    hits: int
    trials: int

    @property
    def share(self) -> float:
        return self.hits / self.trials if self.trials else 0.0

    @property
    def upper(self) -> float:
        misses = self.trials - self.hits
        return float(betaincinv(self.hits + 1, misses, CONFIDENCE)) if misses else 1.0

    @property
    def lower(self) -> float:
        return 1 - Rate(self.trials - self.hits, self.trials).upper


class OperatingPoint(NamedTuple):
    threshold: float
    named: Rate  # members' walks that get the right name
    misnamed: Rate  # members' walks that get a wrong one
    strangers: Rate  # strangers' walks that get any


def share_named(attempts: Sequence[Attempt], threshold: float, right: bool = False) -> Rate:
    names = [(each.get_name(threshold), each.person) for each in attempts]
    return Rate(sum(name is not None and (name == person) == right for name, person in names), len(attempts))


def operating_point(trials: Attempts, threshold: float) -> OperatingPoint:
    return OperatingPoint(
        threshold,
        share_named(trials.members, threshold, right=True),
        share_named(trials.members, threshold),
        share_named([*trials.strangers, *trials.decoys], threshold),
    )


def measurements(trials: Attempts, threshold: float, stranger_rate: float) -> dict[str, Any]:
    """For the model file. One person's walks are not independent, so `stranger_people` gives the sounder bound."""
    passed = {each.person for each in trials.strangers if each.evidence >= threshold}
    rates = {
        "named": share_named(trials.members, threshold, right=True),
        "misnamed": share_named(trials.members, threshold),
        "strangers": share_named(trials.strangers, threshold),
        "stranger_people": Rate(len(passed), len({each.person for each in trials.strangers})),
        "decoys": share_named(trials.decoys, threshold),
    }
    measured: dict[str, Any] = {"stranger_rate": stranger_rate}
    for name, rate in rates.items():
        measured[name] = rate._asdict() | {"lower": round(rate.lower, 4), "upper": round(rate.upper, 4)}
    if evidence := [each.evidence for each in (*trials.strangers, *trials.decoys) if np.isfinite(each.evidence)]:
        measured["stranger_evidence"] = np.percentile(evidence, range(101)).round(4).tolist()
    return measured
