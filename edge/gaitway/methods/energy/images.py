"""The energy images: a gait cycle's silhouettes, brought to one view and averaged."""

from collections.abc import Callable

import cv2
import numpy as np

from gaitway.frames import Array
from gaitway.vision.body import Body

ROWS, COLUMNS = 64, 40
TOP_M, WIDTH_M = 2.05, 0.9  # of the upright window that an image shows, which stands on the floor
ROW_M, COLUMN_M = TOP_M / ROWS, WIDTH_M / COLUMNS
SHOULDERS = 0.8  # of the height
BLOCK = 8
DCT = cv2.dct(np.eye(BLOCK, dtype=np.float32), flags=cv2.DCT_ROWS).T

# Pixels of the window that are well within a walker's outline, where the lens model can be trusted.
ANCHORS = np.array([(8, 16), (31, 16), (31, 56), (8, 56)], np.float32)


def upright(body: Body) -> Array:
    """[3, ROWS, COLUMNS]: the silhouette, its depth over its mean depth, and that within the shoulders' width.

    A camera that looks down sees other proportions at every distance. So each frame is resampled onto the upright
    plane through the head and shoulders, which also keeps the walker's size.
    """
    assert body.enhanced and body.project, "only a corridor's bodies have depth"
    top, left, depth, step = body.enhanced()
    x, y, _ = body.points[body.points[:, 2] > SHOULDERS * body.height].mean(0).tolist()
    across, down = ANCHORS.T.astype(float) + 0.5
    corners = np.column_stack([np.full(4, x), y + WIDTH_M / 2 - across * COLUMN_M, TOP_M - down * ROW_M])
    to_cutout = cv2.getPerspectiveTransform(ANCHORS, ((body.project(corners) - (left, top)) / step).astype(np.float32))
    mean = depth.sum() / max(np.count_nonzero(depth), 1) or 1
    layers = np.zeros((3, ROWS, COLUMNS), np.float32)
    for layer, source in zip(layers, (depth > 0, depth / mean), strict=False):
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        cv2.warpPerspective(source.astype(np.float32), to_cutout, (COLUMNS, ROWS), layer, flags)
    shoulder_row = max(int((TOP_M - SHOULDERS * body.height) / ROW_M), 1)
    between = np.flatnonzero(layers[0, :shoulder_row].max(0) > 0.5)
    if len(between):
        layers[2, :, between[0] : between[-1] + 1] = layers[1, :, between[0] : between[-1] + 1]
    return layers


def block_dct(image: Array) -> Array:
    blocks = image.reshape(ROWS // BLOCK, BLOCK, COLUMNS // BLOCK, BLOCK).swapaxes(1, 2)
    return np.asarray(DCT @ blocks @ DCT.T).swapaxes(1, 2).reshape(ROWS, COLUMNS)


def entropy(share: Array) -> Array:
    """In bits, of a pixel that is set in this share of the frames."""
    share = np.clip(share, 1e-6, 1 - 1e-6)
    return np.asarray(-share * np.log2(share) - (1 - share) * np.log2(1 - share))


IMAGES: dict[str, Callable[[Array], Array]] = {  # each from the mean of `upright` over a cycle
    "gei": lambda mean: mean[0],
    "geni": lambda mean: entropy(mean[0]),
    "gde": lambda mean: mean[1],
    "pgde": lambda mean: mean[2],
    "dgde": lambda mean: block_dct(mean[1]),
    "pdgde": lambda mean: block_dct(mean[2]),
}
FUSED = "gde", "pgde", "dgde", "pdgde"
SECTIONS = [f"{image} {half}" for image in FUSED for half in ("upper", "lower")]


def sections(method: str, mean: Array) -> Array:
    """A row for each section: the whole image, or for `fgde` those of `SECTIONS`."""
    if method in IMAGES:
        return IMAGES[method](mean).reshape(1, -1)
    return np.array([IMAGES[image](mean) for image in FUSED]).reshape(len(SECTIONS), -1)
