"""Large and unusual inputs, from the product's simulator and from real cameras.

python -m tests.benchmarks.speed.wide
"""

import os
import sys
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from gaitway.api import Recogniser, VisitRecord
from gaitway.simulator import Corridor, Room, write_film, write_site
from gaitway.site.calibration import write_calibration
from gaitway.site.recording import read_recording
from gaitway.site.writing import write_recording
from gaitway_trainer.training import train
from tests.benchmarks.speed.processes import run, start_time
from tests.fixtures.outside import SHARED
from tests.fixtures.unit import GAITWAY

ROOM = Room(width=640, height=480)
SCENES = {
    "Corridor, 160×120": (Corridor(), 1),
    "Corridor, 640×576": (Corridor(width=640, height=576), 1),
    "Corridor, 160×120, four walkers": (Corridor(), 4),
    "Room, four of 640×480": (ROOM, 1),
    "Room, four of 1920×1080": (replace(ROOM, width=1920, height=1080, view_deg=85), 1),
    "Room, eight of 640×480": (replace(ROOM, cameras=8), 1),
    "Room, four walkers": (ROOM, 4),
    "Room, 12 m square": (replace(ROOM, radius_m=8.5, mount_m=3.2), 1),
}
REAL = "depth_lab/one_walker", "depth_lab/single_file", "room_seated/seated", "room_walkers/masks"
STRANGER = 7000  # never named, so they get every look


def save(folder, stage, frames):
    """A room as video, which is what its cameras send."""
    if stage.rig.kind == "corridor":
        return write_recording(folder, stage.rig, frames)
    folder.mkdir(parents=True)
    form = cv2.VideoWriter.fourcc(*"mp4v"), stage.fps, (stage.width, stage.height)
    videos = [cv2.VideoWriter(str(folder / f"{camera.name}.mp4"), *form) for camera in stage.rig.cameras]
    for frame in frames:
        for video, image in zip(videos, frame.images, strict=True):
            video.write(image)
    for video in videos:
        video.release()
    return None


def stage_scene(site, stage, walkers):
    for camera in stage.rig.cameras:
        write_calibration(site / "calibration", camera)
    save(site / "background", stage, stage.background())
    apart_s = 1.0 if stage.rig.kind == "corridor" else 0.6
    save(site / "walk", stage, stage.film(*(stage.walker(STRANGER + n, start=n * apart_s) for n in range(walkers))))
    return site / "walk"


def row(name, recording, models):
    """The second of two plays through the Python API, and then a whole `identify`."""
    site, masks = recording.parent, recording.name == "masks"
    model = models[Recogniser(site).site.rig.kind]
    recogniser = Recogniser(site, model)
    for _ in range(2):
        reading, ours, events, last = [], [], [], time.process_time()
        for frame in read_recording(recording, recogniser.site.rig, masks):
            reading.append((read := time.process_time()) - last)
            events += recogniser.process(frame)
            ours.append((last := time.process_time()) - read)
        events += recogniser.finish()
    visits = [event for event in events if isinstance(event, VisitRecord)]
    whole = run(GAITWAY, "identify", site, recording, "--model", model, *["--masks"] * masks)
    reading, ours = 1000 * np.mean(reading[1:]), 1000 * np.mean(ours[1:])
    counts = f"{len(visits)}, {sum(visit.person is not None for visit in visits)}"
    costs = f"{reading:.2f}|{ours:.2f}|{ours / reading:.2f}×|{counts}|{whole.seconds:.1f}|{whole.megabytes:.0f}"
    print(f"|{name}|{costs}|", flush=True)


def long_recordings(scratch, site, model):
    stage = Corridor()
    walk = sorted(write_film(scratch / "one", stage, stage.walker(STRANGER), seconds=10).glob("*.png"))
    for minutes in 6, 60:
        (folder := scratch / f"{minutes}-minutes").mkdir()
        for n in range(round(60 * minutes * stage.fps)):
            os.link(walk[n % len(walk)], folder / f"{n}.png")
        yield f"`identify`, {minutes} minutes", run(GAITWAY, "identify", site, folder, "--model", model)
    yield "`identify`, 300 walks", run(GAITWAY, "identify", site, *[scratch / "one"] * 300, "--model", model)


def main(scratch):
    sites, models = {}, {}
    for stage in Corridor(), Room():
        kind = stage.rig.kind
        sites[kind] = write_site(scratch / kind, stage, {f"p{n}": 6000 + n for n in range(20)})
        train([sites[kind]], models.setdefault(kind, scratch / f"{kind}.zip"))
    print("|Input|Reading, ms|Pipeline, ms|Ratio|Visits, names|`identify`, s|Peak MB|\n" + "|---" * 7 + "|")
    for n, (name, scene) in enumerate(SCENES.items()):
        row(name, stage_scene(scratch / str(n), *scene), models)
    for name in REAL:
        if SHARED.is_dir():
            row(f"Real: `{name}`", SHARED / "real" / name, models)
        else:
            print(f"skipped {name}: ../shared is absent", file=sys.stderr)

    print("\n|Command|Seconds|CPU seconds|Peak MB|\n|---|---|---|---|")
    helps = [(f"`{name} --help`", run(GAITWAY.with_name(name), "--help")) for name in ("gaitway", "gaitway-trainer")]
    for name, cost in [*helps, *long_recordings(scratch, sites["corridor"], models["corridor"])]:
        print(f"|{name}|{cost.seconds:.2g}|{cost.cpu:.2g}|{cost.megabytes:.0f}|", flush=True)
    for kind, site in sites.items():
        seconds = start_time(site, models[kind], {"NUMBA_CACHE_DIR": str(scratch / f"cold-{kind}")})
        print(f"|A {kind}'s first start, until `online`|{seconds:.0f}|||", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder))
