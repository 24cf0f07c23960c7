"""Whether the pictures can be trusted. It reads no clock."""

import math
from collections.abc import Sequence

from gaitway.daemon.landmarks import ColourLandmarks, DepthLandmarks, Landmarks
from gaitway.events import CameraState
from gaitway.frames import Array, Frame
from gaitway.rig import Calibration, Rig

CHECK_EVERY_S = 0.19
DOUBT_S = 0.15  # names stop after so long; one bad frame costs nobody theirs
FAULT_S = 1.0  # and the fault is reported after so long, since someone may only be brushing past the lens
RECOVER_S = 0.5
STILL_S = 0.3  # a depth camera's noise changes every picture
STILL_VIDEO_S = 12.0  # compressed video of a still room repeats itself until the next key frame
STILL_VIDEO_WALK_S = 1.0

ADVICE: dict[CameraState, str] = {
    "frozen": "keeps sending the same picture",
    "covered": "is covered, in the dark, or turned away",
    "moved": "has been moved; turn it back, or commission the unit again",
    "mismatched": "sends pictures of another size or kind than its calibration's",
}


class CameraView:
    def __init__(self, camera: Calibration, empty: Sequence[Array], depth: bool) -> None:
        self.name = camera.name
        self.state: CameraState = "starting"
        self.doubted = False
        size, self._depth = (camera.height, camera.width), depth
        self._shapes = [size] if depth else [size, (*size, 3)]
        self._landmarks: Landmarks | None = None  # a mask shows nothing but people
        if empty and (depth or empty[0].ndim == 3):
            self._landmarks = DepthLandmarks(empty) if depth else ColourLandmarks(empty)
            self._landmarks.judge(-math.inf, empty[0].take(self._landmarks.places))  # compiles
        self._sample, self._changed, self._quiet = b"", -math.inf, -math.inf
        self._first_bad, self._last_bad = math.inf, -math.inf

    def fits(self, image: Array) -> bool:
        return image.shape in self._shapes and image.itemsize == 1 + self._depth

    def check(self, time: float, image: Array, walking: bool) -> None:
        found = self._find(time, image, walking)
        if found == "ok":
            self._first_bad = math.inf
            if time - self._last_bad >= RECOVER_S:
                self.state = "ok"
        else:
            self._first_bad, self._last_bad = min(self._first_bad, time), time
            if time - self._first_bad >= FAULT_S or found == "mismatched":
                self.state = found
        self.doubted = time - self._first_bad >= DOUBT_S

    def _find(self, time: float, image: Array, walking: bool) -> CameraState:
        if not self.fits(image):
            return "mismatched"
        if not self._landmarks or (image.ndim == 2 and not self._depth):
            return "ok"
        sample = image.take(self._landmarks.places)
        verdict = self._landmarks.judge(time, sample)
        if (picture := sample.tobytes()) != self._sample or not picture:
            self._sample, self._changed = picture, time
        if not walking and self.state != "frozen":
            self._quiet = time
        still = time - self._changed
        if self._depth:
            frozen = still > STILL_S
        else:
            frozen = still > STILL_VIDEO_S or min(still, time - self._quiet) > STILL_VIDEO_WALK_S
        return "frozen" if frozen and verdict != "covered" else verdict


class View:
    def __init__(self, rig: Rig, empty: Sequence[Frame]) -> None:
        self._cameras = [
            CameraView(camera, [frame.images[n] for frame in empty], rig.kind == "corridor")
            for n, camera in enumerate(rig.cameras)
        ]
        self.states: dict[str, CameraState] = {camera.name: camera.state for camera in self._cameras}
        self.usable = self.trusted = False
        self._checked = -math.inf

    def fits(self, frame: Frame) -> bool:
        return len(frame.images) == len(self._cameras) and all(map(CameraView.fits, self._cameras, frame.images))

    def due(self, frame: Frame) -> bool:
        """A picture of the wrong size is never let through to a kernel."""
        return not (0 <= frame.time - self._checked < CHECK_EVERY_S and self.fits(frame))

    def check(self, frame: Frame, walking: bool = False) -> None:
        self._checked = frame.time
        if len(frame.images) == len(self._cameras):
            for camera, image in zip(self._cameras, frame.images, strict=True):
                camera.check(frame.time, image, walking)
            self.states = {camera.name: camera.state for camera in self._cameras}
        else:
            self.states = dict.fromkeys(self.states, "mismatched")
        self.usable = all(state == "ok" for state in self.states.values())
        self.trusted = self.usable and not any(camera.doubted for camera in self._cameras)

    @property
    def problem(self) -> str | None:
        return "; ".join(f"{name} {ADVICE[state]}" for name, state in self.states.items() if state in ADVICE) or None
