"""Orbbec's depth cameras, such as the Femto Bolt and Mega."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any
from xml.etree import ElementTree

import numpy as np

from gaitway.cameras.base import CameraFault, Opener
from gaitway.cameras.isolation import depth_camera
from gaitway.cameras.source import (
    TABLE,
    WAIT_S,
    DepthSettings,
    Lens,
    Picture,
    Pixels,
    Port,
    Rate,
    Text,
    millimetres,
    require,
)
from gaitway.events import doc
from gaitway.rig import Rig
from gaitway.site.userfiles import convert

# The package's own dependencies would put a second OpenCV over ours and downgrade numpy. The SDK uses none of them.
INSTALL = "--no-deps pyorbbecsdk2==2.1.2"
OVERRIDES = {"Device/EnumerateNetDevice": "false", "Log/FileLogLevel": "5"}  # no broadcasts, and no log files


class Settings(DepthSettings):
    serial: Annotated[Text | None, doc("Needed only when there are several cameras.")] = None
    address: Annotated[Text | None, doc("Of a camera on Ethernet; leave it out for USB.")] = None
    port: Port = 8090
    recording: Annotated[Text | None, doc("A file from the vendor's recorder, to play in place of a camera.")] = None
    width: Annotated[Pixels | None, doc("By default the camera's first depth mode.")] = None
    height: Pixels | None = None
    fps: Rate | None = None


def driver(table: Mapping[str, Any], folder: Path, rig: Rig | None) -> Opener:
    settings = convert(table, Settings, TABLE)
    require("orbbec", "pyorbbecsdk", INSTALL, "python3.13")  # it has no later build
    return depth_camera(partial(Orbbec, settings, folder.resolve()), settings, rig)


class Orbbec:
    def __init__(self, settings: Settings, folder: Path) -> None:
        import pyorbbecsdk as sdk

        # Discovery starts with the first context, and a path that is wrong silently leaves it on.
        configuration = ElementTree.parse(Path(sdk.__file__).with_name("OrbbecSDKConfig.xml"))
        for path, value in OVERRIDES.items():
            (element,) = configuration.findall(path)
            element.text = value
        configuration.write(quiet := Path("OrbbecSDKConfig.xml").resolve())
        self._context = sdk.Context(str(quiet))
        if settings.recording:
            self._device = sdk.PlaybackDevice(str(folder / settings.recording))
        elif settings.address:
            self._device = self._context.create_net_device(settings.address, settings.port)
        elif settings.serial:
            self._device = self._context.query_devices().get_device_by_serial_number(settings.serial)
        elif len(devices := self._context.query_devices()) == 1:
            self._device = devices[0]
        else:
            raise CameraFault(
                f"{len(devices)} Orbbec cameras are on USB; check the cable and udev rule, or set `serial`"
            )
        self._pipeline = sdk.Pipeline(self._device)
        profile = self._pipeline.get_stream_profile_list(sdk.OBSensorType.DEPTH_SENSOR).get_video_stream_profile(
            settings.width or 0, settings.height or 0, sdk.OBFormat.Y16, settings.fps or 0
        )
        own, bend = profile.get_intrinsic(), profile.get_distortion()
        distortion = bend.k1, bend.k2, bend.p1, bend.p2, bend.k3, bend.k4, bend.k5, bend.k6
        fisheye = bend.model == sdk.OBCameraDistortionModel.KANNALA_BRANDT4
        self.lens = None if fisheye else Lens(own.fx, own.fy, own.cx, own.cy, distortion)
        streams = sdk.Config()
        streams.enable_stream(profile)
        self._pipeline.start(streams)

    def grab(self) -> Picture | None:
        frames = self._pipeline.wait_for_frames(int(1000 * WAIT_S))
        frame = None if frames is None else frames.get_depth_frame()
        if frame is None:
            return None
        depth = np.frombuffer(frame.get_data(), np.uint16).reshape(frame.get_height(), frame.get_width())
        return Picture(frame.get_timestamp_us() / 1e6, millimetres(depth, frame.get_depth_scale()))

    def close(self) -> None:
        self._pipeline.stop()
