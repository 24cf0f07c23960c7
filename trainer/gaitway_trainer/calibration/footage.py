"""From recordings of the board to its corners."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from os import cpu_count
from pathlib import Path

import cv2
import numpy as np

from gaitway.errors import BadInput
from gaitway.frames import Array
from gaitway.site.footage import Footage, footage_in
from gaitway.site.recording import check_in_step
from gaitway_trainer.calibration.board import Board
from gaitway_trainer.calibration.bundle import View
from gaitway_trainer.calibration.detection import Detector

MOST_MOMENTS = 300
MOMENTS_A_SECOND = 6  # closer frames show the same pose again
FLOOR = -1  # the moment at which the board lay on the floor
STILL_FRAMES, STILL_SPAN = 9, 250


class BoardRecording:
    def __init__(self, folder: Path) -> None:
        self.folder, self.footage = folder, footage_in(folder)
        self.sizes = {name: next(each.read(range(1)))[1].shape[1::-1] for name, each in self.footage.items()}
        self.fps = next(iter(self.footage.values())).fps

    def carried(self, board: Board) -> list[View]:
        check_in_step(self.folder, self.footage)
        length = min(each.length for each in self.footage.values())
        wanted = range(0, length, max(math.ceil(length / MOST_MOMENTS), round((self.fps or 0) / MOMENTS_A_SECOND)))
        with ThreadPoolExecutor(cpu_count()) as pool:
            found = pool.map(self._follow, range(len(self.footage)), repeat(board), repeat(wanted))
            return [view for views in found for view in views]

    def _follow(self, camera: int, board: Board, wanted: range) -> list[View]:
        detector, images = Detector(board), self._grey(list(self.footage)[camera], wanted)
        found = zip(wanted, map(detector.find, images), strict=False)
        return [View(camera, moment, *corners) for moment, corners in found if corners]

    def stills(self) -> list[Array]:
        """Each camera's median image, which is free of noise and of whoever walked through."""
        return [self._still(name, each) for name, each in self.footage.items()]

    def _still(self, name: str, footage: Footage) -> Array:
        length = min(footage.length, STILL_SPAN)
        images = list(self._grey(name, range(0, length, math.ceil(length / STILL_FRAMES))))
        return np.asarray(np.median(images, axis=0), np.uint8)

    def _grey(self, name: str, wanted: range) -> Iterator[Array]:
        for path, image in self.footage[name].read(wanted):
            if image.shape[1::-1] != self.sizes[name]:
                raise BadInput(path, f"this image is not the size of {name}'s first")
            yield cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def on_floor(board: Board, stills: list[Array]) -> list[View]:
    found = enumerate(map(Detector(board).find_on_floor, stills))
    return [View(camera, FLOOR, *corners) for camera, corners in found if corners]
