import shutil
import struct
import tracemalloc
from contextlib import nullcontext
from dataclasses import replace

import cv2
import numpy as np
import pytest

from gaitway.errors import BadInput
from gaitway.frames import Frame
from gaitway.rig import Calibration, Rig
from gaitway.site import Site
from gaitway.site.calibration import read_rig, write_calibration, write_rig
from gaitway.site.recording import holds_masks, read_background, read_recording
from gaitway.site.writing import write_recording

DEPTH = Calibration("depth", 64, 48, 10.0, np.array([[50.0, 0, 32], [0, 50, 24], [0, 0, 1]]), np.zeros(5))
CORRIDOR = Rig("corridor", (DEPTH,))


def room_of(count):
    down = np.array([np.pi, 0, 0])
    cameras = [replace(DEPTH, name=f"cam{n + 1}", rvec=down, tvec=np.array([n, 0, 3.0])) for n in range(count)]
    return Rig("room", tuple(cameras))


ROOM = room_of(3)


def depth(n):
    return np.full((48, 64), 3000 + n, np.uint16)


def save(folder, images):
    folder.mkdir(parents=True, exist_ok=True)
    for name, image in images.items():
        assert cv2.imwrite(str(folder / name), image)


def film(path, count, shade=100, size=(64, 48)):
    video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 10, size)
    noise = np.random.default_rng(0)
    for _ in range(count):
        video.write(noise.integers(shade - 20, shade + 20, (*size[::-1], 3), np.uint8))
    video.release()


@pytest.mark.parametrize("name", ["{}.png", "depth_{}.PNG", "{:03}.tiff", "cam2 take 1 ({}).pgm"])
def test_depth_is_read_in_numeric_order(tmp_path, name):
    save(tmp_path, {name.format(n): depth(n) for n in range(8, 12)} | {"preview.png": depth(0)})
    for litter in ("Thumbs.db", ".DS_Store", "._" + name.format(8)):
        (tmp_path / litter).write_text("x")
    frames = list(read_recording(tmp_path, CORRIDOR))
    assert [frame.images[0][0, 0] for frame in frames] == [3008, 3009, 3010, 3011]
    assert [frame.time for frame in frames] == pytest.approx([0, 0.1, 0.2, 0.3])


@pytest.mark.parametrize(
    "format_time",
    [
        "{:.6f}".format,
        str,
        lambda time: str(round(time, 3)),
        lambda time: f"depth_{round(time - 1_700_000_000, 3)}",
        lambda time: str(round(time * 1e3)),
        lambda time: str(round(time * 1e9)),
    ],
)
@pytest.mark.parametrize("period_s", [0.1, 0.025])
def test_images_named_by_time_keep_their_order_and_times(tmp_path, format_time, period_s):
    times = np.delete(np.arange(30), 20) * period_s
    save(tmp_path, {f"{format_time(1_700_000_000.5 + time)}.png": depth(n) for n, time in enumerate(times.tolist())})
    frames = list(read_recording(tmp_path, CORRIDOR))
    assert [frame.images[0][0, 0] - 3000 for frame in frames] == list(range(29))
    assert [frame.time for frame in frames] == pytest.approx(times, abs=1e-3)


def test_frame_counter_after_a_dot_is_no_time(tmp_path):
    save(tmp_path, {f"take1.{n}.png": depth(n) for n in range(8, 12)})
    frames = list(read_recording(tmp_path, CORRIDOR))
    assert [(frame.images[0][0, 0], round(frame.time, 1)) for frame in frames] == [(3008 + n, n / 10) for n in range(4)]


@pytest.mark.parametrize("rig", [CORRIDOR, ROOM])
def test_file_given_as_a_recording_is_called_a_file(tmp_path, rig):
    film(tmp_path / "walk.mp4", 3)
    with pytest.raises(BadInput, match="this is a file"):
        next(read_recording(tmp_path / "walk.mp4", rig))


@pytest.mark.parametrize(
    ("line", "is_accepted"),
    [("distortion_model: plumb_bob", True), ("distortion_model: equidistant", False), ("fisheye_model: 1", False)],
)
def test_fisheye_calibration_is_refused(tmp_path, line, is_accepted):
    write_calibration(tmp_path, DEPTH)
    with (tmp_path / "depth.yaml").open("a") as file:
        print(line, file=file)
    with nullcontext() if is_accepted else pytest.raises(BadInput, match="lens model"):
        assert read_rig(tmp_path).cameras[0].width == DEPTH.width


def test_a_gap_in_the_numbers_is_a_gap_in_time(tmp_path):
    save(tmp_path, {f"{n}.png": depth(n) for n in (1, 2, 3, 6)})
    assert [frame.time for frame in read_recording(tmp_path, CORRIDOR)] == pytest.approx([0, 0.1, 0.2, 0.5])
    (tmp_path / "Timestamps.CSV").write_text("ms\n0\n90\n200\n")
    with pytest.raises(BadInput, match="lists 3 times, but the recording has 4"):
        next(read_recording(tmp_path, CORRIDOR))


@pytest.mark.parametrize(
    ("images", "message"),
    [
        ({"0.png": np.full((48, 64), 90, np.uint8)}, "is 8-bit"),
        ({"0.png": np.zeros((48, 64, 3), np.uint8)}, "colour image"),
        ({"0.tiff": np.full((48, 64), 3.0, np.float32)}, "perhaps in metres"),
        ({"0.png": depth(0) * 0, "1.png": depth(0) // 10}, "centimetres"),
        ({"0.png": depth(0) * 10}, "fractions of a millimetre"),
        ({"0.png": depth(0)[:24]}, "64×48, but this is 64×24"),
        ({"depth0.png": depth(0), "ir1.png": depth(0)}, "one numbered series"),
        ({"1.png": depth(0), "01.png": depth(0)}, "one numbered series"),
        ({}, "no numbered images"),
    ],
)
def test_wrong_depth(tmp_path, images, message):
    save(tmp_path, images)
    with pytest.raises(BadInput, match=message):
        list(read_recording(tmp_path, CORRIDOR))


@pytest.mark.parametrize("suffix", [".png", ".tiff", ".pgm", ".jpg"])
@pytest.mark.parametrize("kept", [0, 0.02, 0.7])
def test_an_image_cut_short_is_refused_quietly(tmp_path, capfd, suffix, kept):
    noise = np.random.default_rng(0).integers(0, 255, (48, 64), np.uint8)
    data = cv2.imencode(suffix, noise)[1].tobytes()
    (tmp_path / f"0{suffix}").write_bytes(data[: int(kept * len(data))])
    with pytest.raises(BadInput, match="damaged"):
        list(read_recording(tmp_path, CORRIDOR))
    assert capfd.readouterr().err == ""


def test_a_huge_image_is_refused_from_its_header(tmp_path):
    data = cv2.imencode(".png", depth(0))[1].tobytes()
    (tmp_path / "0.png").write_bytes(data[:16] + struct.pack(">II", 30_000, 30_000) + data[24:])
    with pytest.raises(BadInput, match="limit of 8192"):
        list(read_recording(tmp_path, CORRIDOR))


@pytest.mark.parametrize("names", [("cam1.mp4", "cam2.avi", "cam3.mkv"), ("cam_0.MP4", "Cam_1.avi", "camera-02.mkv")])
def test_videos_follow_the_rig(tmp_path, names):
    for n, name in enumerate(names):
        film(tmp_path / name, 12 + n, shade=50 * (n + 1))
    frames = list(read_recording(tmp_path, ROOM))
    assert len(frames) == 12
    assert [image.mean() for image in frames[-1].images] == pytest.approx([50, 100, 150], abs=8)


@pytest.mark.parametrize(
    ("videos", "message"),
    [
        ({}, "no video or folder of images for cam3"),
        ({"cam3.avi": {"count": 5}}, "cam3 has 5 frames and cam1 has 12"),
        ({"cam3.avi": {"count": 12, "size": (32, 24)}}, "calibration of cam3 is for images of 64×48"),
        ({"cam3.avi": {"count": 12}, "cam4.avi": {"count": 12}}, "no calibration for cam4"),
        ({"cam3.avi": {"count": 12}, "cam3.mp4": {"count": 12}}, "same camera"),
    ],
)
def test_cameras_that_do_not_fit(tmp_path, videos, message):
    for name, settings in ({"cam1.avi": {"count": 12}, "cam2.avi": {"count": 12}} | videos).items():
        film(tmp_path / name, **settings)
    with pytest.raises(BadInput, match=message):
        next(read_recording(tmp_path, ROOM))


@pytest.mark.parametrize("suffix", [".mp4", ".avi", ".mkv"])
def test_truncated_videos_give_no_frame_and_no_noise(tmp_path, capfd, suffix):
    for camera in ROOM.cameras:
        film(path := tmp_path / f"{camera.name}{suffix}", 60)
        path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(BadInput, match=f"cam1{suffix}: this video is cut short"):
        next(read_recording(tmp_path, ROOM))
    assert capfd.readouterr().err == ""


def test_a_frame_missing_from_one_camera_would_put_it_out_of_step(tmp_path):
    for camera in ROOM.cameras:
        save(tmp_path / camera.name, {f"{n}.png": np.full((48, 64), 99, np.uint8) for n in range(6)})
    (tmp_path / "cam2/3.png").unlink()
    with pytest.raises(BadInput, match="cam2 lacks frame 3"):
        next(read_recording(tmp_path, ROOM))


@pytest.mark.parametrize("person", [np.uint8(1), np.uint8(255), np.uint16(1), np.uint16(65535), np.uint8([0, 0, 128])])
def test_masks_of_any_value(tmp_path, person):
    expected = np.zeros((48, 64), np.uint8)
    expected[10:30, 20:30] = 255
    mask = np.multiply.outer(expected > 0, person)
    for camera in ROOM.cameras:
        save(tmp_path / camera.name, {"0.png": mask * 0, "1.png": mask})
    empty, seen = read_recording(tmp_path, ROOM, masks=True)
    assert not empty.images[2].any()
    assert np.array_equal(seen.images[2], expected) and seen.images[2].dtype == np.uint8


@pytest.mark.parametrize(("shade", "masks", "message"), [(255, False, "pass --masks"), (99, True, "leave out --masks")])
def test_the_wrong_flag(tmp_path, shade, masks, message):
    for camera in ROOM.cameras:
        save(tmp_path / camera.name, {"0.png": np.tri(48, 64, 20, np.uint8) * shade})
    with pytest.raises(BadInput, match=message):
        list(read_recording(tmp_path, ROOM, masks))


def test_our_own_recording_speaks_for_itself(tmp_path):
    mask = np.tri(48, 64, dtype=np.uint8) * 255
    write_recording(tmp_path, ROOM, [Frame(time, (mask,) * 3) for time in (7.0, 7.1, 7.5)])
    frames = list(read_recording(tmp_path, ROOM))
    assert holds_masks(tmp_path) and np.array_equal(frames[2].images[1], mask)
    assert [frame.time for frame in frames] == pytest.approx([0, 0.1, 0.5])
    (tmp_path / "recording.json").write_text('{"format": 2}')
    with pytest.raises(BadInput, match="newer gaitway"):
        next(read_recording(tmp_path, ROOM))


def test_a_long_recording_is_never_held_in_memory(tmp_path):
    for camera in ROOM.cameras:
        film(tmp_path / f"{camera.name}.avi", 600)
    background = read_background(tmp_path, ROOM)
    assert len(background) == 60 and background[-1].time == pytest.approx(59)
    tracemalloc.start()
    assert sum(1 for _ in read_recording(tmp_path, ROOM)) == 600
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * 3 * 64 * 48 * 3


def test_a_rig_and_its_zone_survive_windows(tmp_path):
    rig = replace(room_of(11), zone=np.array([[0, 0], [2, 0], [2, 2], [1, 1], [0, 2.0]]))
    write_rig(tmp_path / "calibration", rig)
    for n in range(11):
        path = tmp_path / f"calibration/cam{n + 1}.yaml"
        text = path.read_text().replace("image_width", "Image_Width").replace("\n", "\r\n")
        path.with_name(f"Cam_{n}.YML").write_text(text, "utf-8-sig")
        path.unlink()
    read = Site(tmp_path).rig
    assert [(camera.name, camera.tvec[0]) for camera in read.cameras] == [(f"cam{n + 1}", n) for n in range(11)]
    assert np.array_equal(read.zone, rig.zone) and np.array_equal(read.cameras[0].matrix, DEPTH.matrix)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"tvec": np.array([0, 0, 3000.0])}, "cam3 is 3000 m.*millimetres"),
        ({"tvec": np.array([0, 0, -3.0])}, "cam3 is not above the floor"),
        ({"tvec": np.array([0, 0, 3.0])}, "cam3 stands exactly where cam1"),
        ({"rvec": None}, "cam3 has no pose"),
        ({"fps": 30.0}, "cam3 runs at 30 fps"),
        ({"width": 128, "height": 96}, "another resolution"),
        ({"width": 10**6}, "limit of 8192"),
        ({"distortion": np.full(5, np.nan)}, "distortion_coefficients"),
    ],
)
def test_calibrations_that_cannot_be_right(tmp_path, change, message):
    write_rig(tmp_path, ROOM)
    write_calibration(tmp_path, replace(ROOM.cameras[2], **change))
    with pytest.raises(BadInput, match=message):
        read_rig(tmp_path)


@pytest.mark.parametrize("header", ["", "%YAML:1.0\n---\n"])
def test_a_calibration_that_does_not_parse_shows_its_line(tmp_path, header):
    (tmp_path / "depth.yaml").write_text(f"{header}fps: 30\ncamera_matrix:\n\trows: 3\n")
    with pytest.raises(BadInput, match=r"Tabs are prohibited in YAML, at '\\trows: 3'"):
        read_rig(tmp_path)


@pytest.mark.parametrize("count", [2, 17])
def test_three_to_sixteen_cameras(tmp_path, count):
    write_rig(tmp_path, room_of(count))
    with pytest.raises(BadInput, match=f"3 to 16 cameras, and this has {count}"):
        read_rig(tmp_path)


@pytest.mark.parametrize(
    ("corners", "message"),
    [("[[0,0],[3,3],[3,0],[0,3]]", "crosses itself"), ("[[0,0],[3000,0],[0,3000]]", "<= 100"), ("[[0,0]]", ">= 3")],
)
def test_zones_that_cannot_be_right(tmp_path, corners, message):
    write_rig(tmp_path / "calibration", ROOM)
    (tmp_path / "zone.toml").write_text(f"corners = {corners}")
    with pytest.raises(BadInput, match=message):
        Site(tmp_path)


def test_people_are_named_in_one_unicode_form(tmp_path):
    write_rig(tmp_path / "calibration", CORRIDOR)
    for walk in ("Zoe\u0308 Ng/1-left", "Zoë Ng/2", "__MACOSX/1", "Al/1"):
        (tmp_path / "enrol" / walk).mkdir(parents=True)
    shutil.copytree(tmp_path / "calibration", tmp_path / "enrol/Al/1/calibration")
    assert [(walk.person, walk.label, walk.site.name) for walk in Site(tmp_path).walks()] == [
        ("Al", "", "1"),
        ("Zoë Ng", "left", tmp_path.name),
        ("Zoë Ng", "", tmp_path.name),
    ]
    save(tmp_path / "enrol/Bo", {"0.png": depth(0)})
    with pytest.raises(BadInput, match="folder of its own"):
        Site(tmp_path).walks()
