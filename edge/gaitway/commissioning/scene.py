"""Recording the empty scene, and putting it and a calibration in the place of a site's old ones."""

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from gaitway.field.records import hand_over, remove
from gaitway.field.walks import seal_up
from gaitway.frames import Array, Frame
from gaitway.site import subfolders
from gaitway.site.recording import holds_masks
from gaitway.site.zone import ZONE

STILL_S = 2.4
LEAVING_S = 0.4  # of that spell, in which a heel may still show
KEPT_OF_DEPTH, KEPT_OF_COLOUR = 30, 10  # frames; depth needs more, to learn its noise
MOST_CHANGE = 0.002  # of an image
GLANCE_WIDTH = 200
LEVELS, DEPTH_MM, DEPTH_SHARE = 25, 120, 0.06  # that count as a change


def change(before: Frame, after: Frame) -> float:
    """The share that has changed, of the image in which most has."""
    return max(changed_share(*pair) for pair in zip(before.images, after.images, strict=True))


def changed_share(before: Array, after: Array) -> float:
    step = max(before.shape[1] // GLANCE_WIDTH, 1)
    before, after = (np.ascontiguousarray(image[::step, ::step]) for image in (before, after))
    difference = cv2.absdiff(before, after)
    if before.dtype == np.uint16:
        changed = (difference > np.maximum(DEPTH_SHARE * before, DEPTH_MM)) & (before > 0) & (after > 0)
    else:
        changed = np.atleast_3d(difference).max(axis=2) > LEVELS
    return float(cv2.erode(changed.astype(np.uint8), np.ones((3, 3), np.uint8)).mean())  # edges flicker


def still_scene(frames: Iterable[Frame]) -> tuple[list[Frame], float]:
    """Frames of the first spell in which nothing moves, and the frame rate."""
    first: Frame | None = None
    kept: list[Frame] = []
    times = []
    for frame in frames:
        times.append(frame.time)
        if first is None or change(first, frame) > MOST_CHANGE:
            first, kept = frame, []
        wanted = KEPT_OF_DEPTH if len(frame.images) == 1 else KEPT_OF_COLOUR
        share = (frame.time - first.time - LEAVING_S) / (STILL_S - LEAVING_S)
        if share * wanted >= len(kept):
            kept.append(frame)
        if share >= 1:
            break
    return kept, round(1 / float(np.median(np.diff(times))), 1)


def keep_old_scene(site: Path) -> None:
    """Gives the site's calibration and background to each walk that has none of its own, so that it stays good."""
    walks = [walk for person in subfolders(site / "enrol") for walk in subfolders(person)]
    for walk in walks if (site / "calibration").is_dir() else []:
        if (walk / "calibration").is_dir():
            continue
        if (site / "background").is_dir() and not holds_masks(walk):
            remove(walk / "background")  # from a run that was cut short
            shutil.copytree(site / "background", walk / "background", copy_function=os.link)
        if (site / ZONE).exists():
            shutil.copy(site / ZONE, walk)
        shutil.copytree(site / "calibration", walk / ".calibration", dirs_exist_ok=True)
        (walk / ".calibration").rename(walk / "calibration")
        hand_over(walk)


def install(new: Path, site: Path) -> None:
    """Moves a folder into the site. Whatever had its name there goes beside where it came from."""
    seal_up(new)
    if (place := site / new.name).exists():
        place.rename(new.with_suffix(".old"))
    hand_over(new.rename(place))
