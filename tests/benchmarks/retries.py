"""How often a rendered stranger gets a name in four approaches, against one.

python -m tests.benchmarks.retries WORK_FOLDER

Each draw enrols some of a site's people. The four enrolment walks of each of the rest are that stranger's approaches.
"""

import argparse
from pathlib import Path

import numpy as np

from gaitway.model import Model
from gaitway.pipeline.decision import compute_retry_threshold, get_top_candidate, select_candidate
from gaitway_trainer.training import fit_model
from gaitway_trainer.training.enrolment import read_enrolment
from gaitway_trainer.training.trials import walks_by_person
from tests.benchmarks.accuracy import Tallies
from tests.benchmarks.rendered import rendered_site

GALLERY_SIZE, DRAW_COUNT = 16, 30


def tally_stranger(tallies, model, walks):
    approaches = [[get_top_candidate(model.match(look), model.people) for look in walk.looks] for walk in walks]
    first_threshold = model.manifest.threshold
    thresholds_by_row = {
        "One approach": [first_threshold],
        "Four, at the first's threshold": [first_threshold] * len(walks),
        "Four, as a unit judges them": [compute_retry_threshold(model.manifest, n) for n in range(len(walks))],
    }
    for row, thresholds in thresholds_by_row.items():
        tallies.add("Retries", row, "Strangers named", any(map(select_candidate, approaches, thresholds)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[109, 110])
    options, tallies = parser.parse_args(), Tallies()
    for seed in options.seeds:
        site, rng = rendered_site(options.work, "corridor", seed, "enrol", "--enrol-only"), np.random.default_rng(seed)
        walks = walks_by_person(read_enrolment([site], ["metric"], False, True)["metric"].examples)
        for _ in range(DRAW_COUNT):
            people = rng.permutation(list(walks)).tolist()
            examples = [walk for person in people[:GALLERY_SIZE] for walk in walks[person]]
            model = Model(fit_model(examples, "corridor", "metric", site=site).data)
            for person in people[GALLERY_SIZE:]:
                tally_stranger(tallies, model, walks[person])
    tallies.print()


if __name__ == "__main__":
    main()
