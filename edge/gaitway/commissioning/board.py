"""Recording a printed board with a room's cameras, for the trainer to calibrate them by."""

import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import groupby, islice, pairwise
from pathlib import Path

import cv2
import numpy as np

from gaitway.cameras.base import Camera
from gaitway.commissioning.installer import NO_PICTURES, Installer
from gaitway.commissioning.scene import keep_old_scene
from gaitway.errors import GaitwayError
from gaitway.field.records import hand_over, make_private, remove
from gaitway.frames import Frame
from gaitway.rig import Calibration, Rig
from gaitway.site.writing import write_recording

FOLDER = "commissioning"  # in the site, until the cameras are calibrated
POSE_S = 1.5
WAVE_POSES, FLOOR_POSES = 80, 2


def calibrate(camera: Camera, site: Path, board: Path, installer: Installer) -> None:
    wave, floor, described = site / FOLDER / "wave", site / FOLDER / "floor", board.read_bytes()
    make_private(site)
    remove(wave.parent)
    installer.instruct(
        f"For {WAVE_POSES * POSE_S:.0f} s, show the board to each camera from near by, tilted many ways, and then to "
        "each two neighbouring cameras at once. Hold it still for a second in each place."
    )
    fps = record(camera, wave, WAVE_POSES, installer)
    installer.instruct("Lay the board flat in the middle of the floor, and stand clear of it.", leave=True)
    record(camera, floor, FLOOR_POSES, installer)
    installer.tell("Take the board away. Calibrating…")
    wave.with_name("board.toml").write_bytes(described)
    keep_old_scene(site)
    if find_spec("scipy") is None:
        raise GaitwayError(
            f"the board is recorded, and the trainer is not installed here. Copy {site} to a machine that has it, run\n"
            f"  gaitway-trainer {shlex.join(arguments(Path(site.name), fps))}\n"
            f"then bring calibration/ back, delete {FOLDER}/ on both, and commission again without --board"
        )
    trainer = shutil.which("gaitway-trainer", path=Path(sys.executable).parent) or "gaitway-trainer"
    if subprocess.run([trainer, *arguments(site, fps)], check=False).returncode:
        raise GaitwayError(f"the cameras could not be calibrated; the recordings are kept in {wave.parent}")
    remove(wave.parent)  # it holds colour pictures of the installer
    hand_over(site / "calibration")


def arguments(site: Path, fps: float) -> list[str]:
    given = {"--board": "board.toml", "--wave": "wave", "--floor": "floor"}
    paths = [word for option, name in given.items() for word in (option, str(site / FOLDER / name))]
    return ["calibrate", str(site), *paths, "--fps", f"{fps:g}"]


def record(camera: Camera, folder: Path, poses: int, installer: Installer) -> float:
    """Returns the frame rate."""
    frames, gaps = installer.watch(camera, NO_PICTURES, poses * POSE_S), []
    first = next(frames)

    def stillest() -> Iterator[Frame]:
        """The cameras' delays are not known yet, and only a board at rest is in one place for all of them."""
        spells = groupby(pairwise(frames), key=lambda pair: (pair[1].time - first.time) // POSE_S)
        for n, (_, pairs) in enumerate(islice(spells, poses), 1):
            best, least = first, np.inf
            for before, after in pairs:
                gaps.append(after.time - before.time)
                both = zip(before.images, after.images, strict=True)
                if (moved := sum(cv2.norm(a[::4, ::4], b[::4, ::4], cv2.NORM_L2SQR) for a, b in both)) < least:
                    best, least = after, moved
            yield best
            if n % 10 == 0 and n < poses:
                installer.tell(f"{(poses - n) * POSE_S:.0f} s to go.")

    unknown = (Calibration(f"cam{n + 1}", 0, 0, 0, np.eye(3), np.zeros(5)) for n in range(len(first.images)))
    write_recording(folder, Rig("room", tuple(unknown)), stillest())
    return round(1 / float(np.median(gaps)), 1)
