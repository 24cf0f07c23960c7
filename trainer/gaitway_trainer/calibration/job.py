"""One run of `calibrate`: from what it is given to a solution."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from gaitway.errors import BadInput
from gaitway.rig import Calibration
from gaitway.site.calibration import CAMERAS, calibration_files, check_lens, check_pose
from gaitway_trainer.calibration import saving
from gaitway_trainer.calibration.advice import RecordAgain
from gaitway_trainer.calibration.board import Board
from gaitway_trainer.calibration.footage import BoardRecording, on_floor
from gaitway_trainer.calibration.importing import import_rig
from gaitway_trainer.calibration.solving import Solution, from_floor, from_wave, onto_floor


@dataclass(frozen=True)
class Job:
    site: Path
    board: Board | None = None
    wave: Path | None = None
    floor: Path | None = None
    source: Path | None = None  # a calibration to import
    keep_lenses: bool = False
    size: tuple[int, int] | None = None
    fps: float | None = None
    unit: str | None = None


def solve(job: Job) -> Solution:
    if any(path.stem.lower() == "depth" for path in calibration_files(job.site / saving.CURRENT)):
        raise BadInput(job.site, "this is a corridor, which needs no board; `gaitway commission` sets one up")
    wave, floor = (BoardRecording(folder) if folder else None for folder in (job.wave, job.floor))
    solution, fit_lenses = _start(job, wave, floor)
    if not CAMERAS[0] <= len(solution.cameras) <= CAMERAS[1]:
        count = f"a room needs {CAMERAS[0]} to {CAMERAS[1]} cameras, and this has {len(solution.cameras)}"
        raise BadInput(job.source or job.wave or job.site, count)
    for recording in filter(None, (wave, floor)):
        _check_fit(recording, solution.cameras)
    fps = job.fps or solution.cameras[0].fps or next((each.fps for each in (wave, floor) if each and each.fps), None)
    if not fps:
        raise BadInput(job.source or job.wave, "this does not give the cameras' frame rate; add it, as in --fps 25")
    if job.board and wave:
        try:
            solution = from_wave(solution.cameras, wave.carried(job.board), job.board, fit_lenses)
        except RecordAgain as error:
            raise BadInput(wave.folder, str(error)) from error
    if job.board and floor:
        try:
            solution = _with_floor(solution, floor, job.board, just_posed=wave is not None)
        except RecordAgain as error:
            raise BadInput(floor.folder, str(error)) from error
    return _finished(job, solution, fps)


def _start(job: Job, wave: BoardRecording | None, floor: BoardRecording | None) -> tuple[Solution, bool]:
    """What is known beforehand, and whether the lenses are still to be found."""
    if job.source:
        return _imported(job, job.source, wave or floor), False
    if wave and not job.keep_lenses:
        blanks = [
            Calibration(name, w, h, _site_fps(job.site), np.eye(3), np.zeros(5)) for name, (w, h) in wave.sizes.items()
        ]
        return Solution(blanks, False), True
    if not (known := saving.load(job.site)):
        raise BadInput(job.site, "the lenses are not known yet; give a --wave recording, or --import a calibration")
    return known, False


def _site_fps(site: Path) -> float:
    """Commissioning measures the rate, which a video only claims."""
    try:
        known = saving.load(site)
    except BadInput:  # it is about to be replaced
        return 0.0
    return known.cameras[0].fps if known else 0.0


def _imported(job: Job, source: Path, recording: BoardRecording | None) -> Solution:
    if not recording and (job.site / "background").is_dir():
        recording = BoardRecording(job.site / "background")

    def size_of(name: str) -> tuple[int, int]:
        if size := job.size or (recording and recording.sizes.get(name)):
            return size[0], size[1]
        raise BadInput(source, f"this does not give the image size of {name}; add it, as in --size 1280x720")

    if not source.exists():
        raise BadInput(source, "there is no such file or folder")
    return import_rig(source, size_of, _site_fps(job.site) or (recording.fps if recording else None), job.unit)


def _check_fit(recording: BoardRecording, cameras: list[Calibration]) -> None:
    names = [camera.name for camera in cameras]
    if list(recording.sizes) != names:
        raise BadInput(
            recording.folder, f"this shows {', '.join(recording.sizes)}, but the cameras are {', '.join(names)}"
        )
    for camera in cameras:
        if (size := recording.sizes[camera.name]) != (camera.width, camera.height):
            sizes = f"{size[0]}×{size[1]} here, but its lens is for {camera.width}×{camera.height}"
            raise BadInput(recording.folder, f"{camera.name} is {sizes}")


def _with_floor(solution: Solution, floor: BoardRecording, board: Board, just_posed: bool) -> Solution:
    stills = floor.stills()
    views = on_floor(board, stills)
    if stood := onto_floor(solution, views, board):
        return stood
    if just_posed:
        raise RecordAgain(
            "the cameras disagree on where the board lies; one may have moved or swapped places since --wave, "
            "or the board is not flat"
        )
    if solution.cameras[0].rvec is None:
        return from_floor(solution.cameras, stills, views, board)
    moved = "The poses known before do not fit the board on the floor: has a camera moved?"
    try:
        fresh = from_floor(solution.cameras, stills, views, board)
    except RecordAgain as error:
        raise RecordAgain(f"{moved} And {error}") from error
    return replace(fresh, notes=[moved, *fresh.notes])


def _finished(job: Job, solution: Solution, fps: float) -> Solution:
    """With its frame rate, and passing the checks that a unit will make."""
    cameras = [replace(camera, fps=fps) for camera in solution.cameras]
    for n, camera in enumerate(cameras):
        check_lens(job.source or job.site, camera)
        if solution.usable:
            check_pose(job.source or job.site, camera, cameras[:n])
    return replace(solution, cameras=cameras)
