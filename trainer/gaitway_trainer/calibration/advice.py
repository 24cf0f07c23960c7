"""Judging a calibration, and saying what to record again."""

from dataclasses import dataclass

import numpy as np

from gaitway.errors import GaitwayError
from gaitway_trainer.calibration.bundle import Bundle, Doubt, View

# Past the first of each pair there is advice, and past the second nothing is written.
ERROR = 0.001, 0.0025  # of the image's longer side
FOCAL_DOUBT = 0.01, 0.05
POSITION_DOUBT_M = 0.03, 0.25
DROPPED = 0.1, 0.4
NINTHS = ("top left", "top", "top right", "left", "middle", "right", "bottom left", "bottom", "bottom right")
FEWEST_NINTHS = 6


class RecordAgain(GaitwayError):
    """The recording cannot give a calibration that can be trusted."""


@dataclass(frozen=True)
class Quality:
    """Of one camera."""

    views: int
    error: float  # pixels, root mean square
    doubt_m: float
    advice: list[str]


def judge(bundle: Bundle, doubt: Doubt, found: list[View], kept: list[View], fit_lenses: bool) -> list[Quality]:
    qualities, refusals = [], []
    for n, lens in enumerate(bundle.lenses):
        views = [view for view in kept if view.camera == n]
        # A board that one camera saw alone fits whatever that camera's pose and timing.
        shared, once_shared = _shared(kept, n), _shared(found, n)
        error = max(_error(bundle, views), _error(bundle, shared or views))
        dropped = 1 - len(shared) / len(once_shared)
        steady = "move the board slowly, keep it flat, and check that the cameras are in step and did not move"
        checks = (
            (error / max(lens.width, lens.height), ERROR, f"corners are {error:.1f} pixels off; {steady}"),
            (dropped, DROPPED, f"{dropped:.0%} of its shared views disagree with the others; {steady}"),
            (
                doubt.focal[n],
                FOCAL_DOUBT,
                f"its focal length is known only to {doubt.focal[n]:.1%}; bring the board nearer, tilted 30 to 45°",
            ),
            (
                doubt.position[n],
                POSITION_DOUBT_M,
                f"its position is known only to {100 * doubt.position[n]:.0f} cm; "
                "carry the board to more places that it and its neighbours both see",
            ),
        )
        refusals += [f"{lens.name}: {text}" for value, (_, most), text in checks if not value <= most]
        advice = [text for value, (good, _), text in checks if value > good]
        x, y = (np.concatenate([view.pixels for view in views]) * 3 // (lens.width, lens.height)).clip(0, 2).T
        unseen = [name for ninth, name in enumerate(NINTHS) if np.count_nonzero(3 * y + x == ninth) < 4]
        if fit_lenses and len(NINTHS) - len(unseen) < FEWEST_NINTHS:
            advice.append(f"its lens is a guess where the board never was; show it at the {', '.join(unseen)}")
        qualities.append(Quality(len(views), error, float(doubt.position[n]), advice))
    if refusals:
        raise RecordAgain("\n".join(refusals))
    return qualities


def _shared(views: list[View], camera: int) -> list[View]:
    elsewhere = {view.moment for view in views if view.camera != camera}
    return [view for view in views if view.camera == camera and view.moment in elsewhere]


def _error(bundle: Bundle, views: list[View]) -> float:
    return float(np.sqrt(np.mean(np.concatenate([bundle.errors(view) for view in views]) ** 2)))
