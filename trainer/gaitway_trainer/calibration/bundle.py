"""Bundle adjustment: the lenses, camera poses and board poses that best explain every corner at once."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np

from gaitway.frames import Array
from gaitway.rig import Calibration

POSE, LENS = 6, 9  # unknowns of a camera: a turn and a shift; then fx, fy, cx, cy, k1, k2, p1, p2, k3
LEAST_NOISE = 0.1  # pixels
OUTLIER = 3.0  # times the noise: a corner this far off counts half
CORRELATION = 2.0  # corners of one board err together, so they say less than their number suggests
MOST_STEPS = 60


class View(NamedTuple):
    """The board as one camera saw it at one moment."""

    camera: int
    moment: int
    points: Array  # [N, 3] on the board
    pixels: Array  # [N, 2]


@dataclass(frozen=True)
class Bundle:
    lenses: list[Calibration]
    poses: list[Array]  # [4, 4], world to camera
    boards: dict[int, Array]  # by moment, board to world

    def errors(self, view: View) -> Array:
        return misfit(self.lenses[view.camera], self.poses[view.camera] @ self.boards[view.moment], view)


class Doubt(NamedTuple):
    """Standard deviations for each camera."""

    focal: Array  # as a share of it
    position: Array  # metres, from the first camera


def pose_from(rvec: Array, tvec: Array) -> Array:
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = cv2.Rodrigues(rvec)[0], tvec.ravel()
    return pose


def posed(lens: Calibration, pose: Array) -> Calibration:
    return replace(lens, rvec=cv2.Rodrigues(pose[:3, :3])[0].ravel(), tvec=pose[:3, 3].copy())


def moved(pose: Array, points: Array) -> Array:
    return np.asarray(points @ pose[:3, :3].T + pose[:3, 3])


def project(lens: Calibration, points: Array) -> tuple[Array, Array]:
    """Pixels of points in the camera's frame, and their derivatives by the point and then by the lens."""
    pixels, slopes = cv2.projectPoints(points, np.zeros(3), np.zeros(3), lens.matrix, lens.distortion)
    return pixels.reshape(-1, 2), slopes.reshape(len(points), 2, -1)[..., 3 : 6 + LENS]


def misfit(lens: Calibration, pose: Array, view: View) -> Array:
    """Pixels from each corner to where a board at `pose` in the camera's frame would put it."""
    return np.asarray(np.hypot(*(project(lens, moved(pose, view.points))[0] - view.pixels).T))


def locate(lens: Calibration, view: View) -> Array:
    """Board to camera, from this view alone."""
    seen = view.points, view.pixels, lens.matrix, lens.distortion
    found, rvec, tvec = cv2.solvePnP(*seen, flags=cv2.SOLVEPNP_IPPE)
    if not (found and np.isfinite(rvec).all()):  # as for a board that is exactly face on
        _, rvec, tvec = cv2.solvePnP(*seen, flags=cv2.SOLVEPNP_SQPNP)
    return pose_from(*cv2.solvePnPRefineLM(*seen, rvec, tvec))


def adjust(bundle: Bundle, views: list[View], fit_lenses: bool) -> tuple[Bundle, Doubt]:
    """Levenberg-Marquardt with a Cauchy loss. The first camera stays where it is."""
    bundle = replace(bundle, boards={view.moment: bundle.boards[view.moment] for view in views})
    problem = Problem(bundle, views, fit_lenses)
    for _ in range(3):  # the noise is known only once the fit is good
        problem.measure_noise(bundle)
        system, damping = problem.linearise(bundle), 1e-4
        for _ in range(MOST_STEPS):
            trial = problem.step(bundle, system, damping)
            after = problem.linearise(trial)
            gain = system.cost - after.cost
            bundle, system, damping = (trial, after, damping / 10) if gain > 0 else (bundle, system, damping * 10)
            if abs(gain) < 0.01 or damping > 1e6:
                break
    return bundle, problem.doubt(bundle, system)


class System(NamedTuple):
    """Normal equations in blocks. The last column of `cameras` and `boards` is the gradient."""

    cost: float
    cameras: Array  # [U, U + 1], for the U unknowns of all cameras
    boards: Array  # [moments, 6, 7]
    between: Array  # [moments, U, 6]


class Problem:
    def __init__(self, bundle: Bundle, views: list[View], fit_lenses: bool) -> None:
        self.moments = {moment: n for n, moment in enumerate(bundle.boards)}
        self.by_camera = [[view for view in views if view.camera == n] for n in range(len(bundle.lenses))]
        self.fit_lenses = fit_lenses
        free = np.ones((len(bundle.lenses), POSE + LENS), bool)
        free[0, :POSE], free[:, POSE:] = False, fit_lenses
        self.free = free.ravel()
        self.noise = [1.0] * len(bundle.lenses)

    def measure_noise(self, bundle: Bundle) -> None:
        errors = [np.concatenate([bundle.errors(view) for view in views]) for views in self.by_camera]
        self.noise = [max(float(np.median(each)), LEAST_NOISE) for each in errors]

    def linearise(self, bundle: Bundle) -> System:
        unknowns, count, cost = len(self.free), len(self.moments), 0.0
        cameras, boards = np.zeros((unknowns, unknowns + 1)), np.zeros((count, 6, 7))
        between = np.zeros((count, unknowns, 6))
        for n, views in enumerate(self.by_camera):
            lens, pose, sizes = bundle.lenses[n], bundle.poses[n], [len(view.points) for view in views]
            arms = np.concatenate([view.points @ bundle.boards[view.moment][:3, :3].T for view in views])
            points = moved(pose, arms + np.repeat([bundle.boards[view.moment][:3, 3] for view in views], sizes, 0))
            pixels, slopes = project(lens, points)
            error = pixels - np.concatenate([view.pixels for view in views])
            by_point, by_world = slopes[..., :3], slopes[..., :3] @ pose[:3, :3]
            by_lens = slopes[..., 3:] if self.fit_lenses else np.zeros((len(points), 2, LENS))
            by_turn, by_board_turn = np.cross(points[:, None], by_point), np.cross(arms[:, None], by_world)
            rows = np.dstack([by_turn, by_point, by_lens, by_board_turn, by_world, error])
            excess = (error**2).sum(axis=1) / (OUTLIER * self.noise[n]) ** 2
            cost += (OUTLIER / CORRELATION) ** 2 * np.log1p(excess).sum()
            rows /= (CORRELATION * self.noise[n] * np.sqrt(1 + excess))[:, None, None]
            own, split = slice(n * (POSE + LENS), (n + 1) * (POSE + LENS)), POSE + LENS
            for view, part in zip(views, np.split(rows, np.cumsum(sizes)[:-1]), strict=True):
                flat = part.reshape(-1, part.shape[2])
                block, moment = flat.T @ flat, self.moments[view.moment]
                cameras[own, own] += block[:split, :split]
                cameras[own, -1] += block[:split, -1]
                boards[moment] += block[split:-1, split:]
                between[moment, own] += block[:split, split:-1]
            if self.fit_lenses:
                slope, oddness = _oddness(lens)
                of_lens = slice(own.start + POSE, own.stop)
                cameras[of_lens, of_lens] += slope.T @ slope
                cameras[of_lens, -1] += slope.T @ oddness
                cost += oddness @ oddness
        return System(cost, cameras, boards, between)

    def _reduce(self, system: System, damping: float) -> tuple[Array, Array, Array]:
        """Eliminates the boards, which are many but do not depend on one another."""
        inverses = np.linalg.pinv(system.boards[..., :6] * (1 + damping * np.eye(6)), hermitian=True)
        through = system.between @ inverses
        square = system.cameras[:, :-1] * (1 + damping * np.eye(len(self.free)))
        square -= np.tensordot(through, system.between, ([0, 2], [0, 2]))
        gradient = system.cameras[:, -1] - np.einsum("mui,mi->u", through, system.boards[..., 6])
        return square[self.free][:, self.free] + 1e-9 * np.eye(self.free.sum()), gradient[self.free], inverses

    def step(self, bundle: Bundle, system: System, damping: float) -> Bundle:
        square, gradient, inverses = self._reduce(system, damping)
        change = np.zeros(len(self.free))
        change[self.free] = -np.linalg.solve(square, gradient)
        shifts = -np.einsum("mij,mj->mi", inverses, system.boards[..., 6] + change @ system.between)
        boards = {}
        for (moment, board), shift in zip(bundle.boards.items(), shifts, strict=True):
            boards[moment] = pose_from(shift[:3], np.zeros(3)) @ board
            boards[moment][:3, 3] = board[:3, 3] + shift[3:]
        rows = change.reshape(-1, POSE + LENS)
        poses = [pose_from(row[:3], row[3:POSE]) @ pose for row, pose in zip(rows, bundle.poses, strict=True)]
        if not self.fit_lenses:
            return Bundle(bundle.lenses, poses, boards)
        terms = [_terms(lens) + row[POSE:] for row, lens in zip(rows, bundle.lenses, strict=True)]
        return Bundle(list(map(with_terms, bundle.lenses, terms)), poses, boards)

    def doubt(self, bundle: Bundle, system: System) -> Doubt:
        variance = np.zeros(len(self.free))
        variance[self.free] = np.abs(np.diag(np.linalg.inv(self._reduce(system, 0)[0])))
        rows = variance.reshape(-1, POSE + LENS)
        focal = np.sqrt(rows[:, POSE]) / [lens.matrix[0, 0] for lens in bundle.lenses]
        return Doubt(focal, np.sqrt(rows[:, 3:POSE].sum(axis=1)))


def _terms(lens: Calibration) -> Array:
    return np.concatenate([lens.matrix[[0, 1, 0, 1], [0, 1, 2, 2]], lens.distortion])


def with_terms(lens: Calibration, terms: Array) -> Calibration:
    fx, fy, cx, cy = terms[:4]
    return replace(lens, matrix=np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]]), distortion=terms[4:])


def _oddness(lens: Calibration) -> tuple[Array, Array]:
    """How far a lens is from an ordinary one, in standard deviations, with the derivatives of that.

    It settles what the board left open, such as the polynomial where the board never went.
    """
    side = max(lens.width, lens.height)
    ordinary = np.array([0, 0, (lens.width - 1) / 2, (lens.height - 1) / 2, 0, 0, 0, 0, 0])
    slope = np.diag(1 / np.array([100 * side, 0.004 * side, 0.02 * side, 0.02 * side, 0.5, 0.15, 0.002, 0.002, 0.04]))
    slope[1, 0] = -slope[1, 1]  # pixels are square
    return slope, slope @ (_terms(lens) - ordinary)
