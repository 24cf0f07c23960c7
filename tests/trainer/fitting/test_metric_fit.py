"""The statistics of `metric`, against SciPy's densities and against populations whose answers are known."""

import numpy as np
import pytest
from scipy.stats import multivariate_t

from gaitway.methods.metric.fusion import likelihoods
from gaitway.methods.metric.layout import HEADER, LAYOUTS, SEEN, STATURE
from gaitway.model import open_graph
from gaitway_trainer.fitting.base import Demand, Example
from gaitway_trainer.fitting.metric import fit
from gaitway_trainer.fitting.metric.expert import TAIL, Expert
from gaitway_trainer.fitting.metric.threshold import confidence, threshold
from gaitway_trainer.fitting.metric.variation import Variation

WIDTH = HEADER + len(LAYOUTS["corridor"].term)
NONE = np.array([])
CHANGES = np.random.default_rng(2).normal(0, 0.001, (6, WIDTH))


@pytest.mark.parametrize("count", [1, 2, 7])
def test_an_exported_expert_gives_the_textbook_likelihood_ratio(count):
    rng = np.random.default_rng(count)
    between, enrolment, walk = (np.cov(rng.normal(0, size, (5, 30))) for size in (2, 0.5, 1))
    people, probe = rng.normal(0, 2, (count, 5)), rng.normal(0, 2, (1, 5))
    expert = Expert(np.ones(5, bool), people, between, [(enrolment, [walk])])
    ((logs,),) = likelihoods(*open_graph(expert.graph())(probe), expert.settings())

    doubt = np.linalg.inv(np.linalg.inv(between) + np.linalg.inv(enrolment))
    means = people.mean(0) + (people - people.mean(0)) @ np.linalg.inv(enrolment) @ doubt
    anyone = multivariate_t(people.mean(0), walk + between, TAIL).logpdf(probe)
    expected = [multivariate_t(mean, walk + doubt, TAIL).logpdf(probe) - anyone for mean in means]
    assert logs[:-1] - logs[-1] == pytest.approx(expected, abs=1e-3)


def population(count, seed=0):
    people = np.random.default_rng(seed).normal(0.1, 0.01, (count, WIDTH))
    people[:, SEEN], people[:, STATURE] = 2.0, 1.7
    return people


def fitted(people, walks=4):
    rng = np.random.default_rng(1)
    looks = [
        (f"{n:02}", person + rng.normal(0, 0.003, (1, WIDTH))) for n, person in enumerate(people) for _ in range(walks)
    ]
    return fit([Example(name, "", [look], CHANGES) for name, look in looks], "corridor")


def test_invented_variations_are_covariances():
    variation = Variation("corridor", population(5), CHANGES[None])
    for each in (variation.clothes(), variation.camera(), variation.pace(), *variation.loads()):
        assert np.allclose(each, each.T) and np.linalg.eigvalsh(each)[0] > -1e-12


@pytest.mark.parametrize(("count", "walks"), [(10, 1), (1, 4), (2, 4), (10, 2)])
def test_members_pass_and_strangers_do_not(count, walks):
    people = population(count + 10)
    matches = list(map(fitted(people[:count], walks).match, people[:, None]))
    least = threshold(NONE, NONE, Demand(count, "corridor", 0.01))
    assert [match.scores.argmax() for match in matches[:count]] == list(range(count))
    assert [match.evidence > least for match in matches] == [True] * count + [False] * 10


def test_twins_are_not_told_apart_by_a_coin_toss_and_a_glimpse_counts_for_little():
    people = population(6)
    people[1] = people[0]
    examples = [
        Example(f"{n}", "", [person[None] + noise], CHANGES)
        for n, person in enumerate(people)
        for noise in (-1e-3, 1e-3)
    ]
    match = fit(examples, "corridor").match
    assert match(people[:1]).evidence < 1 < match(people[2:3]).evidence
    glimpse = people[2:3].copy()
    glimpse[0, SEEN] /= 4
    assert match(glimpse).evidence < match(people[2:3]).evidence / 10


@pytest.mark.parametrize(("people", "draw"), [(50, "normal"), (500, "normal"), (500, "gumbel")])
def test_the_threshold_holds_the_rate_where_strangers_score_high(people, draw):
    sample = getattr(np.random.default_rng(0), draw)
    fresh = sample(60, 10, 200_000)
    demand = Demand(people, "corridor", 0.01)
    rates = [np.mean(fresh > threshold(sample(60, 10, 4 * people), NONE, demand)) for _ in range(50)]
    assert 0.003 < np.mean(rates) <= 0.01


def test_evidence_that_members_can_spare_raises_the_threshold():
    demand = Demand(40, "corridor", 0.01)
    faint, clear, clearer = (threshold(NONE, np.array([-50, median, 900]), demand) for median in (40, 130, 260))
    assert faint == threshold(NONE, NONE, demand) < clear < 130 / 2 and clearer == pytest.approx(2 * clear)


def test_confidence_is_the_same_for_the_same_evidence_whatever_rate_is_allowed():
    demands = [Demand(40, "room", rate) for rate in (0.001, 0.01, 0.1)]
    strict, usual, lax = (confidence(threshold(NONE, NONE, demand), demand) for demand in demands)
    assert strict == pytest.approx(usual) and lax == pytest.approx(usual)


def test_the_enrolled_clothes_add_only_so_much():
    people = population(6)
    model = fitted(people)
    whole, most = model.match(people[:1]).scores[0], model.settings["weights"]["most_from_clothes"]
    model.settings["weights"]["most_from_clothes"] = 0
    assert 0.9 * most < whole - model.match(people[:1]).scores[0] <= most
