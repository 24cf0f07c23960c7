"""What every driver promises, through the vendor's real SDK."""

import signal
import time
from contextlib import closing
from functools import partial

import numpy as np
import pytest

from gaitway.cameras import driver_named, isolation
from gaitway.cameras.base import CameraFault
from gaitway.rig import Calibration, Rig
from tests.edge.cameras import devices
from tests.edge.cameras.devices import scene
from tests.fixtures.broker import wait_until
from tests.fixtures.sdks import needing

DEVICES = {
    "orbbec": devices.orbbec,
    "realsense": devices.realsense,
    "genicam": devices.genicam,
    **{f"ifm {family}": partial(devices.ifm, family=family) for family in ("O3R", "O3D", "O3X")},
    "v4l2": devices.v4l2,
    "rtsp": devices.rtsp,
}


def opener(device, folder, rig=None, **changes):
    return driver_named(device.driver)(device.table | changes, folder, rig)


def next_frame(camera):
    return wait_until(lambda: camera.read(1.0))


def check_pictures(device, camera, frame):
    if device.driver in ("v4l2", "rtsp"):
        for image, colour in zip(frame.images, scene.COLOURS, strict=True):
            assert (image.shape, image.dtype) == ((scene.HEIGHT, scene.WIDTH, 3), np.uint8)
            assert np.abs(image - np.array(colour)).max() <= 6  # compression
        assert camera.intrinsics() is None
        assert [each.camera for each in camera.sync().cameras] == ["cam1", "cam2", "cam3"]
        return
    (depth,) = frame.images
    assert depth.dtype == np.uint16
    if device.driver == "genicam":  # its simulator draws a ball some 40 mm high, seen through no lens
        assert depth.shape == (400, 400) and depth.min() == 0 and 10 < depth.max() < 200
        assert camera.intrinsics() is None
        return
    assert np.array_equal(depth, scene.DEPTH_MM_WITH_HOLE)
    (own,) = camera.intrinsics()
    assert (own.name, own.width, own.height) == ("depth", scene.WIDTH, scene.HEIGHT)
    assert own.matrix == pytest.approx(
        np.array([[scene.FX, 0, scene.CX], [0, scene.FY, scene.CY], [0, 0, 1]]), abs=0.05
    )
    assert np.abs(own.distortion).max() < 0.01


@pytest.mark.parametrize("make", [needing(make.partition(" ")[0], make) for make in DEVICES])
def test_a_driver_gives_timed_frames_then_faults_and_reconnects(make, loopback, tmp_path):
    device = DEVICES[make](loopback, tmp_path)
    reopen, began = opener(device, tmp_path), time.monotonic()
    with closing(reopen()) as camera:
        frames = [next_frame(camera) for _ in range(10)]
        check_pictures(device, camera, frames[-1])
        times = [frame.time for frame in frames]
        assert np.all(np.diff([began, *times, time.monotonic()]) > 0)
        assert frames[-1].utc - times[-1] == pytest.approx(time.time() - time.monotonic(), abs=0.5)
        if device.driver not in ("ifm", "genicam"):  # whose stand-ins slow down on a busy machine
            assert np.median(np.diff(times)) == pytest.approx(1 / scene.FPS, rel=0.2)
        assert loopback.sockets("udp") == "", "discovery is on"
        device.unplug(camera)
        with pytest.raises(CameraFault, match=r"depth|cam\d"):
            wait_until(lambda: camera.read(1.0) and False)
    assert camera.process.poll() is not None
    device.replug()
    with closing(reopen()) as camera:
        check_pictures(device, camera, frame := next_frame(camera))
        assert frame.time > times[-1]


def test_an_sdk_that_hangs_is_ended(loopback, tmp_path, monkeypatch):
    with closing(opener(devices.v4l2(loopback, tmp_path), tmp_path)()) as camera:
        monkeypatch.setattr(isolation, "GRACE_S", 0.2)
        camera.process.send_signal(signal.SIGSTOP)
        with pytest.raises(CameraFault, match="hung"):
            wait_until(lambda: camera.read(0.1) and False)
    assert camera.process.returncode == -signal.SIGKILL


@pytest.mark.python313
def test_a_camera_on_its_side_is_set_upright_with_its_lens(loopback, tmp_path):
    with closing(opener(devices.ifm(loopback, tmp_path, "O3X"), tmp_path, rotate=90)()) as camera:
        (depth,), (own,) = next_frame(camera).images, camera.intrinsics()
    assert np.array_equal(depth, scene.DEPTH_MM_WITH_HOLE[::-1].T)
    assert (own.height, own.width) == depth.shape
    assert depth[round(own.matrix[1, 2]), round(own.matrix[0, 2])] == scene.DEPTH_MM[int(scene.CY), int(scene.CX)]


@pytest.mark.python313
def test_pictures_of_another_size_than_the_calibration_are_refused(loopback, tmp_path):
    rig = Rig("corridor", (Calibration("depth", 224, 172, 20, np.eye(3), np.zeros(5)),))
    with pytest.raises(CameraFault, match=r"96×64 and its calibration is for 224×172"):
        opener(devices.ifm(loopback, tmp_path, "O3D"), tmp_path, rig)()


def test_a_usb_camera_that_ignores_a_setting_is_refused(loopback, tmp_path):
    with pytest.raises(CameraFault, match="does not take this `fps`"):
        opener(devices.v4l2(loopback, tmp_path), tmp_path, fps=60)()


def test_a_wrong_password_is_neither_shown_nor_logged(loopback, tmp_path, capfd):
    device = devices.rtsp(loopback, tmp_path)
    (tmp_path / "password").write_text("mistaken")
    with pytest.raises(CameraFault, match=r"127\.0\.0\.1:8554 gives no stream") as fault:
        opener(device, tmp_path)()
    assert "mistaken" not in str(fault.value) + "".join(capfd.readouterr())
