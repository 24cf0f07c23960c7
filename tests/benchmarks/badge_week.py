"""What a week of badges teaches, on simulated people: `python -m tests.benchmarks.badge_week [corridor|room]`.

Everyone enrols in one outfit, and then badges in for seven days, in a new outfit each day. The unit's own rules choose
which walks to keep, and the model is trained again once, at the end. Probes are in outfits that no model has seen.
"""

import argparse
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from functools import cache

import numpy as np
from joblib import Parallel, delayed

from gaitway.field.keeping import LEARN, label_for
from gaitway.field.learning import fit_of
from gaitway.methods import DEFAULT, method_named
from gaitway.model import Model
from gaitway.pipeline.replay import collect_visits, extract_probe_features
from gaitway.simulator import Corridor, Person, Room
from gaitway.vision import vision_for
from gaitway_trainer.fitting.base import Example
from gaitway_trainer.fleet.compare import name_given
from gaitway_trainer.training import fit_model
from gaitway_trainer.training.extraction import features_of
from gaitway_trainer.training.rates import Rate
from tests.fixtures.field import visits_in

DAYS, WALKS_A_DAY, LENT = 7, 3, 0.05
PROBE_DAYS, BORROWER_PROBES = range(100, 108), range(100, 104)
MONDAY = datetime(2031, 3, 3, 12, tzinfo=UTC)


@cache
def scene(kind):
    stage = Corridor() if kind == "corridor" else Room(masks=True)
    return stage, vision_for(stage.rig, stage.background() if kind == "corridor" else [])


def film(kind, seed, day, walk):
    """Day 0 is the usual outfit. On others, one outfit in five has a coat, and one in five a backpack."""
    stage, person = scene(kind)[0], Person.seeded(seed)
    extra = np.random.default_rng([seed, day]).integers(5) if day else None
    how = {"outfit": person.dressed(day, coat=extra == 0), "load": "backpack" if extra == 1 else "none"} if day else {}
    return stage.film(stage.walker(person, 10 * day + walk, **how), seed=seed * 10_000 + 10 * day + walk)


def sightings(kind, *walk):
    return collect_visits(film(kind, *walk), scene(kind)[1], kind)[0].sightings


def example(person, seen, kind, method):
    features = features_of(seen, kind, method, enrols=True)
    return [Example(person, "", features.looks, features.changes)] if features.looks else []


def enrolment(kind, method, seed, days):
    return [e for n, day in enumerate(days) for e in example(str(seed), sightings(kind, seed, day, n), kind, method)]


def probe(kind, method, seed, day):
    looks = extract_probe_features(sightings(kind, seed, day, 0), kind, method_named(method))
    return str(seed), [] if isinstance(looks, str) else looks


def weeks_of(kind, data, owner, schedules):
    """For each schedule of who carried this badge on each walk: who was kept, as an example of the owner."""
    model = Model(data)

    @cache
    def judged(seed, day, walk):
        visit, *others = visits_in(film(kind, seed, day, walk), scene(kind)[1], kind, model)
        return visit if not (others or visit.others) and fit_of(visit, str(owner)) else None

    learnt = cache(lambda visit: example(str(owner), visit.sightings, kind, model.manifest.method))
    results = []
    for schedule in schedules:
        kept, examples = [], []
        for (day, walk), seed in np.ndenumerate(schedule):
            now = MONDAY + timedelta(days=day)
            if (visit := judged(int(seed), day + 1, walk)) and (label := label_for(kept, now)):
                kept.append((now, label))
                examples += [(seed, each) for each in learnt(visit)] if label == LEARN else []
        results.append(examples)
    return results


def schedules_for(members, outsiders, rng):
    """[people, days, walks] of who carries each badge. Half of the borrowers are colleagues, and half strangers."""
    honest = np.tile(np.array(members)[:, None, None], (1, DAYS, WALKS_A_DAY))
    borrowers = np.where(rng.random(honest.shape) < 0.5, *(rng.choice(s, honest.shape) for s in (members, outsiders)))
    all_week = honest.copy()
    lent = rng.choice(len(members), max(round(LENT * len(members)), 1), replace=False)
    all_week[lent] = np.array(outsiders)[: len(lent), None, None]
    return {
        "A week of badges": honest,
        "The same, 5% of walks on a lent badge": np.where(rng.random(honest.shape) < LENT, borrowers, honest),
        "The same, 5% of badges with a stranger all week": all_week,
    }


def trial(kind, method, people, strangers, seed, totals):
    def each(function, jobs):
        return Parallel(n_jobs=-1)(delayed(function)(kind, *job) for job in jobs)

    def enrolled(days):
        return [e for own in each(enrolment, [(method, who, days) for who in members]) for e in own]

    base = 10_000 * seed
    members, outsiders = list(range(base, base + people)), list(range(base + 1000, base + 1000 + people // 3))
    one_outfit = enrolled((0, 0, 0, 0))
    first = fit_model(one_outfit, kind, method).data
    schedules = schedules_for(members, outsiders, np.random.default_rng(seed))
    weeks = each(weeks_of, [(first, who, [s[n] for s in schedules.values()]) for n, who in enumerate(members)])
    models = {"Enrolled in one outfit": first}
    models["Enrolled in four outfits"] = fit_model(enrolled((0, 51, 52, 53)), kind, method).data
    learnt = {}
    for n, (row, schedule) in enumerate(schedules.items()):
        kept = [each for week in weeks for each in week[n]]
        models[row] = fit_model(one_outfit + [each for _, each in kept], kind, method).data
        lent = int((schedule != np.array(members)[:, None, None]).sum())
        learnt[row] = sum(str(walker) != each.person for walker, each in kept), lent

    own = each(probe, [(method, who, day) for who in members for day in PROBE_DAYS])
    unknown = each(probe, [(method, base + 2000 + n, 100) for n in range(strangers)])
    borrowers = each(probe, [(method, who, day) for who in outsiders for day in BORROWER_PROBES])
    for row, data in models.items():
        model = Model(data)
        totals[row]["Lent walks learnt"] += learnt.get(row, (0, 0))
        names = [(who, name_given(model, looks)) for who, looks in own]
        totals[row]["Named"] += sum(who == name for who, name in names), len(own)
        totals[row]["Misnamed"] += sum(name not in (who, None) for who, name in names), len(own)
        for column, walks in (("Strangers named", unknown), ("Borrowers named", borrowers)):
            totals[row][column] += sum(name_given(model, looks) is not None for _, looks in walks), len(walks)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", nargs="?", default="corridor", choices=("corridor", "room"))
    parser.add_argument("--method", default=DEFAULT)
    parser.add_argument("--people", type=int, default=40)
    parser.add_argument("--strangers", type=int, default=300)
    parser.add_argument("--seeds", type=int, nargs="+", default=[5, 6], choices=range(1, 10))
    options = parser.parse_args()
    totals = defaultdict(lambda: defaultdict(lambda: np.zeros(2, int)))
    for seed in options.seeds:
        trial(options.kind, options.method, options.people, options.strangers, seed, totals)
    columns = "Named", "Misnamed", "Strangers named", "Borrowers named", "Lent walks learnt"
    print(f"|{options.kind}, on other days|{'|'.join(columns)}|\n|{'---|' * (len(columns) + 1)}")
    for row, counts in totals.items():
        rates = [Rate(*counts[column]) for column in columns]
        print(f"|{row}|" + "".join(f"{r.share:.1%} ({r.hits}/{r.trials})|" if r.trials else "|" for r in rates))


if __name__ == "__main__":
    from tests.benchmarks import badge_week  # so that workers import these functions, and keep their caches

    badge_week.main()
