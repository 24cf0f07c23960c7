"""How often `others` counts an adult who follows 0.3 to 1.5 m behind, and how often it counts nobody for a lone walker.

python -m tests.benchmarks.followers WORK_FOLDER [--seed 108] [--count 300]
"""

import argparse
from pathlib import Path
from typing import get_args

import numpy as np

from gaitway.events import VisitRecord
from gaitway.pipeline import Pipeline
from gaitway.pipeline.scheduling import MAX_NAME_DISTANCE_M
from gaitway.simulator import Corridor, Load, Pace, Person
from gaitway.site import Site
from gaitway.site.recording import read_recording
from gaitway.vision import vision_for
from tests.benchmarks.accuracy import Tallies
from tests.benchmarks.pairs import render_pairs, simulate_pairs
from tests.benchmarks.rendered import rendered_site

LOADS = [load for load in get_args(Load) if load != "trolley"]


def count_others(frames, vision):
    """Return the leader's `others` at the first moment that a name could go out, and in their visit record."""
    pipeline, early_counts, events = Pipeline("door", "corridor", vision.afresh(), None), [], []
    for frame in frames:
        events += pipeline.process(frame)
        visits = pipeline.visits.items()
        early_counts += [visit.others for track, visit in visits if track.distance_m <= MAX_NAME_DISTANCE_M]
    records = [event for event in events + pipeline.finish() if isinstance(event, VisitRecord)]
    return next(iter(early_counts), 0), max((record.others for record in records), default=0)


def simulate_lone_walks(stage, seed, count):
    rng = np.random.default_rng([seed, 1])
    for index in range(count):
        person = Person.seeded(int(rng.integers(10_000, 900_000)))
        options = {"load": rng.choice(LOADS), "pace": rng.choice(get_args(Pace)), "outfit": person.dressed(index)}
        yield stage.film(stage.walker(person, index, **options), seed=index)


def tally_pairs(tallies, row, pairs, vision):
    for _, frames in pairs:
        early_count, final_count = count_others(frames, vision)
        tallies.add("Followers", row, "Counted when a name may first go out", early_count > 0)
        tallies.add("Followers", row, "Counted in the record", final_count > 0)


def tally_lone_walks(tallies, row, walks, vision):
    for frames in walks:
        tallies.add("Followers", row, "Lone walkers with `others` 0", count_others(frames, vision)[1] == 0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--seed", type=int, default=108)
    parser.add_argument("--count", type=int, default=300, help="pairs, and lone walks, in each row")
    options, tallies, stage = parser.parse_args(), Tallies(), Corridor()
    seed, count, vision = options.seed, options.count, vision_for(stage.rig, stage.background())
    tally_pairs(tallies, "Simulated", simulate_pairs(stage, seed, count), vision)
    tally_lone_walks(tallies, "Simulated", simulate_lone_walks(stage, seed, count), vision)

    site = Site(rendered_site(options.work, "corridor", seed))
    vision, probes = site.vision(), sorted((site.folder / "probe").iterdir())[:count]
    tally_pairs(tallies, "Rendered", render_pairs(options.work / f"pairs-{seed}", seed, count), vision)
    tally_lone_walks(tallies, "Rendered", (read_recording(probe, site.rig) for probe in probes), vision)
    tallies.print()


if __name__ == "__main__":
    main()
