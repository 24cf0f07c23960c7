"""A thread for each camera, which reads all the time so that no picture waits unseen in an SDK's queue."""

import threading
import time
from collections import deque
from contextlib import closing
from dataclasses import replace

import numpy as np

from gaitway.cameras.base import CameraFault
from gaitway.cameras.source import WAIT_S, Lens, Picture, Plan
from gaitway.cameras.timing import Synchronizer
from gaitway.frames import Frame
from gaitway.rig import Calibration

START_S = 20.0
SILENT_S = 3.0
KEPT_FRAMES = 8  # for a reader that is behind


class Streams:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._names = plan, list(plan.sources)
        self.synchronizer = Synchronizer(self._names, plan.rig, plan.learnt)
        self.lock = threading.Condition()
        self._frames: deque[Frame] = deque(maxlen=KEPT_FRAMES)
        self._fault: str | None = None
        self._lenses: dict[int, tuple[Lens | None, int, int]] = {}
        self._heard = [-np.inf] * len(self._names)
        self._due = time.monotonic() + START_S
        self._closing = threading.Event()
        self._threads = [threading.Thread(target=self._run, args=[n], daemon=True) for n in range(len(self._names))]
        for thread in self._threads:
            thread.start()

    def _run(self, camera: int) -> None:
        try:
            with closing(self._plan.sources[self._names[camera]]()) as source:
                while not self._closing.is_set():
                    if picture := source.grab():
                        self._accept(camera, picture, source.lens, time.monotonic())
        except Exception as error:  # SDKs share no kind of error
            with self.lock:
                self._fault = self._fault or f"{self._names[camera]}: {error or type(error).__name__}"
                self.lock.notify()

    def _accept(self, camera: int, picture: Picture, lens: Lens | None, arrival: float) -> None:
        image = np.ascontiguousarray(np.rot90(picture.image, -self._plan.rotate // 90))
        height, width = image.shape[:2]
        if (rig := self._plan.rig) and (width, height) != (rig.cameras[camera].width, rig.cameras[camera].height):
            size = f"{rig.cameras[camera].width}×{rig.cameras[camera].height}"
            raise CameraFault(f"its pictures are {width}×{height} and its calibration is for {size}; set it back")
        with self.lock:
            self._lenses[camera], self._heard[camera] = (lens, picture.image.shape[1], len(picture.image)), arrival
            stamp = arrival if picture.stamp is None else picture.stamp
            if frames := self.synchronizer.add(camera, stamp, arrival, image):
                self._frames += frames
                self._due = arrival + SILENT_S
                self.lock.notify()

    def wait(self, timeout: float) -> bool:
        """Whether a frame is ready."""
        with self.lock:
            self.lock.wait_for(lambda: self._frames or self._fault, min(timeout, self._due - time.monotonic()))
            if self._fault:
                raise CameraFault(self._fault)
            if not self._frames and (now := time.monotonic()) >= self._due:
                silent = [name for name, heard in zip(self._names, self._heard, strict=True) if now - heard > WAIT_S]
                raise CameraFault(
                    f"{', '.join(silent)}: no pictures are coming; check the power and the cable"
                    if silent
                    else f"{', '.join(self._names)}: the pictures' timestamps stand still or lie too far apart"
                )
            return bool(self._frames)

    def read(self, timeout: float) -> Frame | None:
        if not self.wait(timeout):
            return None
        frame = self._frames.popleft()
        return replace(frame, utc=frame.time + time.time() - time.monotonic())

    def intrinsics(self) -> tuple[Calibration, ...] | None:
        cameras = []
        for n, name in enumerate(self._names):
            lens, width, height = self._lenses[n]
            if lens is None:
                return None
            for _ in range(self._plan.rotate // 90):
                lens, width, height = turned(lens, height), height, width
            matrix = np.array([[lens.fx, 0, lens.cx], [0, lens.fy, lens.cy], [0, 0, 1]])
            fps = round(1 / self.synchronizer.clocks[n].period, 1)
            cameras.append(Calibration(name, width, height, fps, matrix, np.array(lens.distortion)))
        return tuple(cameras)

    def close(self) -> None:
        self._closing.set()
        deadline = time.monotonic() + 2 * WAIT_S
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))


def turned(lens: Lens, height: int) -> Lens:
    """The lens of the picture turned a quarter clockwise."""
    k1, k2, p1, p2, *rest = lens.distortion
    return Lens(lens.fy, lens.fx, height - 1 - lens.cy, lens.cx, (k1, k2, p2, -p1, *rest))
