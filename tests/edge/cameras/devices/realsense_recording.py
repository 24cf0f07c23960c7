"""A program that records the scene from a software device: `PATH.db3 SECONDS`. Its home must turn discovery off."""

import sys
import time

import pyrealsense2 as rs

from tests.edge.cameras.devices import scene

UNITS_M = 0.00025  # not the usual millimetre, so that a driver must ask

lens = rs.intrinsics()
lens.width, lens.height, lens.model = scene.WIDTH, scene.HEIGHT, rs.distortion.brown_conrady
lens.fx, lens.fy, lens.ppx, lens.ppy = scene.FX, scene.FY, scene.CX, scene.CY
stream = rs.video_stream()
stream.type, stream.fmt, stream.bpp, stream.uid, stream.index = rs.stream.depth, rs.format.z16, 2, 0, 0
stream.width, stream.height, stream.fps, stream.intrinsics = scene.WIDTH, scene.HEIGHT, scene.FPS, lens

device = rs.software_device()
sensor = device.add_sensor("Depth")
profile = sensor.add_video_stream(stream)
sensor.add_read_only_option(rs.option.depth_units, UNITS_M)
recorder = rs.recorder(sys.argv[1], device)
sensor.open(profile)
sensor.start(lambda frame: None)
began = time.monotonic()
for n in range(int(sys.argv[2]) * scene.FPS):
    time.sleep(max(began + n / scene.FPS - time.monotonic(), 0))  # the recorder keeps the pace that it sees
    frame = rs.software_video_frame()
    frame.pixels, frame.stride, frame.bpp, frame.depth_units = 4 * scene.DEPTH_MM_WITH_HOLE, 2 * scene.WIDTH, 2, UNITS_M
    frame.timestamp, frame.domain, frame.frame_number = (
        1000 * (1 + n / scene.FPS),
        rs.timestamp_domain.hardware_clock,
        n,
    )
    frame.profile = profile.as_video_stream_profile()
    sensor.on_video_frame(frame)
sensor.stop()
sensor.close()
del recorder
