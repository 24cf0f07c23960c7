"""Finding a lone walker's head in one camera: a point that all cameras see, and that casts no shadow of its own."""

import cv2
import numpy as np

from gaitway.frames import Array

WIDTH = 320  # pixels that are looked at
CONTRAST = 22
AREA = 0.002, 0.25  # of the image
RIVAL = 0.25  # a second shape of this share of the first may be a second person
HEAD = 0.04  # of the shape's height
BRIDGE = np.ones((7, 3), np.uint8)  # across a collar or belt of the wall's colour


class HeadFinder:
    def __init__(self) -> None:
        self._background: Array | None = None

    def find(self, image: Array) -> tuple[float, float] | None:
        """In the image's pixels."""
        step = max(image.shape[1] // WIDTH, 1)
        small = cv2.resize(image, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_NEAREST)
        background = small if self._background is None else self._background
        # One level a look towards the image: a running median, which a walker passes too quickly to move.
        one = np.ones_like(small)
        self._background = cv2.max(cv2.min(small, cv2.add(background, one)), cv2.subtract(background, one))
        changed = cv2.threshold(cv2.absdiff(small, background), CONTRAST, 255, cv2.THRESH_BINARY)[1]
        if changed.ndim == 3:
            changed = cv2.cvtColor(changed, cv2.COLOR_BGR2GRAY)
        if not AREA[0] < cv2.countNonZero(changed) / changed.size < AREA[1]:
            return None
        mask = cv2.morphologyEx(
            cv2.medianBlur(cv2.threshold(changed, 0, 255, cv2.THRESH_BINARY)[1], 3), cv2.MORPH_CLOSE, BRIDGE
        )
        outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        areas = np.array([cv2.contourArea(outline) for outline in outlines])
        if areas.max(initial=0) < AREA[0] * mask.size or np.count_nonzero(areas > RIVAL * areas.max()) > 1:
            return None
        left, top, width, height = cv2.boundingRect(outlines[int(areas.argmax())])
        if top == 0 or left == 0 or left + width == mask.shape[1]:
            return None
        rows, columns = np.nonzero(mask[top : top + max(round(HEAD * height), 2), left : left + width])
        return (left + float(columns.mean())) * step, (top + float(rows.mean())) * step
