import numpy as np
import pytest

from gaitway.pipeline.decision import TopCandidate
from gaitway_trainer.fitting.base import Demand, Example, Fitter, Rule
from gaitway_trainer.training.advice import look_alikes, poor_enrolments
from gaitway_trainer.training.rates import Rate, measurements
from gaitway_trainer.training.threshold import NEVER, threshold_for, usual_confidence, usual_threshold
from gaitway_trainer.training.trials import Attempt, Attempts

POPULATIONS = {
    "normal": lambda rng, size: rng.normal(size=size),
    "gumbel": lambda rng, size: rng.gumbel(size=size),
    "student": lambda rng, size: rng.standard_t(8, size=size),
}


def create_attempt(person, taken_for, evidence):
    return Attempt(person, [TopCandidate(taken_for, evidence)])


def walks_of(draw, rng, people, walks):
    """One person's walks are much alike, so they are worth little more than one trial."""
    return draw(rng, (people, 1)) + rng.normal(0, 0.3, (people, walks))


def strangers(evidence, prefix="s"):
    return [
        create_attempt(f"{prefix}{n}", "ada", float(e)) for n, own in enumerate(evidence) for e in np.atleast_1d(own)
    ]


def members(evidence, person="ada"):
    return [create_attempt(person, person, float(e)) for e in evidence]


@pytest.mark.parametrize("population", POPULATIONS)
@pytest.mark.parametrize(("people", "rate"), [(12, 0.01), (46, 0.01), (46, 0.05), (500, 0.01), (500, 0.001)])
def test_fresh_strangers_stay_under_the_rate(population, people, rate):
    rng, draw = np.random.default_rng(people), POPULATIONS[population]
    fresh = np.sort(walks_of(draw, rng, 100_000, 1).ravel())
    sites = [Attempts(strangers(walks_of(draw, rng, people, 4)), []) for _ in range(max(2000 // people, 10))]
    rates = 1 - np.searchsorted(fresh, [usual_threshold(site, rate) for site in sites]) / len(fresh)
    assert rate / 100 < rates.mean() < rate
    assert np.mean(rates > rate) < 0.25


def test_strangers_who_all_score_the_same_do_not_pass():
    assert usual_threshold(Attempts(strangers(np.full(40, -5.0)), []), 0.01) > -5


def test_strangers_with_no_evidence_at_all_are_no_trouble():
    evidence = np.r_[np.full(20, -np.inf), np.linspace(0, 1, 20)]
    trials = Attempts(strangers(evidence), members([3, 4, -np.inf]))
    assert 1 < usual_threshold(trials, 0.01) < 3
    assert np.isfinite([*usual_confidence(trials), *measurements(trials, 2, 0.01)["stranger_evidence"]]).all()


def test_decoys_that_are_unlike_real_people_cannot_make_a_small_site_lax():
    far = strangers(np.random.default_rng(0).normal(-50, 1, 40), "/")
    assert 7.5 < usual_threshold(Attempts([], members([9.5, 10, 10.2, 10.5]), far), 0.01) < 9.6
    assert usual_threshold(Attempts(strangers([9.9]), members([9.5, 10, 10.2, 10.5]), far), 0.01) > 9.9


def test_decoys_that_score_like_members_raise_the_threshold():
    near = np.random.default_rng(0).normal(10, 1, 40)
    assert usual_threshold(Attempts([], members([9.5, 10, 10.2, 10.5]), strangers(near, "/")), 0.01) > 12.3


def test_nobody_is_named_where_nothing_can_be_checked():
    assert usual_threshold(Attempts([], [], strangers(np.arange(40), "/")), 0.01) == NEVER
    assert usual_threshold(Attempts([], members([1, 2, 3])), 0.01) == NEVER


def test_a_methods_own_rule_gets_the_strangers_or_else_the_decoys():
    fitter = Fitter(None, Rule(lambda strangers, members, demand: strangers.mean() + demand.people, None))
    decoys = strangers([0, 2, -np.inf], "/")
    assert threshold_for(fitter, Attempts(strangers(np.arange(21)), []), Demand(3, "room", 0.01)) == 13
    assert threshold_for(fitter, Attempts([], [], decoys), Demand(1, "room", 0.01)) == 2
    assert 7 < threshold_for(fitter, Attempts(strangers([7]), [], decoys), Demand(2, "room", 0.01)) < 7.001


def test_confidence_recovers_known_odds():
    # Between unit normals at 0 and 2, the log-odds are 2 x − 2, however many trials there are of each.
    rng = np.random.default_rng(0)
    trials = Attempts(strangers(rng.normal(0, 1, 9000)), members(rng.normal(2, 1, 3000)))
    assert usual_confidence(trials) == pytest.approx((2, -2), abs=0.12)


def test_few_trials_never_give_certainty():
    slope, intercept = usual_confidence(Attempts(strangers([0, 0.1, 0.2]), members([5, 5.1, 5.2])))
    assert 1 / (1 + np.exp(-slope * 5.1 - intercept)) == pytest.approx(4 / 5, abs=0.01)


def test_bounds_are_the_exact_binomial_ones():
    assert Rate(0, 298).upper > 0.01 > Rate(0, 299).upper
    assert Rate(1, 472).upper > 0.01 > Rate(1, 473).upper
    assert Rate(20, 20).lower == pytest.approx(0.05 ** (1 / 20))
    assert (Rate(0, 0).lower, Rate(0, 0).upper) == (0, 1)


def test_advice_names_the_close_pair_and_the_poor_enrolments():
    walks = {"ada": 4, "ben": 4, "cleo": 4, "dev": 2}
    examples = [Example(person, "", []) for person, count in walks.items() for _ in range(count)]
    own = [*members([5] * 4, "ada"), *members([5] * 4, "ben"), *members([5, 1, 1, 1], "cleo"), *members([5, 5], "dev")]
    left_out = [create_attempt("ada", "ben", 4.5)] * 3 + [
        create_attempt("ben", "ada", 4.5),
        create_attempt("cleo", "ada", 2),
    ]
    assert look_alikes(Attempts(left_out, own), examples, 4) == [("ada", "ben", 3)]
    assert [each.person for each in poor_enrolments(Attempts(left_out, own), examples, 4)] == ["cleo", "dev"]


def test_what_members_can_spare_or_fall_short_by_raises_the_usual_threshold():
    left_out = strangers(np.linspace(0, 1, 40))
    bare, weak, strong = (usual_threshold(Attempts(left_out, members(own)), 0.01) for own in ([], [0.5], [11]))
    assert weak == pytest.approx(bare + 0.6 * (bare - 0.5))
    assert strong == pytest.approx(bare + 0.3 * (11 - bare))


def test_a_known_scale_holds_the_rate_with_steadier_thresholds():
    rng = np.random.default_rng(0)
    sites = [Attempts(strangers(rng.exponential(0.05, (20, 1))), []) for _ in range(300)]
    guessed, known = (np.array([usual_threshold(site, 0.01, scale) for site in sites]) for scale in (None, 0.05))
    assert np.exp(-known / 0.05).mean() < 0.01
    assert known.std() < guessed.std() / 2 and known.mean() < guessed.mean()
