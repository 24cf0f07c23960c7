"""How well each method does on a site's own enrolled walks."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from gaitway.errors import BadInput
from gaitway_trainer.evaluation.ranking import by_label, one_walk, ranks, sweep
from gaitway_trainer.evaluation.results import Evaluation, MethodResult
from gaitway_trainer.fitting import fitter_named
from gaitway_trainer.fitting.base import Demand
from gaitway_trainer.training import STRANGER_RATE, check_rate, put_on_trial, require_walks
from gaitway_trainer.training.advice import look_alikes, poor_enrolments
from gaitway_trainer.training.enrolment import Enrolment, read_enrolment
from gaitway_trainer.training.rates import OperatingPoint, Rate, operating_point, share_named
from gaitway_trainer.training.threshold import threshold_for
from gaitway_trainer.training.trials import Attempts, people_of

CURVE_POINTS = 100


def evaluate(
    site: Path, methods: Sequence[str], masks: bool = False, stranger_rate: float = STRANGER_RATE, cached: bool = True
) -> Evaluation:
    check_rate(stranger_rate)
    enrolments = read_enrolment([site], methods, masks, cached)
    results = [judge(site, method, enrolment, stranger_rate, cached) for method, enrolment in enrolments.items()]
    return Evaluation(site, results[0].enrolment.kind, masks, stranger_rate, results)


def judge(site: Path, method: str, enrolment: Enrolment, rate: float, cached: bool) -> MethodResult:
    require_walks(enrolment, site)
    examples, kind, fitter = enrolment.examples, enrolment.kind, fitter_named(method)
    if len(examples) == len(people_of(examples)):
        raise BadInput(site / "enrol", "nobody has two usable walks, so none can be left out to test on")
    in_training = put_on_trial(fitter.fit(examples, kind), examples, kind, method, site, cached)
    rule = partial(threshold_for, fitter, demand=Demand(len(people_of(examples)), kind, rate))
    threshold, trials = rule(in_training), in_training._replace(decoys=())
    return MethodResult(
        method,
        enrolment,
        one_walk=one_walk(fitter, examples, kind),
        left_out=by_label(trials.members, ranks),
        named=by_label(trials.members, lambda group: share_named(group, threshold, right=True)),
        chosen=operating_point(trials, threshold)._replace(strangers=unseen_strangers(in_training, rule)),
        curve=curve(trials),
        look_alikes=look_alikes(trials, examples, threshold),
        poor=poor_enrolments(trials, examples, threshold),
        sweep=sweep(examples) if method == "fgde" else {},
    )


def unseen_strangers(trials: Attempts, rule: Callable[[Attempts], float]) -> Rate:
    """A threshold clears the very trials that set it, so each person meets one that was set without theirs."""
    named = 0
    for person in {each.person for each in trials.strangers}:
        others = trials._replace(strangers=[each for each in trials.strangers if each.person != person])
        threshold = rule(others)
        named += sum(each.person == person and each.evidence >= threshold for each in trials.strangers)
    return Rate(named, len(trials.strangers))


def curve(trials: Attempts) -> list[OperatingPoint]:
    """At even steps through all the evidence, and at each of the best strangers', where a door would operate."""
    members, strangers = (
        sorted(each.evidence for each in group if np.isfinite(each.evidence))
        for group in (trials.members, trials.strangers)
    )
    steps = np.quantile(members + strangers or [0], np.linspace(0, 1, CURVE_POINTS))
    thresholds = np.unique([*steps, *np.nextafter(strangers[-CURVE_POINTS // 4 :], np.inf)])
    return [operating_point(trials, threshold) for threshold in thresholds.tolist()]
