"""The `simulator` driver: invented people and faults, in real time."""

import math
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from gaitway.cameras.base import CameraFault, Opener
from gaitway.frames import Array, Frame
from gaitway.rig import Calibration, Rig
from gaitway.simulator.script import Script, Settings, Step, stage_for
from gaitway.simulator.stage import solids_at
from gaitway.site.userfiles import convert

BUFFER_S = 1.0  # a reader that falls further behind loses frames, as with a real camera
KNOCK_DEG = 8.0
DIMMED = 0.55


class SimulatedCamera:
    """The script's clock starts at the first read, and runs on while the camera is closed."""

    def __init__(self, settings: Settings, folder: Path, rig: Rig | None) -> None:
        self._stage = stage_for(settings, rig)
        self._moved = replace(self._stage, knocked_deg=KNOCK_DEG)
        self._script = Script(settings, self._stage)
        self._cues = folder / settings.cues if settings.cues else None
        self._cued: int | None = None
        self._rng = np.random.default_rng(0)
        self._began: float | None = None
        self._next = 0
        self._images: tuple[Array, ...] = ()

    def open(self) -> "SimulatedCamera":
        if self._began is None:
            self._images = self._stage.background(1)[0].images  # compiles before the clock starts
            self._take_cues(0.0)
        else:
            now = time.monotonic() - self._began
            self._advance(now)
            self._next = math.ceil(now * self._stage.rig.fps)
        return self

    def read(self, timeout: float) -> Frame | None:
        deadline, fps = time.monotonic() + timeout, self._stage.rig.fps
        began = self._began = self._began or time.monotonic()
        self._next = max(self._next, math.ceil((time.monotonic() - began - BUFFER_S) * fps))
        while began + (moment := self._next / fps) <= max(deadline, began):
            time.sleep(max(began + moment - time.monotonic(), 0))
            self._next += 1
            faults = self._advance(moment)
            if "stall" not in faults:
                if "freeze" not in faults:
                    self._images = self._render(moment, faults)
                return Frame(began + moment, self._images, time.time() - time.monotonic() + began + moment)
        time.sleep(max(deadline - time.monotonic(), 0))
        return None

    def intrinsics(self) -> tuple[Calibration, ...]:
        return self._stage.rig.cameras

    def close(self) -> None:
        pass

    def _advance(self, moment: float) -> set[str]:
        self._take_cues(moment)
        faults = self._script.advance(moment)
        if "disconnect" in faults:
            raise CameraFault("the simulated camera is disconnected")
        return faults

    def _take_cues(self, moment: float) -> None:
        """Plays the whole lines that were added to the file since the camera was first opened."""
        lines = self._cues.read_bytes().split(b"\n")[:-1] if self._cues and self._cues.exists() else []
        fresh, self._cued = [] if self._cued is None else lines[self._cued :], len(lines)
        try:
            self._script.play([msgspec.json.decode(line, type=Step) for line in fresh if line.strip()], moment)
        except msgspec.DecodeError as error:
            raise CameraFault(f"{self._cues}: {error}") from error

    def _render(self, moment: float, faults: set[str]) -> tuple[Array, ...]:
        stage = self._moved if "move" in faults else self._stage
        images = stage.images(solids_at(self._script.actors, np.array([moment]))[0], self._rng)
        if "dim" in faults:
            images = tuple((image * DIMMED).astype(np.uint8) if image.ndim == 3 else image for image in images)
        if "cover" in faults:
            dark = self._rng.integers(4 if images[0].ndim == 3 else 1, size=images[0].shape, dtype=images[0].dtype)
            images = dark, *images[1:]
        return images


def driver(table: Mapping[str, Any], folder: Path, rig: Rig | None) -> Opener:
    return SimulatedCamera(convert(table, Settings, "[camera]"), folder, rig).open
