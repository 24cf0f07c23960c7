"""One person's silhouette in each camera, kept as bits: a visit holds hundreds, and few are ever looked at."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from gaitway.frames import Array
from gaitway.vision.body import Cutout
from gaitway.vision.room.crowd import Cover
from gaitway.vision.room.view import View


@dataclass(frozen=True, eq=False)
class Cutouts(Sequence[Cutout]):
    views: Sequence[View]
    bits: Array  # a sheet's mask, packed
    shape: tuple[int, ...]  # and unpacked
    windows: Array
    cover: Cover | None

    def __len__(self) -> int:
        return len(self.views)

    def __getitem__(self, camera: int) -> Cutout:  # type: ignore[override]
        left, top, width, height, row = self.windows[camera].tolist()
        rows, columns = self.shape
        mask, step = np.unpackbits(self.bits, count=rows * columns).reshape(self.shape), self.views[camera].step
        if self.cover:
            mask &= self.cover.pixels()[:rows, :columns]
        window = mask[row : row + height, :width]
        x, y, width, height = cv2.boundingRect(window)
        return Cutout((top + y) * step, (left + x) * step, 255 * window[y : y + height, x : x + width], step)
