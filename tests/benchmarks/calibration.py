"""How well `calibrate` finds cameras: on rendered boards and, where ../shared is present, on real ones."""

import tempfile
import time
import tomllib
from dataclasses import replace
from pathlib import Path

import cv2
from scipy.spatial.distance import pdist

from gaitway.site import Site
from gaitway.site.calibration import position, read_rig, write_calibration
from gaitway.site.recording import read_recording
from gaitway.vision import vision_for
from gaitway_trainer.calibration.board import DEFAULT, Board
from gaitway_trainer.calibration.job import Job, solve
from tests.fixtures.boards import ON_FLOOR, carried, film_board, position_errors, true_cameras
from tests.fixtures.outside import SHARED

BOARDS = Board(**tomllib.loads(DEFAULT)), Board("chessboard", 9, 7, 110), Board("aruco", 3, 4, 250, 200)
SEED = 101


def timed(job):
    start = time.process_time()
    return solve(job), f"{time.process_time() - start:.0f} s of CPU"


def rendered(scratch):
    cameras = true_cameras(1280, 720, seed=SEED)
    for board in BOARDS:
        wave = film_board(scratch / board.kind / "wave", cameras, board, carried(cameras, 96, SEED))
        floor = film_board(scratch / board.kind / "floor", cameras, board, ON_FLOOR)
        solution, cost = timed(Job(scratch / "none", board, wave, floor))
        worst = 100 * position_errors(solution.cameras, cameras).max()
        print(f"rendered {board.kind}: worst position {worst:.1f} cm off, {cost}", flush=True)


def real(scratch, data):
    board = Board("charuco", 4, 5, 54, 40.5, inverted=True)
    found, cost = timed(Job(scratch / "none", board, data / "charuco_rig/board"))
    published = solve(Job(scratch / "none", source=data / "charuco_rig/camera_array.toml", fps=6))
    ours, theirs = (pdist([position(camera) for camera in each.cameras]) for each in (found, published))
    print(f"charuco_rig: distances differ by at most {abs(ours / theirs - 1).max():.1%}, {cost}")

    site = Site(data / "room_seated")
    for camera in site.rig.cameras:
        write_calibration(scratch / "seated/calibration", replace(camera, rvec=None, tvec=None))
    found, cost = timed(Job(scratch / "seated", Board("chessboard", 9, 7, 115), floor=site.folder / "floor_board"))
    print(f"room_seated: worst error {max(quality.error for quality in found.qualities):.2f} px, {cost}")
    for camera in found.cameras:
        write_calibration(scratch / "seated/calibration", camera)
    frame = next(read_recording(site.folder / "seated", site.rig))
    for label, rig in (("found", read_rig(scratch / "seated/calibration")), ("published", site.rig)):
        (body,) = vision_for(rig, site.background()).see(frame)
        print(f"  {label} poses: {body.height:.2f} m tall, {1000 * len(body.points) * body.spacing**3:.0f} litres")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as folder:
        if SHARED.is_dir():
            real(Path(folder), SHARED / "real")
        else:
            print("skipped the real recordings: ../shared is absent")
        rendered(Path(folder))
