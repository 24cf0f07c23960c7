"""ifm's O3R, O3D and O3X, at a given address. It never searches the network."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import cv2
import numpy as np

from gaitway.cameras.base import CameraFault, Opener
from gaitway.cameras.clouds import lens_of
from gaitway.cameras.isolation import depth_camera
from gaitway.cameras.source import (
    TABLE,
    WAIT_S,
    DepthSettings,
    Lens,
    Picture,
    Port,
    Text,
    millimetres,
    require,
)
from gaitway.events import doc
from gaitway.frames import Array
from gaitway.rig import Rig
from gaitway.site.userfiles import convert

PCIC_PORT = 50010  # an O3R has one for each head, and says which
INVALID = 1  # the bit of the confidence image; the SDK's own masking lets such pixels through


class Settings(DepthSettings):
    family: Literal["O3R", "O3D", "O3X"]
    address: Annotated[Text, doc("Of the camera or its processing unit.")]
    head: Annotated[Text, doc("Where the head is plugged into an O3R.")] = "port2"
    xmlrpc_port: Port = 80
    pcic_port: Annotated[Port | None, doc("By default 50010, or what an O3R says.")] = None


def driver(table: Mapping[str, Any], folder: Path, rig: Rig | None) -> Opener:
    settings = convert(table, Settings, TABLE)
    require("ifm", "ifm3dpy", "'.[ifm]'", "python3.13")  # it has no later build
    return depth_camera(partial(Ifm, settings), settings, rig)


class Ifm:
    def __init__(self, settings: Settings) -> None:
        import ifm3dpy as sdk

        self.lens: Lens | None = None
        self._sdk, self._o3r = sdk, settings.family == "O3R"
        self._error: Exception | None = None
        self._address = settings.address
        self._device = getattr(sdk.device, settings.family)(settings.address, settings.xmlrpc_port)
        port = settings.pcic_port or (self._device.port(settings.head).pcic_port if self._o3r else PCIC_PORT)
        self._grabber = sdk.framegrabber.FrameGrabber(self._device, pcic_port=port)
        self._grabber.on_error(partial(setattr, self, "_error"))
        self._ids = ids = sdk.framegrabber.buffer_id
        # The radial image measures along each ray, and so is not z.
        self._grabber.start([ids.XYZ, ids.CONFIDENCE_IMAGE] + [ids.TOF_INFO] * self._o3r)

    def grab(self) -> Picture | None:
        if self._error:
            raise CameraFault(f"the link to {self._address} is down ({self._error})")
        arrived, frame = self._grabber.wait_for_frame().wait_for(int(1000 * WAIT_S))
        if not arrived:
            return None
        raw = frame.get_buffer(self._ids.XYZ)
        points = raw.astype(np.float32)
        invalid = (frame.get_buffer(self._ids.CONFIDENCE_IMAGE) & INVALID).astype(bool) | ~raw.any(axis=2)
        if self._o3r:
            info = self._sdk.deserialize.TOFInfoV3.deserialize(frame.get_buffer(self._ids.TOF_INFO))
            points = from_the_lens(points, info.extrinsic_optic_to_user)
        points[invalid] = 0
        self.lens = self.lens or lens_of(points)
        scale = 1000 if raw.dtype.kind == "f" else 1  # floats are metres
        return Picture(frame.timestamps()[0].timestamp(), millimetres(points[..., 2], scale))

    def close(self) -> None:
        self._grabber.stop().wait_for(int(1000 * WAIT_S))


def from_the_lens(points: Array, pose: Any) -> Array:
    """An O3R gives points in the frame of its housing, or of the vehicle that it was last set up for."""
    about_x, about_y, about_z = (cv2.Rodrigues(turn)[0] for turn in np.diag([pose.rot_x, pose.rot_y, pose.rot_z]))
    return np.asarray((points - (pose.trans_x, pose.trans_y, pose.trans_z)) @ (about_x @ about_y @ about_z))
