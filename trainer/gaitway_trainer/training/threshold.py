"""How much evidence gives a name, and how sure such a name is."""

from collections.abc import Iterable, Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from gaitway.frames import Array
from gaitway_trainer.fitting.base import Demand, Fitter
from gaitway_trainer.training.trials import Attempt, Attempts

NEVER = 1e30  # JSON has no infinity
ENOUGH_STRANGERS = 12  # people; fewer say too little about the tail
LEAST_STRANGERS = ENOUGH_STRANGERS - 1  # evaluation leaves one more out
TAIL = 0.1  # the share of strangers' walks from which it is extrapolated
TAIL_PEOPLE = 6  # at the least: one person's walks are too alike to show its scale
KNOWN_PEOPLE = 40  # what a method's own knowledge of that scale is worth
MARGIN = 2  # aim this many times under the allowed rate, for the strangers who are unlike any trial
TOWARDS_MEMBERS, TOWARDS_MEMBERS_FROM_DECOYS = 0.3, 0.6
FOR_SHORTFALL = 0.6
MEMBER_SPREADS = 4
ROUNDING = 1e-5  # of float32 graphs


def threshold_for(fitter: Fitter, trials: Attempts, demand: Demand) -> float:
    """By the method's own rule, if it has one. `trials` has decoys where too few people are enrolled."""
    if fitter.rule is None:
        return usual_threshold(trials, demand.rate, fitter.tail)
    own = fitter.rule.threshold(evidence_of(trials.decoys or trials.strangers), evidence_of(trials.members), demand)
    return max(own, above_every(trials.strangers)) if trials.decoys else own


def confidence_for(fitter: Fitter, trials: Attempts, threshold: float, demand: Demand) -> tuple[float, float]:
    return fitter.rule.confidence(threshold, demand) if fitter.rule else usual_confidence(trials)


def evidence_of(attempts: Iterable[Attempt]) -> Array:
    return np.array([each.evidence for each in attempts if np.isfinite(each.evidence)])


def usual_threshold(trials: Attempts, rate: float, known_scale: float | None = None) -> float:
    own = evidence_of(each for each in trials.members if each.right)
    if not trials.decoys:
        lax = (
            tail_bound(trials.strangers, rate, known_scale)
            if count_people(trials.strangers) >= LEAST_STRANGERS
            else NEVER
        )
        if not len(own) or lax == NEVER:
            return lax
        # No tail foretells a stranger who has a member's build, so what members can spare goes partly to safety. And
        # where even their best walks fall short, the method is failing at this site, and a margin costs few names.
        shortfall = max(lax - float(np.quantile(own, 0.75)), 0)
        return raised(lax, own, TOWARDS_MEMBERS) + FOR_SHORTFALL * shortfall
    if not len(own) or count_people(trials.decoys) < ENOUGH_STRANGERS:
        return NEVER
    # Decoys are less like a real person than real strangers are, by an amount that cannot be measured here. So the
    # threshold goes most of the way from them to the members, and never below the members' own range.
    lax, typical = max(tail_bound(trials.decoys, rate), above_every(trials.strangers)), float(np.median(own))
    spread = 1.4826 * float(np.median(np.abs(own - typical)))  # a standard deviation that one bad walk cannot widen
    return max(raised(lax, own, TOWARDS_MEMBERS_FROM_DECOYS), typical - MEMBER_SPREADS * spread)


def raised(threshold: float, members: Array, share: float) -> float:
    """By a share of the way up to the members' median."""
    return threshold + share * max(float(np.median(members)) - threshold, 0)


def above_every(strangers: Sequence[Attempt]) -> float:
    nearest = float(evidence_of(strangers).max(initial=-NEVER))
    return nearest + ROUNDING * max(abs(nearest), 1)


def tail_bound(strangers: Sequence[Attempt], rate: float, known_scale: float | None = None) -> float:
    """The evidence that a fresh stranger exceeds at `rate / MARGIN`, if the tail is exponential.

    A few dozen trials cannot show a rate of 1%, so it is extrapolated. The tail's scale is itself an estimate, from as
    many independent values as there are people in it: averaging over that doubt turns the usual `log(odds)` into the
    larger `people * (odds ** (1 / people) - 1)`.
    """
    ranked = sorted((each for each in strangers if np.isfinite(each.evidence)), key=lambda each: -each.evidence)
    if len(ranked) < 2:
        return NEVER
    tail = ranked[: int(np.ceil(TAIL * len(ranked)))]
    while count_people(tail) < TAIL_PEOPLE and len(tail) < len(ranked) - 1:
        tail.append(ranked[len(tail)])
    start, people = ranked[len(tail)].evidence, count_people(tail)
    scale = np.mean([each.evidence - start for each in tail])
    if known_scale:
        scale, people = (people * scale + KNOWN_PEOPLE * known_scale) / (people + KNOWN_PEOPLE), people + KNOWN_PEOPLE
    odds = len(tail) / len(strangers) / (rate / MARGIN)
    bound = start + scale * people * (odds ** (1 / people) - 1)
    # Where there are trials enough to see the rate, they have their say. Equal scores must not pass either.
    return max(float(bound), above_every(ranked[int(len(strangers) * rate / MARGIN) :]))


def count_people(attempts: Sequence[Attempt]) -> int:
    return len({each.person for each in attempts})


def usual_confidence(trials: Attempts) -> tuple[float, float]:
    """Slope and intercept of the log-odds that the best match is right, if as many strangers come as members.

    The targets are Platt's: short of 0 and 1 by what the number of trials leaves in doubt.
    """
    members, strangers = (
        [each for each in group if np.isfinite(each.evidence)]
        for group in (trials.members, [*trials.strangers, *trials.decoys])
    )
    evidence: Array = np.array([each.evidence for each in (*members, *strangers)])
    if not members or not strangers or not evidence.std():
        return 0.0, 0.0
    right = np.array([each.right for each in members] + [False] * len(strangers))
    target = np.where(right, 1 - 1 / (right.sum() + 2), 1 / ((~right).sum() + 2))
    weight = np.repeat([1, len(members) / len(strangers)], [len(members), len(strangers)])
    centre, scale = evidence.mean(), evidence.std()
    curve = LogisticRegression(alpha=1e-4).fit(
        np.tile((evidence - centre) / scale, 2)[:, None],
        np.repeat([1, 0], len(evidence)),
        np.concatenate([weight * target, weight * (1 - target)]),
    )
    slope = max(float(curve.coef_[0, 0] / scale), 0.0)
    return slope, float(curve.intercept_[0] - slope * centre)
