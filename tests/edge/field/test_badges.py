from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import beta

from gaitway.field import consent
from gaitway.field.badges import MOST_WAITING, Pairing, Passage
from gaitway.field.blocks import block
from gaitway.field.gate import Gate
from gaitway.field.keeping import CHECK, LEARN, Keeper, fits, kept_in, label_for, surplus
from gaitway.field.learning import Learner, lighten
from gaitway.field.settings import FieldSettings
from gaitway.field.tally import rate
from gaitway.field.walks import WalkStore
from gaitway.methods.base import Match
from gaitway.model import Model
from gaitway.site import Site
from tests.fixtures.field import open_to_others, visits_in

NOON = datetime(2031, 3, 3, 12).astimezone()


def paired(visits, badges):
    """Plays a minute of (began, ended, others, direction) and (holder, time, delay) to a `Pairing`."""
    pairing, labels = Pairing(), {}
    for now in range(60):
        for n, (began, ended, others, direction) in enumerate(visits):
            if now == ended + 1:
                visit = SimpleNamespace(n=n, others=others, direction=direction)
                pairing.passed(Passage(visit, began, ended))
        for holder, time, delay in badges:
            if now == time + delay:
                pairing.badge(holder, time, now)
        since = min((began for began, ended, *_ in visits if began <= now <= ended), default=None)
        labels |= {visit.n: holder for visit, holder in pairing.settle(now, since)}
    return labels, pairing.unpaired


ALONE = 10, 15, 0, "towards"


@pytest.mark.parametrize(
    ("visits", "badges", "labels", "unpaired"),
    [
        ([ALONE], [("ada", 16, 0)], {0: "ada"}, 0),
        ([ALONE], [("ada", 14, 0), ("ada", 17, 0)], {0: "ada"}, 0),  # shown twice
        ([ALONE], [("ada", 20, 5)], {0: "ada"}, 0),  # as late as may be
        ([(10, 40, 0, "towards")], [("ada", 15, 0)], {0: "ada"}, 0),  # stays in view long after
        ([ALONE, (19, 24, 0, "towards")], [("ada", 16, 0), ("ben", 25, 0)], {0: "ada", 1: "ben"}, 0),
        ([ALONE], [("ada", 16, 6)], {}, 0),  # stale
        ([ALONE], [("ada", 16, -4)], {}, 0),  # from the future
        ([ALONE], [("ada", 8, 0)], {}, 1),
        ([ALONE], [("ada", 22, 0)], {}, 1),
        ([ALONE], [("ada", 16, 0), ("ben", 18, 0)], {}, 1),
        ([(10, 15, 1, "towards")], [("ada", 16, 0)], {}, 1),
        ([(10, 15, 0, "away")], [("ada", 16, 0)], {}, 1),
        ([ALONE, (17, 22, 0, "towards")], [("ada", 18, 0)], {}, 2),  # the next is already in view
    ],
)
def test_a_badge_labels_only_the_one_lone_walker_it_can_belong_to(visits, badges, labels, unpaired):
    assert paired(visits, badges) == (labels, unpaired)


def test_a_flood_of_badges_is_bounded():
    pairing = Pairing()
    for n in range(1000):
        pairing.badge(str(n), 0, 0)
    assert pairing.unpaired == 1000 - MOST_WAITING


@pytest.mark.parametrize(("count", "of"), [(0, 299), (1, 473), (7, 10), (10, 10), (61_000, 90_000)])
def test_intervals_are_exact(count, of):
    found = rate(count, of)
    assert found.low == pytest.approx(beta.ppf(0.05, count, of - count + 1) if count else 0, abs=1e-4)
    assert found.high == pytest.approx(beta.ppf(0.95, count + 1, of - count) if count < of else 1, abs=1e-4)


def test_half_a_year_leaves_a_bounded_set_that_spans_it():
    kept = []
    for now in (NOON + timedelta(days=day, hours=hour) for day in range(180) for hour in range(5)):
        if label := label_for(kept, now):
            kept.append((now, label))
        dropped = surplus(kept, 16)
        kept = [walk for walk in kept if walk not in dropped]
    days = sorted((when - NOON).days for when, label in kept if label == LEARN)
    assert len(kept) == 16
    assert sum(label == CHECK for _, label in kept) == 3
    assert days[-1] == 179
    assert 0 < np.diff(days).min() <= np.diff(days).max() < 30


@pytest.mark.parametrize("people", [1, 4, 30, 200])
def test_few_borrowers_pass_for_the_owner_whatever_the_size_of_the_site(people):
    rng = np.random.default_rng(0)
    measured = {"stranger_evidence": np.percentile(rng.normal(size=5000), range(101)).tolist()}
    manifest = SimpleNamespace(threshold=2.5, measured=measured)
    model = SimpleNamespace(people=list(map(str, range(people))), manifest=manifest)
    passed = [fits(model, Match(rng.random(people), rng.normal()), "0") for _ in range(5000)]
    assert 0.002 < np.mean(passed) < 0.016


def test_badges_are_counted_and_only_fitting_walks_of_those_who_agreed_are_kept(
    trained, corridor_site, corridor_vision
):
    (site, model_file), stage = trained, corridor_site.stage
    model, state = Model.load(model_file), site.parent / "state"
    gate, keeper = Gate(site, state, model), Keeper(WalkStore(Site(site), state / "kept"), FieldSettings(keep_days=30))
    learner = Learner("door-1", True, keeper)
    consent.record(site, "ada", "door-1", keep_walks=True)
    consent.record(site, "ben", "door-1", keep_walks=False)
    block(state, "dev")

    def badge(walker, holder, named):
        (visit,) = visits_in(stage.film(stage.walker(walker, 1)), corridor_vision, model=model)
        visit.person = named
        lighten(visit, gate)
        assert bool(visit.sightings) == (walker == 1) or walker == 9
        learner.learn(visit, holder, gate, NOON)

    badge(1, "ada", "ada")
    badge(1, "ada", None)
    badge(2, "ben", "ben")
    badge(2, "ada", "ben")  # lent to a colleague
    badge(9, "ada", None)  # and to a stranger
    badge(9, "guest", None)
    badge(4, "dev", None)
    learner.save()
    keeper.tidy(gate.keeps_walks, NOON)

    tally = Learner("door-1", True, keeper).tally(model.id)
    assert (tally.named, tally.missed, tally.misnamed, tally.outsiders, tally.outsiders_named) == (2, 2, 1, 1, 0)
    assert (tally.kept, tally.discarded) == (2, 2)
    assert Learner("door-1", False, keeper).tally(model.id).named == 0
    assert sorted((walk.person, walk.label) for walk in Site(state / "kept").walks()) == [
        ("ada", LEARN),
        ("ada", CHECK),
    ]
    assert not open_to_others(state)

    keeper.tidy(gate.keeps_walks, NOON + timedelta(days=29))
    assert kept_in(state / "kept/enrol/ada")
    keeper.tidy(gate.keeps_walks, NOON + timedelta(days=31))
    assert not (state / "kept/enrol/ada").exists()

    badge(1, "ada", "ada")
    consent.record(site, "ada", "door-1", keep_walks=False)
    keeper.tidy(gate.keeps_walks, datetime.now(UTC))
    assert not (state / "kept/enrol/ada").exists()
