"""Sites from the corpus renderer in ../shared, and one pass over their recordings that serves many models."""

import csv
import importlib.util
import subprocess
import sys
from functools import cache

import msgspec
from joblib import Parallel, delayed

from gaitway.model import Model
from gaitway.pipeline import Pipeline
from gaitway.pipeline.replay import RecordedVision, collect_visits
from gaitway.site import Site
from gaitway.site.recording import read_recording
from gaitway_trainer.training.cache import Features
from gaitway_trainer.training.extraction import features_of
from tests.fixtures.outside import SHARED

CORPUS = SHARED / "corpus"
MODES = {"corridor": ("tof", "tof", 96), "room": ("multiview", "room", 36)}  # renderer's mode, folder, scenes


def render(folder, mode, *options):
    """Keeps a site that is already there."""
    if not CORPUS.is_dir():
        print("skipped: ../shared, with the corpus renderer, is absent")
        sys.exit(0)
    if not folder.exists():
        draft = folder.with_suffix(".draft")
        subprocess.run([sys.executable, "-B", CORPUS / "render.py", mode, draft, *map(str, options)], check=True)
        draft.rename(folder)
    return folder


def rendered_site(work, kind, seed, variant="", *options):
    """A whole site with scenes of company, unless a `variant` has options of its own."""
    mode, name, scenes = MODES[kind]
    folder = work / f"{name}-{seed}{variant and '-'}{variant}"
    return render(folder, mode, "--seed", seed, *(options or ("--scenes", scenes)))


def score(site, events):
    """The corpus's own scoring of `identify --explain` events."""
    spec = importlib.util.spec_from_file_location("score", CORPUS / "score.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module.score(site, map(msgspec.json.encode, events))


def table_of(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


@cache
def opened(folder):
    site = Site(folder)
    return site.rig, site.vision()


load = cache(Model.load)


def play(site, recording, models, cuts):
    rig, vision = opened(site)
    vision, frames = vision.afresh(), list(read_recording(recording, rig))
    seen = RecordedVision({frame.time: vision.see(frame) for frame in frames})
    events = {}
    for name, path in models.items():
        pipeline = Pipeline("door", rig.kind, seen, load(path), explain=True)
        found = [event for frame in frames for event in pipeline.process(frame)] + pipeline.finish()
        events[name] = [msgspec.to_builtins(event) | {"recording": str(recording)} for event in found]
    walk = [sighting for visit in collect_visits(frames, seen, rig.kind)[:1] for sighting in visit.sightings]
    parts, enrols = {metres: last_metres(walk, metres, rig.kind) for metres in cuts}, not models
    return events, {
        m: features_of(part, rig.kind, "metric", enrols) if part else Features() for m, part in parts.items()
    }


def last_metres(walk, metres, kind):
    """What a shorter view would show: a corridor's from this distance, or this much of a room's path."""
    if metres is None:
        return walk
    places = [complex(*sighting.body.position) for sighting in walk]
    if kind == "corridor":
        return [sighting for sighting, place in zip(walk, places, strict=True) if abs(place) <= metres]
    return [sighting for sighting, place in zip(walk, places, strict=True) if abs(place - places[-1]) <= metres]


def play_all(site, recordings, models, cuts=()):
    """The events under each model, and for each cut, `metric`'s features of each recording. With none, they enrol."""
    results = Parallel(n_jobs=-1)(delayed(play)(site, recording, models, cuts) for recording in recordings)
    events = {name: [event for found, _ in results for event in found[name]] for name in models}
    return events, {metres: [features[metres] for _, features in results] for metres in cuts}
