"""First poses for all cameras, from the moments at which several saw the board."""

import numpy as np

from gaitway.frames import Array
from gaitway.rig import Calibration
from gaitway_trainer.calibration.advice import RecordAgain
from gaitway_trainer.calibration.bundle import Bundle, View, locate, misfit, moved, project

FEWEST_SHARED = 4
MOST_TRIED = 24


def place(lenses: list[Calibration], views: list[View], turns: list[Array]) -> tuple[Bundle, list[View]]:
    """The world is the first camera's. Views of a symmetric board come back turned to agree with one another."""
    waiting = {n: [view for view in views if view.camera == n] for n in range(len(lenses))}
    poses, placed = {0: np.eye(4)}, waiting.pop(0)
    boards = {view.moment: locate(lenses[0], view) for view in placed}
    while waiting:
        shared = {n: [view for view in own if view.moment in boards] for n, own in waiting.items()}
        camera = max(shared, key=lambda n: len(shared[n]))
        lens = lenses[camera]
        if len(shared[camera]) < FEWEST_SHARED:
            apart, others = (", ".join(lenses[n].name for n in sorted(group)) for group in (waiting, poses))
            raise RecordAgain(
                f"{apart} saw the board together with {others} fewer than {FEWEST_SHARED} times; "
                "hold it where two neighbouring cameras both see its face, for each pair in turn"
            )
        pose = poses[camera] = _agreed_pose(lens, shared[camera], boards, turns)
        for view in waiting.pop(camera):
            if view.moment in boards:
                view = best_turned(lens, pose @ boards[view.moment], view, turns)
            placed.append(view)
            # Seen from afar, a board tipped either way looks alike: keep the pose that suits every camera.
            own = np.linalg.inv(pose) @ locate(lens, view)
            now = [other for other in placed if other.moment == view.moment]
            boards[view.moment] = min(
                (boards.get(view.moment, own), own),
                key=lambda board: sum(misfit(lenses[v.camera], poses[v.camera] @ board, v).mean() for v in now),
            )
    return Bundle(lenses, [poses[n] for n in range(len(lenses))], boards), placed


def turned(view: View, turn: Array) -> View:
    return view._replace(points=view.points @ turn.T)


def best_turned(lens: Calibration, pose: Array, view: View, turns: list[Array]) -> View:
    return min((turned(view, turn) for turn in turns), key=lambda each: misfit(lens, pose, each).mean())


def _agreed_pose(lens: Calibration, views: list[View], boards: dict[int, Array], turns: list[Array]) -> Array:
    """Each shared moment proposes a pose, and the one that best explains the other moments wins."""
    views = views[:: len(views) // MOST_TRIED + 1]
    pixels = np.concatenate([view.pixels for view in views])
    starts = np.cumsum([0, *(len(view.points) for view in views)])
    worlds = [np.concatenate([moved(boards[view.moment], view.points @ turn.T) for view in views]) for turn in turns]

    def error(pose: Array) -> float:
        errors = [np.hypot(*(project(lens, moved(pose, world))[0] - pixels).T) for world in worlds]
        return float(np.median(np.add.reduceat(errors, starts[:-1], axis=1).min(axis=0) / np.diff(starts)))

    proposals = [[locate(lens, turned(v, turn)) @ np.linalg.inv(boards[v.moment]) for turn in turns] for v in views]
    errors = np.array([[error(pose) for pose in each] for each in proposals])
    moment, turn = np.unravel_index(errors.argmin(), errors.shape)
    if np.count_nonzero(errors[moment] < 2 * errors.min() + 1) > 1:
        raise RecordAgain(
            f"this chessboard looks the same turned round, and it moved too little to tell where {lens.name} stands; "
            "carry it to more places, and tilt it"
        )
    return np.asarray(proposals[moment][turn])
