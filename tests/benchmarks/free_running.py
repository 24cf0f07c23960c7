"""How many names free-running cameras cost, on a room from the corpus renderer in ../shared.

    python -m tests.benchmarks.free_running SITE MODEL TWIN --seed N

SITE was rendered with `--seed N`. Its probes are rendered again into TWIN, once, with each camera exposing at its own
moments. They then reach the unit late, unevenly and with losses. It knows the delays only from two walks, as after
`commission`.
"""

import argparse
import csv
import math
import sys
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from gaitway.cameras.timing import Learnt, Synchronizer
from gaitway.events import Identity
from gaitway.model import Model
from gaitway.pipeline import Pipeline
from gaitway.site import Site
from gaitway.site.recording import read_recording
from tests.fixtures.outside import SHARED

DELAYS_S = np.array([0.0, 0.2, 0.07, 0.13])
DRIFTS = np.array([0, 100e-6, -100e-6, 50e-6])
ORIGINS_S = np.array([0.0, 500.01, 70.02, 9000.03])  # of the cameras' clocks: a quarter of a frame apart
LOST, JITTER_S = 0.05, 0.005
WALK_EVERY_S, EMPTY_FRAMES = 60.0, 25


def first_exposures(walk, fps):
    """Each camera's frame count at the start of a walk, and how many frames after that start it first exposes."""
    counts = (walk * WALK_EVERY_S * (1 + DRIFTS) + ORIGINS_S) * fps
    return np.ceil(counts), np.ceil(counts) - counts


def render_twin(twin, seed, walks):
    sys.path.append(str(SHARED / "corpus"))
    import render

    def between(frames, position):
        (before,), (after,) = frames[math.floor(position)], frames[min(math.ceil(position), len(frames) - 1)]
        return [(before[0] + (after[0] - before[0]) * (position % 1), *before[1:])]

    def film(room, folder, frames, rng):
        """Draws the same random numbers as the renderer's own, so the walks are those of SITE."""
        daylight, wanted = rng.uniform(0.93, 1.07), folder.parent.name == "probe" and int(folder.name) < walks
        for n, sensor in enumerate(room.sensors):
            if not wanted:
                for _ in frames:
                    rng.integers(len(sensor.grain) - len(sensor.room))
                continue
            phase = first_exposures(int(folder.name), room.fps)[1][n]
            codec = cv2.VideoWriter.fourcc(*"mp4v")
            video = cv2.VideoWriter(str(folder / f"cam{n + 1}.mp4"), codec, room.fps, sensor.camera.size)
            for k in range(len(frames)):
                video.write(sensor.frame(between(frames, k + phase), rng, daylight))
            video.release()

    render.Room.film = film
    sys.argv[1:] = ["multiview", str(twin), "--seed", str(seed)]
    render.main()


class Arrival(NamedTuple):
    camera: int
    stamp: float
    time: float
    image: np.ndarray


def arrivals(walk, frames, empty, fps, rng):
    counts = first_exposures(walk, fps)[0]
    sent = []
    for camera in range(len(counts)):
        numbers = np.arange(-EMPTY_FRAMES, len(frames) + 2 * EMPTY_FRAMES)
        stamps = (counts[camera] + numbers) / fps
        exposed = (stamps - ORIGINS_S[camera]) / (1 + DRIFTS[camera])
        times = np.maximum.accumulate(exposed + DELAYS_S[camera] + rng.exponential(JITTER_S, len(numbers)))
        for k, stamp, arrival in zip(numbers, stamps, times, strict=True):
            if rng.random() >= LOST:
                frame = frames[k] if 0 <= k < len(frames) else empty[k % len(empty)]
                sent.append(Arrival(camera, stamp, arrival, frame.images[camera]))
    return sorted(sent, key=lambda each: each.time)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("site", "model", "twin"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--walks", type=int, default=10**6)
    options = parser.parse_args()
    if not SHARED.is_dir():
        sys.exit("skipped: ../shared, with the corpus renderer, is absent")
    if not options.twin.exists():
        render_twin(options.twin, options.seed, options.walks)
    truth = (options.site / "truth.csv").read_text()
    assert truth == (options.twin / "truth.csv").read_text(), "SITE was rendered with other options"

    cv2.setNumThreads(1)
    site, model = Site(options.site), Model.load(options.model, "room")
    rig, vision, empty, rng = site.rig, site.vision(), site.background(), np.random.default_rng(0)
    names = [camera.name for camera in rig.cameras]
    errors, skews, spent, pictures = [], [], 0.0, 0

    def score(name, frames, row, trusted=True):
        pipeline = Pipeline("unit", "room", vision.afresh(), model)
        pipeline.trusted = trusted
        given = {event.person for frame in frames for event in pipeline.process(frame) if isinstance(event, Identity)}
        tallies[name].update({row["day"]: 1, f"named {row['day']}": given == {row["person"]}})
        tallies[name]["misnamed"] += bool(given - {row["person"]})

    rows = list(csv.DictReader(truth.splitlines()))[: options.walks]
    commissioning = Synchronizer(names, rig, Learnt())
    for walk, row in enumerate(rows[-2:]):
        filmed = list(read_recording(options.twin / "probe" / row["walk"], rig))
        for each in arrivals(walk, filmed, empty, rig.fps, rng):
            commissioning.add(*each)
    units = {
        "free-running": Synchronizer(names, rig, commissioning.learnt()),
        "free-running, by timestamps alone": Synchronizer(names, None, Learnt([0.0] * len(names))),
    }
    tallies = {name: Counter() for name in ("triggered", *units)}
    for walk, row in enumerate(rows):
        score("triggered", read_recording(options.site / "probe" / row["walk"], rig), row)
        filmed = list(read_recording(options.twin / "probe" / row["walk"], rig))
        sent, of_walk = arrivals(walk, filmed, empty, rig.fps, rng), {id(i) for f in filmed for i in f.images}
        for name, unit in units.items():
            trusted, began = unit.report().doubt is None, time.process_time()
            frames = [frame for each in sent for frame in unit.add(*each)]
            if name == "free-running":
                spent, pictures = spent + time.process_time() - began, pictures + len(sent)
                errors.append(1000 * np.ptp(np.array(unit.delays) - DELAYS_S))
                skews.append(unit.report().skew_ms)
            score(name, (frame for frame in frames if of_walk.issuperset(map(id, frame.images))), row, trusted)
        if walk % 10 == 9:
            print(f"After {walk + 1} walks:", {name: dict(each) for name, each in tallies.items()}, file=sys.stderr)

    print("|Cameras|Named, same clothes|Named, other clothes|Named, all|Misnamed|\n|---|---|---|---|---|")
    for name, tally in tallies.items():
        same, other = (f"{tally[f'named {day}']} of {tally[day]}" for day in ("same", "other"))
        named = (tally["named same"] + tally["named other"]) / (tally["same"] + tally["other"])
        print(f"|{name}|{same}|{other}|{named:.1%}|{tally['misnamed']} of {len(errors)}|")
    print(f"Worst pair's error of delay, ms: {errors[0]:.1f} at first, median {np.median(errors):.1f},", end=" ")
    print(f"most {max(errors):.1f}. Median skew {np.median(skews):.0f} ms.")
    print(f"CPU for timing: {1000 * spent / pictures:.2f} ms a picture.")
    print(units["free-running"].report())


if __name__ == "__main__":
    main()
