"""Writes the scene as a recording that Orbbec's SDK plays: a ROS bag with message types of its own."""

import struct

from rosbags.rosbag1 import Writer

from tests.edge.cameras.devices import scene

DEPTH_STREAM, Y16, BROWN_CONRADY_K6 = 3, 8, 4
HEADER = bytes(16)  # sequence, time, and an empty frame id
UNCHECKED = "0123456789abcdef" * 2


def sized(*values):
    return b"".join(struct.pack("<I", len(value)) + value for value in values)


def write(path, seconds):
    device = sized(b"Femto Bolt", b"Orbbec Femto Bolt", b"") + struct.pack("<HH", 0x2BC5, 0x066B)
    device += sized(b"uid", b"serial", b"1.1.2", b"1", b"2.0.0", b"USB3.2") + struct.pack("<HB", 0, 0) + sized(b"", b"")
    profile = struct.pack("<BB12f", DEPTH_STREAM, Y16, 1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0)
    profile += struct.pack("<3H4f", scene.WIDTH, scene.HEIGHT, scene.FPS, scene.FX, scene.FY, scene.CX, scene.CY)
    profile += struct.pack("<8fB", *[0] * 8, BROWN_CONRADY_K6)
    version = struct.pack("<I", 0) + sized(struct.pack("<d", 2.0)) + struct.pack("<I", 8)
    image = struct.pack("<II", scene.HEIGHT, scene.WIDTH) + sized(b"mono16") + struct.pack("<BI", 0, 2 * scene.WIDTH)
    image += sized(scene.DEPTH_MM_WITH_HOLE.tobytes()) + struct.pack("<f", 1.0)
    with Writer(path) as bag:

        def topic(name, kind, checksum):
            connection = bag.add_connection(name, kind, msgdef="uint8 unused", md5sum=checksum)
            return lambda message, us=10**6: bag.write(connection, 1000 * us, HEADER + message)

        topic("/cam/deviceInfo", "custom_msg/msg/OBDeviceInfo", "afef5328bb4abebd1a309e1ea8b26b3a")(device)
        topic("/cam/streamProfileType_3", "custom_msg/msg/OBStreamProfileInfo", UNCHECKED)(profile)
        topic("/cam/property", "custom_msg/msg/OBProperty", UNCHECKED)(version)
        frames = topic("/cam/sensor_3/frameType_3", "sensor_msgs/msg/Image", "060021388200f6f0f447d0fcd9c64743")
        for n in range(seconds * scene.FPS):
            us = 10**6 + n * 10**6 // scene.FPS
            frames(image + struct.pack("<4Q", n, us, us, us) + sized(b"") + struct.pack("<IB", 0, 16), us)
