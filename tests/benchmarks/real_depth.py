"""Enrols the one approach in the real `one_walker` recording, and scores the six walkers of `single_file`.

python -m tests.benchmarks.real_depth
"""

import math
import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from gaitway.model import Model
from gaitway.site import Site
from gaitway.site.recording import read_recording
from gaitway.vision.body import Sighting
from gaitway_trainer.training import train
from tests.fixtures.field import visits_in
from tests.fixtures.outside import SHARED

MIN_RETURN_WALK_S = 4  # anything briefer is a fragment of a track


def score_with_occluded_frames(visit, model):
    """A unit would not use these frames, so this only shows where an occluded walker ranks."""
    observer = model.method.observer("corridor")
    for time, body in visit.sightings:
        observer.add(Sighting(time, replace(body, hidden=False)))
    return math.nan if (features := observer.features()) is None else model.match(features).scores[0]


def score_single_file(source_directory, work_directory):
    """Return the model, and the visit of each walker in the order in which they left the view."""
    site = work_directory / "site"
    for source, target in (("calibration",) * 2, ("background",) * 2, ("one_walker", "enrol/walker/1")):
        shutil.copytree(source_directory / source, site / target, copy_function=shutil.copyfile)
    model = Model(train([site], work_directory / "model.zip", cached=False).data)
    frames = read_recording(source_directory / "single_file", Site(site).rig)
    visits = visits_in(frames, Site(site).vision(), "corridor", model)
    return model, [visit for visit in visits if visit.ended - visit.began > MIN_RETURN_WALK_S]


def main():
    if not SHARED.is_dir():
        print("skipped: ../shared, with the real recordings, is absent")
        sys.exit(0)
    with tempfile.TemporaryDirectory() as directory:
        model, visits = score_single_file(SHARED / "real/depth_lab", Path(directory))
    print(f"Threshold: {model.manifest.threshold:.1f}")
    for index, visit in enumerate(visits, 1):
        ranking = visit.ranking()
        score = ranking[0].score if ranking else score_with_occluded_frames(visit, model)
        print(f"Walker {index}: {visit.reason}, score {score:.1f}{'' if ranking else ' (with occluded frames)'}")


if __name__ == "__main__":
    main()
