"""What drivers check before they touch hardware, and what the vendors' stand-ins cannot show."""

import sys
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from gaitway.cameras import driver_named
from gaitway.cameras.clouds import lens_of
from gaitway.cameras.drivers.genicam import Axis, measure, planes_of
from gaitway.cameras.source import Lens, millimetres
from gaitway.cameras.streams import turned
from gaitway.errors import BadInput
from gaitway.simulator import Corridor, Room

URLS = [f"rtsp://127.0.0.1/cam{n}" for n in range(4)]
LENS = Lens(180.0, 182.0, 110.0, 88.0, (-0.2, 0.05, 0.003, -0.002, 0.0))


@pytest.mark.parametrize(
    ("driver", "table", "module", "command"),
    [
        ("orbbec", {}, "pyorbbecsdk", "python3.13 -m pip install --no-deps pyorbbecsdk2"),
        ("realsense", {}, "pyrealsense2", "pip install '.[realsense]'"),
        ("genicam", {"producer": "x.cti"}, "harvesters", "pip install '.[genicam]'"),
        ("ifm", {"family": "O3D", "address": "127.0.0.1"}, "ifm3dpy", "python3.13 -m pip install '.[ifm]'"),
    ],
)
def test_a_missing_sdk_gets_its_install_command(driver, table, module, command, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(BadInput) as error:
        driver_named(driver)(table, tmp_path, None)
    assert command in str(error.value)


@pytest.mark.parametrize(
    ("driver", "table", "message"),
    [
        ("ifm", {"family": "O3D"}, "address"),  # never the SDK's default
        ("rtsp", {"url": URLS}, "did you mean.*urls"),
        ("rtsp", {"urls": URLS[:2]}, "3 to 16"),
        ("rtsp", {"urls": URLS[:3]}, "calibrations for 4"),
        ("rtsp", {"urls": [*URLS[:3], URLS[0]]}, "twice"),
        ("rtsp", {"urls": ["http://me:secret@127.0.0.1/", *URLS[1:]]}, "address 1 of `urls`"),
        ("rtsp", {"urls": [*URLS[1:], "rtsp://me:secret/1@127.0.0.1/"]}, "address 4 of `urls`"),
        ("rtsp", {"urls": URLS, "delays_ms": [0, 5]}, "one number for each camera"),
        ("rtsp", {"urls": URLS, "username": "me"}, "go together"),
        ("rtsp", {"urls": URLS, "username": "me", "password_file": "gone"}, "gone.*cannot be read"),
        ("v4l2", {"devices": [f"/dev/video{n}" for n in range(4)]}, "by-path"),
    ],
)
def test_bad_settings_are_refused(driver, table, message, tmp_path):
    with pytest.raises(BadInput, match=message) as error:
        driver_named(driver)(table, tmp_path, Room().rig)
    assert "secret" not in str(error.value)


def test_a_driver_for_the_other_kind_of_unit_is_refused(tmp_path):
    with pytest.raises(BadInput, match="the site is a corridor"):
        driver_named("rtsp")({"urls": URLS}, tmp_path, Corridor().rig)


def test_another_package_adds_a_driver_through_an_entry_point(tmp_path, monkeypatch):
    (tmp_path / "acme_camera.py").write_text("def driver(table, folder, rig): return table['answer']\n")
    (about := tmp_path / "acme-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: acme\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[gaitway.cameras]\nacme = acme_camera:driver\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert driver_named("acme")({"answer": 42}, tmp_path, None) == 42


def test_what_is_no_distance_becomes_zero():
    metres = np.array([1.2344, np.nan, np.inf, -1, 0, 70], np.float32)
    assert millimetres(metres, 1000).tolist() == [1234, 0, 0, 0, 0, 0]


def matrix(lens):
    return np.array([[lens.fx, 0, lens.cx], [0, lens.fy, lens.cy], [0, 0, 1]])


def project(points, lens):
    return cv2.projectPoints(points.reshape(-1, 3), np.zeros(3), np.zeros(3), matrix(lens), np.array(lens.distortion))[
        0
    ][:, 0]


def cloud():
    pixels = np.dstack(np.meshgrid(np.arange(224.0), np.arange(172.0))).reshape(-1, 1, 2)
    slopes = cv2.undistortPoints(pixels, matrix(LENS), np.array(LENS.distortion)).reshape(172, 224, 2)
    return np.dstack([slopes, np.ones((172, 224))]) * np.random.default_rng(0).uniform(1, 5, (172, 224, 1))


def test_a_lens_is_found_from_its_points():
    points = cloud()
    points[:60] = 0
    assert np.abs(project(points[60:], lens_of(points)) - project(points[60:], LENS)).max() < 0.2


def test_points_that_the_camera_has_moved_into_another_frame_give_no_lens():
    assert lens_of(cloud() + np.array([0, 0.5, 0])) is None


def test_a_turned_lens_sees_each_point_where_the_turned_picture_has_it():
    points = cloud().reshape(-1, 3)[::97].copy()
    (columns, rows), (x, y, z) = project(points, LENS).T, points.T
    assert project(np.column_stack([-y, x, z]), turned(LENS, 172)) == pytest.approx(
        np.column_stack([171 - rows, columns])
    )


@pytest.mark.parametrize(("layout", "channels"), [("C16", [2]), ("ABC16", [0, 1, 2]), ("ABCY16", [0, 1, 2, 3])])
def test_genicam_values_are_scaled_and_offset_and_the_invalid_left_out(layout, channels):
    values = np.array([[[7, 8, 4000, 9], [7, 8, 123, 9], [7, 8, 0xFFFF, 9]]], np.uint16)
    component = SimpleNamespace(data_format=f"Coord3D_{layout}", width=3, height=1, data=values[..., channels].ravel())
    planes = planes_of([SimpleNamespace(data_format="Mono16"), component])
    assert measure(planes["C"], Axis(scale=0.25, offset=500, invalid=123)).tolist() == [[1500, 0, 0]]
