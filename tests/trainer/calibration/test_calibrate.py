import re
import tomllib
from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.spatial.distance import pdist
from typer.testing import CliRunner

from gaitway.cli import application
from gaitway.errors import BadInput
from gaitway.rig import Rig
from gaitway.site import Site
from gaitway.site.calibration import position, read_rig, write_calibration, write_rig
from gaitway.site.recording import read_recording
from gaitway_trainer.calibration.advice import RecordAgain
from gaitway_trainer.calibration.board import DEFAULT, Board, read_board
from gaitway_trainer.calibration.bundle import View, pose_from, posed
from gaitway_trainer.calibration.detection import Detector
from gaitway_trainer.calibration.importing import import_rig
from gaitway_trainer.calibration.saving import load
from gaitway_trainer.calibration.solving import from_wave
from tests.fixtures.boards import ON_FLOOR, carried, film_board, position_errors, true_cameras, write_board

CHARUCO = Board("charuco", 5, 5, 240, 185)
SYMMETRIC, ODD, ARUCO = Board("chessboard", 7, 5, 170), Board("chessboard", 7, 6, 170), Board("aruco", 3, 2, 400, 320)
CAMERAS = true_cameras(640, 480, radius=3.5)


def calibrate(*arguments):
    command = ["calibrate", *map(str, arguments)]
    result = CliRunner().invoke(application("gaitway_trainer.commands"), command, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def exact_views(board, poses, cameras=CAMERAS):
    """What a faultless detector would find."""
    views = []
    for moment, (rotation, at) in enumerate(poses):
        for n, camera in enumerate(cameras):
            world, towards = board.corners() @ rotation.T + at, position(camera) - at
            pixels = cv2.projectPoints(world, camera.rvec, camera.tvec, camera.matrix, camera.distortion)[0][:, 0]
            inside = (pixels > 0).all() and (pixels < (camera.width, camera.height)).all()
            if inside and towards @ rotation[:, 2] > 0.3 * np.linalg.norm(towards):
                views.append(View(n, moment, board.corners(), pixels))
    return views


def distances(cameras):
    return pdist([position(camera) for camera in cameras])


def with_lenses_only(site, cameras):
    for camera in cameras:
        write_calibration(site / "calibration", replace(camera, rvec=None, tvec=None))


@pytest.mark.parametrize("board", [CHARUCO, Board("charuco", 4, 4, 99, 70, inverted=True), ODD, ARUCO])
@pytest.mark.parametrize("quarters", [0, 1, 2])
def test_corners_are_found_where_they_were_printed(board, quarters):
    picture = board.picture(80, 60)
    expected = board.corners()[:, :2] / board.square * (80, -80) + (np.array(picture.shape[::-1]) - 1) / 2
    for _ in range(quarters):
        expected, picture = np.column_stack([expected[:, 1], picture.shape[1] - 1 - expected[:, 0]]), np.rot90(picture)
    found = Detector(board).find(cv2.GaussianBlur(picture, (0, 0), 1))
    order = np.lexsort(found.points.T), np.lexsort(board.corners().T)
    assert found.pixels[order[0]] == pytest.approx(expected[order[1]], abs=0.35 if board.kind == "aruco" else 0.1)


def test_a_wave_and_then_the_floor(tmp_path):
    site, board = tmp_path / "site", write_board(tmp_path / "board.toml", CHARUCO)
    write_rig(site / "calibration", Rig("room", tuple(true_cameras(640, 480, radius=5))))
    before = (site / "calibration/cam1.yaml").read_bytes()
    wave = film_board(tmp_path / "wave", CAMERAS, CHARUCO, carried(CAMERAS, 64))
    assert "not usable yet" in calibrate(site, "--board", board, "--wave", wave)
    assert (site / "calibration/cam1.yaml").read_bytes() == before
    with pytest.raises(BadInput, match="not usable yet"):
        read_rig(site / "calibration-pending")

    said = calibrate(site, "--board", board, "--floor", film_board(tmp_path / "floor", CAMERAS, CHARUCO, ON_FLOOR))
    found = Site(site).rig.cameras
    assert position_errors(found, CAMERAS).max() < 0.02
    assert [c.matrix[0, 0] for c in found] == pytest.approx([c.matrix[0, 0] for c in CAMERAS], rel=0.005)
    assert re.search(r"The zone covers \d", said) and cv2.imread(str(site / "calibration.png")).std() > 10
    assert sorted(path.name for path in (site / "calibration").iterdir()) == [f"cam{n}.yaml" for n in (1, 2, 3, 4)]
    assert before in [path.read_bytes() for path in site.glob("calibration-earlier/*/cam1.yaml")]
    assert not (site / "calibration-pending").exists()


@pytest.mark.parametrize("board", [ODD, ARUCO], ids=["chessboard", "aruco"])
def test_the_floor_alone_places_known_lenses(tmp_path, board):
    with_lenses_only(tmp_path, CAMERAS)
    floor = film_board(tmp_path / "floor", CAMERAS, board, ON_FLOOR)
    calibrate(tmp_path, "--board", write_board(tmp_path / "board.toml", board), "--floor", floor)
    assert position_errors(Site(tmp_path).rig.cameras, CAMERAS).max() < 0.02


def test_a_symmetric_board_in_a_bare_room_is_not_guessed(tmp_path):
    with_lenses_only(tmp_path, CAMERAS)
    floor = film_board(tmp_path / "floor", CAMERAS, SYMMETRIC, ON_FLOOR)
    with pytest.raises(BadInput, match="looks the same turned round"):
        calibrate(tmp_path, "--board", write_board(tmp_path / "board.toml", SYMMETRIC), "--floor", floor)
    assert load(tmp_path).cameras[0].rvec is None


@pytest.mark.parametrize("board", [SYMMETRIC, Board("chessboard", 6, 6, 170)], ids=["half", "quarter"])
def test_views_turned_at_random_and_some_out_of_step(board):
    rng, turns = np.random.default_rng(1), board.turns()
    views = []
    for n, view in enumerate(exact_views(board, carried(CAMERAS, 80))):
        noise = rng.normal(0, 0.1, view.pixels.shape) + (12 if n % 25 == 24 else 0)
        views.append(view._replace(points=view.points @ turns[rng.integers(len(turns))], pixels=view.pixels + noise))
    assert distances(from_wave(CAMERAS, views, board, True).cameras) == pytest.approx(distances(CAMERAS), abs=0.02)


def face_on():
    for camera in CAMERAS:
        rotation = cv2.Rodrigues(camera.rvec)[0]
        for x in np.linspace(-0.5, 0.5, 10):
            yield rotation.T * (1, -1, -1), position(camera) + np.array([x, 0.3 * x * x, 2.5 + x]) @ rotation


def late(view):
    drift = np.random.default_rng(view.moment).normal(0, 15, 2)
    return view._replace(pixels=view.pixels + drift * (view.camera == 2))


@pytest.mark.parametrize(
    ("poses", "spoil", "message"),
    [
        (carried(CAMERAS, 64), lambda view: view.camera != 1 and view, r"fewer for cam2 \(0\)"),
        (carried(CAMERAS, 64), lambda view: view._replace(moment=view.moment + 99 * (view.camera == 3)), "cam4 saw"),
        (carried(CAMERAS, 64), late, "in step"),
        (face_on(), lambda view: view.moment // 10 == view.camera and view, "tilt it"),
        ([], None, "no camera saw the board"),
    ],
)
def test_poor_recordings_are_refused_with_what_to_do(poses, spoil, message):
    views = list(filter(None, map(spoil, exact_views(CHARUCO, poses))))
    with pytest.raises(RecordAgain, match=message):
        from_wave(CAMERAS, views, CHARUCO, True)


def test_a_printed_board_has_its_true_size(tmp_path):
    calibrate(tmp_path, "--board", tmp_path / "board.toml", "--print", tmp_path / "board.pdf")
    assert read_board(tmp_path / "board.toml") == Board(**tomllib.loads(DEFAULT))
    page = re.search(rb"MediaBox \[ 0 0 ([\d.]+) ([\d.]+)", (tmp_path / "board.pdf").read_bytes())
    assert [float(side) * 25.4 / 72 for side in page.groups()] == pytest.approx([5.6 * 150, 7.6 * 150], abs=0.1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("squre_mm = 50", "did you mean `square_mm`"),
        ("square_mm = 0.05\nmarker_mm = 0.04", ">= 5"),
        ("square_mm = 50\nmarker_mm = 60", "less than `square_mm`"),
        ("square_mm = 50\nmarker_mm = 40\ndictionary = '9x9'", "no dictionary"),
    ],
)
def test_board_mistakes(tmp_path, text, message):
    (tmp_path / "board.toml").write_text(f"kind = 'ChArUco'\ncolumns = 5\nrows = 7\n{text}")
    with pytest.raises(BadInput, match=message):
        read_board(tmp_path / "board.toml")


def anipose(path, cameras, scale):
    path.write_text(
        "".join(
            f"[cam_{n}]\nname = '{c.name[3:]}'\nsize = [640, 480]\nmatrix = {c.matrix.tolist()}\n"
            f"distortions = {c.distortion.tolist()}\nrotation = {c.rvec.tolist()}\n"
            f"translation = {(c.tvec * scale).tolist()}\n"
            for n, c in enumerate(cameras)
        )
        + "[metadata]\nadjusted = true\n"
    )
    return path


def test_anipose_is_read_by_its_names_and_in_its_unit(tmp_path):
    calibrate(tmp_path, "--import", anipose(tmp_path / "a.toml", CAMERAS[::-1], 1000), "--fps", 30)
    assert position_errors(Site(tmp_path).rig.cameras, CAMERAS).max() < 1e-6
    with pytest.raises(BadInput, match="cm or mm"):
        calibrate(tmp_path, "--import", anipose(tmp_path / "a.toml", CAMERAS, 100))
    calibrate(tmp_path, "--import", tmp_path / "a.toml", "--unit", "cm")
    assert position_errors(Site(tmp_path).rig.cameras, CAMERAS).max() < 1e-6


@pytest.mark.parametrize(("source_name", "message"), [("", "`equidistant`"), ("cam1.yaml", "read from one file")])
def test_fisheye_and_single_yaml_imports_are_refused_with_the_cause(tmp_path, source_name, message):
    (tmp_path / "cam1.yaml").write_text(
        "image_width: 640\nimage_height: 480\ncamera_matrix: [400, 0, 320, 0, 400, 240, 0, 0, 1]\n"
        "distortion_model: equidistant\ndistortion_coefficients: [0.02, -0.01, 0.004, -0.001]\n"
    )
    with pytest.raises(BadInput, match=message):
        import_rig(tmp_path / source_name, lambda _: (640, 480), 30, None)


def test_imported_poses_relative_to_a_camera_wait_for_the_floor(tmp_path):
    poses = [pose_from(camera.rvec, camera.tvec) for camera in CAMERAS]
    relative = [posed(camera, pose @ np.linalg.inv(poses[0])) for camera, pose in zip(CAMERAS, poses, strict=True)]
    assert "not usable yet" in calibrate(tmp_path, "--import", anipose(tmp_path / "a.toml", relative, 1), "--fps", 30)
    floor = film_board(tmp_path / "floor", CAMERAS, SYMMETRIC, ON_FLOOR)
    calibrate(tmp_path, "--board", write_board(tmp_path / "board.toml", SYMMETRIC), "--floor", floor)
    assert position_errors(Site(tmp_path).rig.cameras, CAMERAS).max() < 0.01


def test_real_opencv_files_in_millimetres_with_z_down(shared, tmp_path):
    site = shared / "real/room_seated"
    with pytest.raises(BadInput, match="--size"):
        calibrate(tmp_path, "--import", site / "calibration_as_found")
    calibrate(tmp_path, "--import", site / "calibration_as_found", "--size", "644x486", "--fps", 50)
    assert position_errors(Site(tmp_path).rig.cameras, Site(site).rig.cameras).max() < 1e-6


def test_a_real_rig_agrees_with_its_published_result(shared, tmp_path):
    board = write_board(tmp_path / "board.toml", Board("charuco", 4, 5, 54, 40.5, inverted=True))
    said = calibrate(tmp_path / "ours", "--board", board, "--wave", shared / "real/charuco_rig/board")
    calibrate(tmp_path / "theirs", "--import", shared / "real/charuco_rig/camera_array.toml", "--fps", 6)
    ours, theirs = (distances(load(tmp_path / name).cameras) for name in ("ours", "theirs"))
    assert ours == pytest.approx(theirs, rel=0.05)
    assert "To improve cam4: its lens is a guess" in said


def test_poses_from_a_real_floor_carve_the_sitter_whole(shared, tmp_path):
    real = Site(shared / "real/room_seated")
    with_lenses_only(tmp_path, real.rig.cameras)
    (tmp_path / "background").symlink_to(real.folder / "background")
    board = write_board(tmp_path / "board.toml", Board("chessboard", 9, 7, 115))
    calibrate(tmp_path, "--board", board, "--floor", real.folder / "floor_board")
    frame = next(read_recording(real.folder / "seated", real.rig))
    (ours,), (theirs,) = (site.vision().see(frame) for site in (Site(tmp_path), real))
    assert ours.height == pytest.approx(1.4, abs=0.07) and ours.points[:, 2].min() < 0.1
    assert len(ours.points) > 0.8 * len(theirs.points)
