"""`metric` with many people enrolled, all from the product's simulator.

python -m tests.benchmarks.crowd [--people 500] [--strangers 1000] [--out MODEL]
"""

import argparse
import time
from functools import cache
from pathlib import Path

from joblib import Parallel, delayed

from gaitway.model import Model
from gaitway.simulator import Corridor, Person
from gaitway.vision import vision_for
from gaitway_trainer.fitting.base import Example
from gaitway_trainer.training import fit_model
from gaitway_trainer.training.extraction import features_in
from tests.benchmarks.accuracy import Tallies, tally_looks

FIRST_MEMBER, FIRST_STRANGER = 20_000, 50_000  # the simulator's seeds
ENROLLED = range(1, 5)  # of each person's walks


@cache
def corridor():
    stage = Corridor()
    return stage, vision_for(stage.rig, stage.background())


def features(seed, walk, day=None):
    stage, vision = corridor()
    person = Person.seeded(seed)
    walker = stage.walker(person, walk, outfit=person.dressed(day) if day else person.outfit)
    frames = stage.film(walker, seed=seed + walk)
    return features_in(frames, vision.afresh(), "corridor", ["metric"], enrols=walk in ENROLLED)["metric"]


def film(walks):
    return Parallel(n_jobs=-1)(delayed(features)(*walk) for walk in walks)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=500)
    parser.add_argument("--strangers", type=int, default=1000)
    parser.add_argument("--out", type=Path, help="keep the model here")
    options = parser.parse_args()
    members = range(FIRST_MEMBER, FIRST_MEMBER + options.people)
    walks = [(seed, walk) for seed in members for walk in ENROLLED]
    found = zip(walks, film(walks), strict=True)
    examples = [Example(str(seed), "", each.looks, each.changes) for (seed, _), each in found if each.looks]
    start = time.perf_counter()
    data = fit_model(examples, "corridor", "metric").data
    print(f"Fitting took {time.perf_counter() - start:.0f} s, and the model is {len(data) / 1e6:.1f} MB.")
    if options.out:
        options.out.write_bytes(data)

    probes = [(seed, 5, None) for seed in members] + [(seed, 6, 7) for seed in members]
    truth = [{"person": str(seed), "day": "other" if day else "same"} for seed, _, day in probes]
    probes += [(FIRST_STRANGER + n, 5, None) for n in range(options.strangers)]
    truth += [{"person": "", "day": "stranger"}] * options.strangers
    tallies = Tallies()
    tally_looks(tallies, "Many people", f"Corridor, {options.people}", Model(data), truth, film(probes))
    tallies.print()


if __name__ == "__main__":
    from tests.benchmarks import crowd  # so that workers import these functions, and keep their caches

    crowd.main()
