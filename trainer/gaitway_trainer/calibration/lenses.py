"""A first estimate of each lens, from its own views of the board."""

import numpy as np

from gaitway.rig import Calibration
from gaitway_trainer.calibration.bundle import Bundle, View, adjust, locate, misfit, with_terms

FOCAL_GUESSES = np.geomspace(0.3, 3, 9)  # in image widths
MOST_VIEWS = 60


def fit_lens(blank: Calibration, views: list[View]) -> Calibration:
    """Only the name, size and rate of `blank` are used."""
    views = [view._replace(camera=0) for view in views[:: len(views) // MOST_VIEWS + 1]]
    middle = (blank.width - 1) / 2, (blank.height - 1) / 2
    guesses = [with_terms(blank, np.array([f, f, *middle, 0, 0, 0, 0, 0])) for f in FOCAL_GUESSES * blank.width]
    lens = min(guesses, key=lambda guess: sum(np.log(0.2 + misfit(guess, locate(guess, v), v).mean()) for v in views))
    for _ in range(2):  # a poor lens can tip a board the wrong way, which adjusting does not undo
        boards = {view.moment: locate(lens, view) for view in views}
        lens = adjust(Bundle([lens], [np.eye(4)], boards), views, fit_lenses=True)[0].lenses[0]
    return lens


def tilt_spread(lens: Calibration, views: list[View]) -> float:
    """Degrees between the boards that differ most. Parallel ones cannot tell focal length from distance."""
    normals = np.array([locate(lens, view)[:3, 2] for view in views])
    return float(np.degrees(np.arccos(np.abs(normals @ normals.T).min().clip(0, 1))))
