"""A stand-in for each make of camera, behind the vendor's real SDK."""

import json
import os
import signal
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.edge.cameras.devices import scene
from tests.fixtures.broker import wait_until
from tests.fixtures.loopback import needs

RECORDED_S = 4
RTSP_PORT = 8554


@dataclass
class Device:
    driver: str
    table: dict
    unplug: Callable = lambda camera: None  # a recording just ends
    replug: Callable = lambda: None


def sdk(module):
    """Where it is. The tests' own process, which is not confined to loopback, never imports it."""
    spec = find_spec(module)
    if spec is None:
        pytest.skip(f"{module} is not installed")
    return spec.origin and Path(spec.origin).parent


def orbbec(loopback, folder):
    sdk("pyorbbecsdk"), sdk("rosbags")
    from tests.edge.cameras.devices import orbbec_bag

    orbbec_bag.write(folder / "scene.bag", RECORDED_S)
    return Device("orbbec", {"recording": "scene.bag"})


def realsense(loopback, folder):
    sdk("pyrealsense2")
    (folder / ".realsense-config.json").write_text(json.dumps({"context": {"dds": {"enabled": False}}}))
    recorder = loopback.python(f"{__name__}.realsense_recording", folder / "scene.db3", RECORDED_S, HOME=folder)
    assert recorder.wait(120) == 0
    return Device("realsense", {"recording": "scene.db3"})


def genicam(loopback, folder):
    sdk("harvesters")
    table = {"producer": str(sdk("genicam") / "viky.cti"), "serial": "1", "features": {"AcquisitionFrameRate": 20.0}}
    return Device("genicam", table, unplug=lambda camera: camera.process.kill())  # the simulator lives in the SDK


def ifm(loopback, folder, family):
    sdk("ifm3dpy")
    servers = []

    def plug():
        servers.append(loopback.python(f"{__name__}.ifm_camera", family, 8080, 50010 + 2 * (family == "O3R")))
        assert servers[-1].stdout.readline() == b"ready\n"

    plug()
    table = {"family": family, "address": "127.0.0.1", "xmlrpc_port": 8080}
    return Device("ifm", table, lambda camera: servers[-1].kill(), plug)


def rtsp(loopback, folder):
    sdk("av")
    from tests.edge.cameras.devices.rtsp_cameras import LOGIN, server_settings

    (folder / "mediamtx.yml").write_text(server_settings(RTSP_PORT))
    (folder / "password").write_text(f"{LOGIN[1]}\r\n")
    loopback.start(needs("mediamtx"), folder / "mediamtx.yml")
    wait_until(lambda: f":{RTSP_PORT:04X}" in loopback.sockets("tcp"))
    publishers = []

    def plug():
        publishers.append(loopback.python(f"{__name__}.rtsp_cameras", RTSP_PORT))
        assert publishers[-1].stdout.readline() == b"ready\n"

    plug()
    urls = [f"rtsp://127.0.0.1:{RTSP_PORT}/cam{n}" for n in (1, 2, 3)]
    table = {"urls": urls, "username": LOGIN[0], "password_file": "password"}
    return Device("rtsp", table, lambda camera: publishers[-1].send_signal(signal.SIGSTOP), plug)


def v4l2(loopback, folder):
    mode = {"width": scene.WIDTH, "height": scene.HEIGHT, "fps": scene.FPS}
    defines = [f"-D{name.upper()}={value}" for name, value in mode.items()]
    source, library = Path(__file__).with_name("uvc.c"), folder / "uvc.so"
    subprocess.run([needs("gcc"), "-shared", "-fPIC", *defines, source, "-o", library], check=True)
    loopback.environment.setenv("LD_PRELOAD", os.fspath(library))
    files = [folder / f"usb-{n}" for n in range(3)]

    def plug():
        for n, file in enumerate(files):
            file.write_bytes(scene.jpeg(n).ljust(2**16, b"\0") * 4)

    plug()
    return Device("v4l2", {"devices": [file.name for file in files], **mode}, lambda camera: files[1].unlink(), plug)
