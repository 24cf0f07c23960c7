"""RealSense depth cameras on USB."""

import json
import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any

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
    Pixels,
    Rate,
    Text,
    millimetres,
    require,
)
from gaitway.events import doc
from gaitway.rig import Rig
from gaitway.site.userfiles import convert

NO_DISCOVERY = {"dds": {"enabled": False}}


class Settings(DepthSettings):
    serial: Annotated[Text | None, doc("Needed only when there are several cameras.")] = None
    recording: Annotated[Text | None, doc("A file from the vendor's recorder, to play in place of a camera.")] = None
    width: Pixels = 848
    height: Pixels = 480
    fps: Rate = 30


def driver(table: Mapping[str, Any], folder: Path, rig: Rig | None) -> Opener:
    settings = convert(table, Settings, TABLE)
    require("realsense", "pyrealsense2", "'.[realsense]'")
    return depth_camera(partial(RealSense, settings, folder.resolve()), settings, rig)


class RealSense:
    def __init__(self, settings: Settings, folder: Path) -> None:
        # The SDK makes contexts of its own too, which take their settings from the home folder.
        os.environ["HOME"] = str(Path.cwd())
        Path(".realsense-config.json").write_text(json.dumps({"context": NO_DISCOVERY}))
        import pyrealsense2 as sdk

        self._context, streams = sdk.context(json.dumps(NO_DISCOVERY)), sdk.config()
        if settings.recording:
            streams.enable_device_from_file(str(folder / settings.recording), repeat_playback=False)
            streams.enable_stream(sdk.stream.depth)
        else:
            if settings.serial:
                streams.enable_device(settings.serial)
            elif (count := len(self._context.query_devices())) != 1:
                raise CameraFault(
                    f"{count} RealSense cameras are on USB; check the cable and udev rule, or set `serial`"
                )
            streams.enable_stream(sdk.stream.depth, settings.width, settings.height, sdk.format.z16, settings.fps)
        self._pipeline = sdk.pipeline(self._context)
        own = self._pipeline.start(streams).get_stream(sdk.stream.depth).as_video_stream_profile().get_intrinsics()
        self.lens: Lens | None = Lens(own.fx, own.fy, own.ppx, own.ppy, tuple(own.coeffs))
        if any(own.coeffs) and own.model != sdk.distortion.brown_conrady:  # a model that OpenCV lacks
            rays = [
                [sdk.rs2_deproject_pixel_to_point(own, [x, y], 1) for x in range(own.width)] for y in range(own.height)
            ]
            self.lens = lens_of(np.array(rays))

    def grab(self) -> Picture | None:
        arrived, frames = self._pipeline.try_wait_for_frames(int(1000 * WAIT_S))
        if not arrived or not (frame := frames.get_depth_frame()):
            return None
        return Picture(
            frame.get_timestamp() / 1000, millimetres(np.asarray(frame.get_data()), 1000 * frame.get_units())
        )

    def close(self) -> None:
        self._pipeline.stop()
