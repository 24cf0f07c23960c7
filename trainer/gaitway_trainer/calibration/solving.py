"""Lenses, then all poses in one adjustment, then the floor."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.optimize import least_squares

from gaitway.frames import Array
from gaitway.rig import Calibration
from gaitway.site.calibration import position
from gaitway_trainer.calibration.advice import Quality, RecordAgain, judge
from gaitway_trainer.calibration.board import Board
from gaitway_trainer.calibration.bundle import Bundle, View, adjust, locate, misfit, moved, pose_from, posed, project
from gaitway_trainer.calibration.footage import FLOOR
from gaitway_trainer.calibration.lenses import fit_lens, tilt_spread
from gaitway_trainer.calibration.placing import best_turned, place
from gaitway_trainer.calibration.scenery import agree_on_turn

FEWEST_VIEWS = 8
LEAST_TILT = 20.0  # degrees
STRAY = 5.0  # times a camera's usual error: such a view was blurred, misread or out of step
FLOOR_MISFIT = 0.002  # of the image's longer side: more, and a camera has moved since its pose was found
LOWEST_CAMERA_M = 0.2
CHECK_BOARD = "check that BOARD.toml describes this board (`columns` and `rows` count squares; see `legacy` too)"


@dataclass(frozen=True)
class Solution:
    cameras: list[Calibration]
    usable: bool  # the poses stand on the floor
    qualities: list[Quality] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def from_wave(lenses: list[Calibration], views: list[View], board: Board, fit_lenses: bool) -> Solution:
    own = [[view for view in views if view.camera == n] for n in range(len(lenses))]
    if not views:
        raise RecordAgain(f"no camera saw the board; {CHECK_BOARD}")
    if few := [
        f"{lens.name} ({len(seen)})" for lens, seen in zip(lenses, own, strict=True) if len(seen) < FEWEST_VIEWS
    ]:
        raise RecordAgain(
            f"each camera needs {FEWEST_VIEWS} views of the board, and there are fewer for {', '.join(few)}; "
            "hold it nearer, slowly and in good light"
        )
    if fit_lenses:
        lenses = list(map(fit_lens, lenses, own))
        if flat := [lens.name for lens, seen in zip(lenses, own, strict=True) if tilt_spread(lens, seen) < LEAST_TILT]:
            raise RecordAgain(f"the board always faced {', '.join(flat)} the same way; tilt it 30 to 45° to each side")
    bundle, views = place(lenses, views, board.turns())
    bundle, _ = adjust(bundle, views, fit_lenses)
    kept = _without_strays(bundle, views)
    bundle, doubt = adjust(bundle, kept, fit_lenses)
    cameras = list(map(posed, bundle.lenses, bundle.poses))
    return Solution(cameras, False, judge(bundle, doubt, views, kept, fit_lenses))


def _without_strays(bundle: Bundle, views: list[View]) -> list[View]:
    errors = np.array([bundle.errors(view).mean() for view in views])
    cameras = np.array([view.camera for view in views])
    usual = np.array([np.median(errors[cameras == n]) for n in range(len(bundle.lenses))])
    kept = errors <= np.maximum(STRAY * usual, 1.0)[cameras]
    return [view for view, keep in zip(views, kept, strict=True) if keep]


def onto_floor(solution: Solution, views: list[View], board: Board) -> Solution | None:
    """Moves the whole rig so that the board lies at the origin. None if the cameras disagree on where it is."""
    if not views:
        raise RecordAgain(f"no camera saw the board on the floor; lay it nearer to one, and {CHECK_BOARD}")
    lenses = solution.cameras
    poses = [pose_from(c.rvec, c.tvec) for c in lenses if c.rvec is not None and c.tvec is not None]
    if len(poses) < len(lenses):
        return None
    views = sorted(views, key=lambda view: -np.linalg.det(np.cov(view.pixels.T)))  # the largest view first
    floor = np.linalg.inv(poses[views[0].camera]) @ locate(lenses[views[0].camera], views[0])
    views = [best_turned(lenses[view.camera], poses[view.camera] @ floor, view, board.turns()) for view in views]

    def residuals(change: Array) -> Array:
        world = floor @ pose_from(change[:3], change[3:])
        seen = [project(lenses[v.camera], moved(poses[v.camera] @ world, v.points))[0] - v.pixels for v in views]
        return np.concatenate(seen).ravel()

    change = least_squares(residuals, np.zeros(6), loss="soft_l1").x
    floor = floor @ pose_from(change[:3], change[3:])
    errors = {view.camera: misfit(lenses[view.camera], poses[view.camera] @ floor, view) for view in views}
    if any(np.median(each) > FLOOR_MISFIT * max(lenses[n].width, lenses[n].height) for n, each in errors.items()):
        return None
    rms = np.sqrt(np.mean(np.concatenate(list(errors.values())) ** 2))
    note = f"The floor is where {', '.join(lenses[n].name for n in sorted(errors))} saw the board, to {rms:.2f} pixels."
    if len(views) == 1:
        note += " One view may leave it tilted: lay the board where two cameras see it."
    cameras = [posed(lens, pose @ floor) for lens, pose in zip(lenses, poses, strict=True)]
    return _standing(replace(solution, cameras=cameras, usable=True, notes=[*solution.notes, note]))


def from_floor(lenses: list[Calibration], stills: list[Array], views: list[View], board: Board) -> Solution:
    """Every pose from the board on the floor alone."""
    if blind := [lens.name for n, lens in enumerate(lenses) if n not in {view.camera for view in views}]:
        raise RecordAgain(
            f"{', '.join(blind)} did not see the board on the floor; use a larger one, or add a --wave recording"
        )
    views = agree_on_turn(lenses, stills, views, board.turns())
    bundle = Bundle(lenses, list(map(locate, lenses, views)), {FLOOR: np.eye(4)})
    qualities = judge(bundle, adjust(bundle, views, fit_lenses=False)[1], views, views, fit_lenses=False)
    note = "Each pose comes from one view of the board on the floor; a --wave recording gives better ones."
    return _standing(Solution(list(map(posed, lenses, bundle.poses)), True, qualities, [note]))


def _standing(solution: Solution) -> Solution:
    if low := [camera.name for camera in solution.cameras if position(camera)[2] < LOWEST_CAMERA_M]:
        raise RecordAgain(
            f"{', '.join(low)} would be at or below the floor; lay the board flat with its face up, "
            "and turn off any mirroring in the cameras"
        )
    return solution
