"""A room's USB cameras."""

import os
import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import cv2
from msgspec import Meta

from gaitway.cameras.base import CameraFault, Opener
from gaitway.cameras.isolation import room_cameras
from gaitway.cameras.source import TABLE, Lens, Picture, Pixels, Rate, RoomSettings, Text
from gaitway.errors import BadInput
from gaitway.events import doc
from gaitway.rig import Rig
from gaitway.site.userfiles import convert

MANUAL_EXPOSURE = 1
EXPOSURE_STEP_MS = 0.1


class Settings(RoomSettings):
    devices: Annotated[list[Text], doc("One name in `/dev/v4l/by-path` for each camera, in the order cam1, cam2…")]
    width: Pixels = 640
    height: Pixels = 480
    fps: Rate = 30
    format: Annotated[str, Meta(min_length=4, max_length=4)] = "MJPG"
    exposure_ms: Annotated[float, Meta(ge=0, le=100), doc("0 leaves it to the camera.")] = 10.0
    white_balance_k: Annotated[int, Meta(ge=0, le=10_000), doc("0 leaves it to the camera.")] = 4500


def driver(table: Mapping[str, Any], folder: Path, rig: Rig | None) -> Opener:
    settings = convert(table, Settings, TABLE)
    for device in settings.devices:
        if re.fullmatch(r"/dev/video\d+", device):
            raise BadInput(TABLE, f"{device} may be another camera after a restart; use its name in /dev/v4l/by-path")
    devices = [folder.resolve() / device for device in settings.devices]
    if len({device.resolve() for device in devices}) < len(devices):
        raise BadInput(TABLE, "`devices` lists one camera twice")
    return room_cameras([partial(V4l2, device, settings) for device in devices], settings, rig)


class V4l2:
    lens: Lens | None = None

    def __init__(self, device: Path, settings: Settings) -> None:
        if not os.access(device, os.R_OK | os.W_OK):
            advice = "add this user to the group `video`" if device.exists() else "plug it into the port that it had"
            raise CameraFault(f"{device} cannot be opened; {advice}")
        self._capture = cv2.VideoCapture(str(device), cv2.CAP_V4L2)
        if not self._capture.isOpened():
            raise CameraFault(f"{device} is no camera, or another program is using it")
        self._started = False
        self._capture.set(cv2.CAP_PROP_FOURCC, fourcc := cv2.VideoWriter.fourcc(*settings.format))
        mode = {cv2.CAP_PROP_FRAME_WIDTH: settings.width, cv2.CAP_PROP_FRAME_HEIGHT: settings.height}
        self._set(mode | {cv2.CAP_PROP_FOURCC: fourcc}, "this `width`, `height` and `format`")
        self._set({cv2.CAP_PROP_FPS: settings.fps}, "this `fps`")
        # A camera that adjusts itself to each walker changes the background behind them.
        if settings.exposure_ms:
            steps = round(settings.exposure_ms / EXPOSURE_STEP_MS)
            exposure = {cv2.CAP_PROP_AUTO_EXPOSURE: MANUAL_EXPOSURE, cv2.CAP_PROP_EXPOSURE: steps}
            self._set(exposure, "this `exposure_ms` (0 leaves it to the camera)")
        if settings.white_balance_k:
            balance = {cv2.CAP_PROP_AUTO_WB: 0, cv2.CAP_PROP_WB_TEMPERATURE: settings.white_balance_k}
            self._set(balance, "this `white_balance_k` (0 leaves it to the camera)")

    def _set(self, values: Mapping[int, int], what: str) -> None:
        """A camera takes what is nearest, or nothing, without a word, so read each value back."""
        for key, value in values.items():
            self._capture.set(key, value)
        for key, value in values.items():
            slack = 0 if key == cv2.CAP_PROP_FOURCC else 0.02 * value
            if abs(self._capture.get(key) - value) > slack:
                raise CameraFault(
                    f"it does not take {what}; `v4l2-ctl --list-formats-ext --list-ctrls` shows its choices"
                )

    def grab(self) -> Picture:
        arrived, image = self._capture.read()
        if not arrived:
            crowded = (
                "it does not start; a USB bus may have no room for it, so use MJPG, fewer pixels or another controller"
            )
            raise CameraFault("it has stopped; check the cable" if self._started else crowded)
        self._started = True
        return Picture(self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, image)

    def close(self) -> None:
        self._capture.release()
