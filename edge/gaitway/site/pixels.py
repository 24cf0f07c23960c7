"""Checking that images hold what the site expects: depth in millimetres, colour, or masks."""

from collections.abc import Iterator

import cv2
import numpy as np

from gaitway.errors import BadInput
from gaitway.frames import Array
from gaitway.rig import Calibration
from gaitway.site.footage import File, Footage

NEAREST_SCENE_MM = 1200  # a view with almost nothing beyond this has no room for a walk
FARTHEST_SCENE_MM = 12_000  # for half of the view: past the range of depth cameras
WHITE = 200
DEPTH = "depth must be 16-bit z in millimetres"


def depth_images(footage: Footage, camera: Calibration, wanted: range, checked: bool) -> Iterator[Array]:
    for path, image in _fitting(footage, camera, wanted, cv2.IMREAD_UNCHANGED):
        if image.ndim != 2:
            raise BadInput(path, f"this is a colour image; {DEPTH}")
        if image.dtype != np.uint16:
            kind = "floating-point, perhaps in metres" if image.dtype.kind == "f" else f"{8 * image.itemsize}-bit"
            raise BadInput(path, f"this image is {'signed ' * (image.dtype.kind == 'i')}{kind}; {DEPTH}")
        checked = checked or _check_units(path, image)
        yield image


def _check_units(path: File, image: Array) -> bool:
    """Whether there were enough readings to tell."""
    sample = image[::4, ::4]
    readings = sample[(sample > 0) & (sample < 0xFFFF)]
    if len(readings) <= sample.size // 10:
        return False
    middle, far = np.percentile(readings, [50, 98])
    if far < NEAREST_SCENE_MM or middle > FARTHEST_SCENE_MM:
        guess = "centimetres" if far < NEAREST_SCENE_MM else "fractions of a millimetre"
        raise BadInput(path, f"the typical reading is {middle:.0f}, so the unit may be {guess}; {DEPTH}")
    return True


def colour_images(footage: Footage, camera: Calibration, wanted: range, checked: bool) -> Iterator[Array]:
    for path, image in _fitting(footage, camera, wanted, cv2.IMREAD_COLOR):
        if not checked and (sample := image[::4, ::4]).any():
            checked = True
            if sample.max() == 1 or (sample.max() > WHITE and _share_of_greys(sample) < 0.01):
                raise BadInput(path, f"{camera.name} shows silhouettes, not colour; pass --masks")
        yield image


def mask_images(footage: Footage, camera: Calibration, wanted: range, checked: bool) -> Iterator[Array]:
    """A person is white or, in masks that have no white, any label but 0."""
    peak = 0.0
    for path, image in _fitting(footage, camera, wanted, cv2.IMREAD_ANYDEPTH):
        grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if image.ndim == 3 else image
        if grey.dtype != np.uint8:
            grey = (grey > grey.max() / 2).astype(np.uint8)
        if peak <= WHITE:
            peak = max(peak, float(grey.max()))
        if not checked and peak:
            checked = True
            if _share_of_greys(grey[::4, ::4]) > 0.3:
                raise BadInput(path, f"{camera.name} shows a picture, not silhouettes; leave out --masks")
        labels = peak <= (1 if footage.lossy else WHITE)
        yield cv2.threshold(grey, 0 if labels else 127, 255, cv2.THRESH_BINARY)[1]


def _share_of_greys(image: Array) -> float:
    return float(np.mean((image > 24) & (image < 232)))


def _fitting(footage: Footage, camera: Calibration, wanted: range, flags: int) -> Iterator[tuple[File, Array]]:
    for path, image in footage.read(wanted, flags):
        height, width = image.shape[:2]
        if (width, height) != (camera.width, camera.height):
            sizes = f"{camera.width}×{camera.height}, but this is {width}×{height}"
            raise BadInput(path, f"the calibration of {camera.name} is for images of {sizes}")
        yield path, image
