"""Fitting `metric`: what varies between a person's walks, what varies between people, and the two experts."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.covariance import empirical_covariance

from gaitway.frames import Array
from gaitway.methods.metric.fusion import match
from gaitway.methods.metric.layout import CADENCE, SEEN, STATURE, STRIDE
from gaitway.rig import Kind
from gaitway_trainer.fitting.base import Example, Fit, Fitter, Rule
from gaitway_trainer.fitting.metric.expert import Expert
from gaitway_trainer.fitting.metric.outfits import changes_of_outfit
from gaitway_trainer.fitting.metric.threshold import confidence, threshold
from gaitway_trainer.fitting.metric.variation import STATURE_SPREAD, Variation, square
from gaitway_trainer.fitting.metric.weights import weights_for

SEVERAL_OUTFITS_M = {"corridor": (0.0026, 0.0038), "room": (0.004, 0.0046)}  # see `outfits_shown`
SHOWN = 0.8  # the share of what clothes change that several outfits show for themselves
SAME_OUTFIT = 0.01  # and the share by which one outfit changes as it is worn
CAMERAS = 2  # the one that enrolled and the one that sees may both be off
NEIGHBOURS = 1  # rows
LASTING_POSTURE = 0.7
PRIOR_WALKS, PRIOR_PEOPLE = 4, 6  # how much what is assumed weighs against what is measured
UNMEASURED_M = 0.005  # the spread that is assumed when nobody has two walks
UNMEASURED_SHARES = 0.25, 0.6  # and then, as shares of the spread between people: for build, and for posture and motion
FINEST_M = 0.0003


class Trust(NamedTuple):
    """How far an expert goes by the covariances that enrolment shows. All are shares."""

    usual: float  # of a person's scatter: a few odd walks make the rest, and the heavy tail allows for those
    rough_within: float  # of the correlations, given over to those of neighbouring rows
    rough_between: float
    assumed_between: float  # and given over to those of outfits and walks
    lasting: float  # of what differs between enrolments, which is the person and not their day


TRUST = {  # for shape and for motion
    "corridor": (Trust(0.5, 0.25, 0.06, 0.2, 0.8), Trust(0.27, 0.2, 0.2, 0.2, 0.7)),
    "room": (Trust(0.75, 0.35, 0.075, 0.3, 0.6), Trust(0.41, 0.27, 0.2, 0.26, 0.5)),
}


def fit(examples: Sequence[Example], kind: Kind) -> Fit:
    walks = np.array([example.looks[-1][0] for example in examples], float)
    _, whose = np.unique([example.person for example in examples], return_inverse=True)
    people = np.array([walks[whose == person].mean(0) for person in range(whose.max() + 1)])
    variation = Variation(kind, people, np.array([example.changes for example in examples], float))
    scatter = scatter_within(walks - people[whose], people, variation)
    shown, each = outfits_shown(scatter, variation), len(walks) / len(people)
    clothes, pace, loads = variation.clothes(), variation.pace(), variation.loads()
    unshown = clothes * (1 - SHOWN * shown)

    def expert(chosen: Array, trust: Trust, alike: list[Array]) -> Expert:
        """Its guesses: what each of `alike` adds to the enrolled clothes, and then other clothes."""
        within = trust.usual * shrunk(scatter, (trust.rough_within, variation.alike(NEIGHBOURS)))
        guesses = [((within + added) / each, [within + added + load for load in loads]) for added in alike]
        guesses += [(within / each + unshown, [within + unshown + pace + load for load in loads])]
        return Expert(chosen, people, between_people(people, within + clothes, variation, trust), guesses)

    of_shape, of_motion = TRUST[kind]
    whole_walk = np.isin(np.arange(walks.shape[1]), [STATURE, CADENCE, STRIDE])
    experts = {
        "shape": expert(
            variation.still | variation.stature, of_shape, [SAME_OUTFIT * clothes + CAMERAS * variation.camera()]
        ),
        "motion": expert(variation.moving | whole_walk, of_motion, []),
    }
    settings: dict[str, Any] = {name: expert.settings() for name, expert in experts.items()}
    settings |= {"weights": weights_for(kind, shown), "usual_sight_m": 0.95 * float(np.median(walks[:, SEEN]))}
    return Fit(settings, partial(match, experts, settings), lambda: {n: e.graph() for n, e in experts.items()})


def scatter_within(deviations: Array, people: Array, variation: Variation) -> Array:
    if not (freedom := len(deviations) - len(people)):
        shares = np.where((variation.widens > 0) | variation.stature, *UNMEASURED_SHARES)
        seen = square(shares) * scatter_between(people)
        return np.asarray((seen + UNMEASURED_M**2 * variation.alike(NEIGHBOURS)) / len(people))
    measured = empirical_covariance(deviations, assume_centered=True) * len(deviations) / freedom
    along_curve = variation.alike(4)
    assumed = square(np.sqrt(along_curve @ np.diag(measured) / along_curve.sum(1))) * variation.alike(NEIGHBOURS)
    return np.asarray((freedom * measured + PRIOR_WALKS * assumed) / (freedom + PRIOR_WALKS))


def scatter_between(people: Array) -> Array | float:
    return np.asarray(empirical_covariance(people) * len(people)) if len(people) > 1 else 0.0


def between_people(people: Array, days: Array, variation: Variation, trust: Trust) -> Array:
    """Where too few are enrolled to show it, people differ in size, and as one person's `days` do."""
    assumed = days + STATURE_SPREAD**2 * square(variation.stature)
    blend = (scatter_between(people) + PRIOR_PEOPLE * assumed) / (len(people) - 1 + PRIOR_PEOPLE)
    rough = trust.rough_between, variation.alike(NEIGHBOURS)
    like_days = trust.assumed_between, assumed / square(np.sqrt(np.diag(assumed)))
    lasting = np.sqrt(np.where(variation.forward > 0, LASTING_POSTURE, trust.lasting))
    return np.asarray(square(lasting) * shrunk(blend, rough, like_days))


def outfits_shown(within: Array, variation: Variation) -> float:
    """From 0 to 1: whether people enrolled in several outfits, going by how steady their shoulders are."""
    shoulders = (variation.widens > 0) & variation.between(15, 18)
    return float(np.interp(np.median(np.diag(within)[shoulders]) ** 0.5, SEVERAL_OUTFITS_M[variation.kind], (0, 1)))


def shrunk(covariance: Array, *towards: tuple[float, Array]) -> Array:
    """Towards other correlations, each with its share."""
    spreads = square(np.sqrt(np.diag(covariance) + FINEST_M**2))
    return np.asarray(covariance + sum(share * (spreads * other - covariance) for share, other in towards))


METRIC = Fitter(fit, Rule(threshold, confidence), changes_of_outfit)
