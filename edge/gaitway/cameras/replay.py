"""A camera that plays recordings at their own pace, and then shows the empty scene."""

import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from msgspec import Meta, Struct

from gaitway.cameras.base import CameraFault, Opener
from gaitway.errors import BadInput
from gaitway.events import doc
from gaitway.frames import Array, Frame
from gaitway.rig import Calibration, Rig
from gaitway.site.recording import read_recording
from gaitway.site.userfiles import convert

MOST_LAG_S = 1.0


class Settings(Struct, frozen=True):
    """Plays recordings at their own pace, and then shows the empty scene."""

    recordings: Annotated[list[str], doc("Folders, played in this order.")] = []
    background: Annotated[str | None, doc("A recording of the empty scene; by default the site's.")] = None
    gap_s: Annotated[float, Meta(ge=0, le=3600), doc("How long the scene is empty after each recording.")] = 1.5
    loop: Annotated[bool, doc("Start again after the last recording.")] = False
    masks: Annotated[bool, doc("A room's recordings hold silhouette masks.")] = False


class Replay:
    """Opened again after a fault, it goes on with the next recording: nobody walks past twice."""

    def __init__(self, settings: Settings, folder: Path, rig: Rig) -> None:
        self._settings, self._folder, self._rig = settings, folder, rig
        self._played, self._noise = 0, np.random.default_rng(0)

    def open(self) -> "Replay":
        self._frames = self._schedule()
        self._next: Frame | None = None
        self._start: float | None = None
        return self

    def read(self, timeout: float) -> Frame | None:
        try:
            frame = self._next = self._next or next(self._frames)
        except BadInput as error:
            raise CameraFault(str(error)) from error
        now = time.monotonic()
        if self._start is None or now - (self._start + frame.time) > MOST_LAG_S:
            self._start = now - frame.time  # decoding is slower than the recording
        wait = self._start + frame.time - now
        time.sleep(min(max(wait, 0), timeout))
        if wait > timeout:
            return None
        self._next = None
        return Frame(self._start + frame.time, frame.images)

    def intrinsics(self) -> tuple[Calibration, ...] | None:
        return self._rig.cameras

    def close(self) -> None:
        self._frames = iter(())

    def _schedule(self) -> Iterator[Frame]:
        settings, period, clock = self._settings, 1 / self._rig.fps, 0.0
        empty: tuple[Array, ...] = ()  # let go of while a recording plays
        while True:
            if self._played < len(settings.recordings) or (settings.loop and settings.recordings):
                folder = self._folder / settings.recordings[self._played % len(settings.recordings)]
                self._played += 1
                began, empty = clock, ()
                for frame in read_recording(folder, self._rig, settings.masks):
                    clock = began + frame.time
                    yield Frame(clock, frame.images)
                    if not empty and frame.images[0].ndim == 2 and self._rig.kind == "room":
                        empty = tuple(np.zeros_like(mask) for mask in frame.images)
            empty = empty or self._empty_scene()
            for _ in range(max(round(settings.gap_s / period), 1)):
                clock += period
                yield Frame(clock, tuple(map(self._with_noise, empty)))
            clock += period

    def _empty_scene(self) -> tuple[Array, ...]:
        if self._settings.masks:
            return tuple(np.zeros((camera.height, camera.width), np.uint8) for camera in self._rig.cameras)
        return next(read_recording(self._folder / (self._settings.background or "site/background"), self._rig)).images

    def _with_noise(self, image: Array) -> Array:
        """As a live camera has. The unit would take one still picture, or a short loop, for a frozen camera."""
        rows = image.reshape(len(image), -1)
        flips = self._noise.random((len(rows), 1)) < 0.5
        return np.asarray(rows ^ (flips & (rows > 1))).reshape(image.shape)


def driver(table: Mapping[str, Any], folder: Path, rig: Rig | None) -> Opener:
    settings = convert(table, Settings, "[camera]")
    if rig is None:
        raise BadInput("[camera]", "recordings can be played only at a site that has its calibration")
    for name in settings.recordings:
        if not (folder / name).is_dir():
            raise BadInput(folder / name, "there is no such recording folder")
    return Replay(settings, folder, rig).open
