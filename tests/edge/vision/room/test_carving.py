"""Answers from geometry, and kernels against plain NumPy and OpenCV."""

from dataclasses import replace
from itertools import product

import cv2
import numpy as np
import pytest

from gaitway.errors import BadInput
from gaitway.frames import Frame
from gaitway.rig import Calibration, Rig
from gaitway.simulator import Room
from gaitway.vision.room import RoomVision
from gaitway.vision.room.background import SHADOW_TINT, UNIT, compare
from gaitway.vision.room.silhouettes import EDGE, outline
from gaitway.vision.room.view import View

FOLDING = -0.36, 0.174, 0.0, 0.0, -0.049  # turns back about 53° from the axis


def camera(n, position, target=(0, 0, 0.9), size=(640, 480), distortion=(-0.12, 0, 0, 0, 0)):
    ahead = np.subtract(target, position) / np.linalg.norm(np.subtract(target, position))
    right = np.cross(ahead, (0, 0, 1)) / np.hypot(*ahead[:2])
    rotation = np.array([right, np.cross(ahead, right), ahead])
    matrix = np.array([[0.7 * size[0], 0, size[0] / 2], [0, 0.7 * size[0], size[1] / 2], [0, 0, 1]])
    pose = cv2.Rodrigues(rotation)[0].ravel(), -rotation @ position
    return Calibration(f"cam{n}", *size, 25, matrix, np.array(distortion, float), *pose)


def ring(count, radius=4.5, height=2.2, **how):
    places = [(radius * np.cos(a), radius * np.sin(a), height) for a in np.arange(count) * 2 * np.pi / count + 0.3]
    return Rig("room", tuple(camera(n + 1, place, **how) for n, place in enumerate(places)))


def pixels_of(points, cam):
    return cv2.projectPoints(points, cam.rvec, cam.tvec, cam.matrix, cam.distortion)[0][:, 0]


def ball(rig, centre, radius):
    """Masks by casting each pixel's ray, which shares no code with carving."""
    masks = []
    for cam in rig.cameras:
        u, v = pixels_of(np.array([centre], float), cam)[0].astype(int)
        reach = cam.width // 6
        rows, columns = np.mgrid[
            max(v - reach, 0) : min(v + reach, cam.height), max(u - reach, 0) : min(u + reach, cam.width)
        ]
        flat = cv2.undistortPoints(
            np.dstack([columns, rows]).reshape(-1, 1, 2).astype(float), cam.matrix, cam.distortion
        )
        rays = np.insert(flat[:, 0], 2, 1, axis=1)
        seen = cv2.Rodrigues(cam.rvec)[0] @ centre + cam.tvec
        masks.append(np.zeros((cam.height, cam.width), np.uint8))
        misses = np.linalg.norm(np.cross(rays, seen), axis=1) / np.linalg.norm(rays, axis=1)
        masks[-1][rows, columns] = 255 * (misses < radius).reshape(rows.shape)
    return Frame(0, tuple(masks))


def keys(points, voxel=0.03):
    return set(map(tuple, np.floor(points / voxel).astype(int).tolist()))


@pytest.mark.parametrize(
    ("rig", "voxel", "excess"),
    [  # how much a hull must exceed a ball falls with the number of directions that it is seen from
        (ring(3), 0.03, 0.15),
        (ring(5, distortion=FOLDING), 0.015, 0.08),
        (ring(5, size=(1920, 1080)), 0.03, 0.08),
        (ring(16), 0.03, 0.05),
        (ring(7), 0.06, 0.08),
        (ring(9, radius=8.5, height=3.0), 0.03, 0.08),
    ],
)
def test_a_ball_carves_to_its_volume_and_place(rig, voxel, excess):
    centre, radius = (0.4, -0.3, 1.0), 0.35
    (body,) = RoomVision(rig, [], voxel).see(ball(rig, centre, radius))
    assert -0.03 < len(body.points) * voxel**3 / (4 / 3 * np.pi * radius**3) - 1 < excess
    assert body.points.mean(axis=0) == pytest.approx(centre, abs=0.01)
    assert body.whole


def test_carving_agrees_with_numpy():
    stage = Room(masks=True, width=640, height=480)
    frame = list(stage.film(stage.walker(1, 1), seconds=2.5))[-1]
    (body,) = RoomVision(stage.rig, []).see(frame)
    low = np.floor(np.array([*body.position, 0.9]) / 0.03) - 30
    points = (np.indices((60, 60, 70)).reshape(3, -1).T + low + 0.5) * 0.03
    for cam, mask in zip(stage.rig.cameras, frame.images, strict=True):
        width = round(0.03 * cam.matrix[0, 0] / (cv2.Rodrigues(cam.rvec)[0] @ body.points.mean(axis=0) + cam.tvec)[2])
        share = cv2.blur(mask / 255, (width, width))
        u, v = np.floor(pixels_of(points, cam) + (0.5 if width % 2 else 1)).astype(int).T
        points = points[share[v, u] >= 0.5]
    plain, carved = keys(points), keys(body.points)
    assert len(plain & carved) / len(plain | carved) > 0.93  # surface voxels differ by the rounding of a pixel


@pytest.mark.parametrize("terms", [4, 5, 8, 12, 14])
def test_projection_agrees_with_opencv(terms):
    rng = np.random.default_rng(terms)
    cam, points = camera(1, (3, 3, 2.4), distortion=rng.normal(0, 0.02, terms)), rng.uniform(-1, 1.5, (200, 3))
    assert View(cam).project(points)[0] == pytest.approx(pixels_of(points, cam), abs=1e-6)


def test_a_point_that_folds_back_into_the_image_is_not_seen():
    cam = camera(1, (0, 0, 1), target=(1, 0, 1), distortion=FOLDING)
    points = np.array([(1, y, 1) for y in np.linspace(1.4, 2.2, 50)])
    assert ((pixels_of(points, cam) > 0) & (pixels_of(points, cam) < (640, 480))).all(axis=1).any()
    assert not View(cam).project(points)[2].any()


def test_a_camera_that_looks_elsewhere_does_not_carve():
    rig = ring(4)
    frame = ball(rig, (0, 0, 1), 0.35)
    aside = replace(rig, cameras=(*rig.cameras, camera(5, (4, 0, 2), target=(2, 2.6, 1))))
    (body,) = RoomVision(aside, []).see(Frame(0, (*frame.images, np.zeros((480, 640), np.uint8))))
    assert keys(body.points) == keys(RoomVision(rig, []).see(frame)[0].points)


def test_a_narrowed_zone_cuts_and_excludes():
    rig = replace(ring(4), zone=np.array([(-1.5, -1.5), (0.5, -1.5), (0.5, 1.5), (-1.5, 1.5)]))
    vision = RoomVision(rig, [])
    seen = [[body.whole for body in vision.see(ball(rig, (x, 0, 1), 0.35))] for x in (-0.4, 0.4, 1.2)]
    assert seen == [[True], [False], []]
    assert vision.zone[:, 0].max() <= 0.5


def test_less_than_a_person_is_no_body():
    rig = ring(7)
    counts = [len(RoomVision(rig, []).see(ball(rig, (0, 0, 1), radius))) for radius in (0.17, 0.21)]  # 21 and 39 litres
    assert counts == [0, 1]


def test_pixel_classes_agree_with_horprasert():
    rng = np.random.default_rng(0)
    expected = rng.uniform(40, 200, (400, 3))
    seen = expected * rng.uniform(0.3, 1.8, (400, 1)) + rng.normal(0, 7, (400, 3))
    alpha = (seen * expected).sum(axis=1) / (expected**2).sum(axis=1)
    chroma = np.linalg.norm(seen - alpha[:, None] * expected, axis=1)
    brightness = (alpha - 1) * np.linalg.norm(expected, axis=1)
    foreground = (chroma > np.hypot(7, SHADOW_TINT * brightness)) | (alpha < 0.5) | (alpha > 1.6)
    plain = np.select(
        [foreground, abs(brightness) <= 12, alpha < 1], ["foreground", "background", "shadow"], "highlight"
    )
    distance, ratio = np.array([compare(*np.float32([*a, *b, 12, 7])) for a, b in zip(seen, expected, strict=True)]).T
    found = np.select([ratio == 0, distance == 0, ratio < UNIT], ["foreground", "background", "shadow"], "highlight")
    assert len(set(plain)) == 4
    assert found.tolist() == plain.tolist()


def test_outlining_agrees_with_opencv():
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 300, (60, 80)), (0, 0), 1.5)
    contrast, near = np.pad(noise.clip(0, 255).astype(np.uint8), 8), np.ones((3, 3))
    strong = 16 * contrast.astype(int) > EDGE * cv2.dilate(contrast, np.ones((5, 5))).astype(int)
    plain = cv2.erode((contrast > 0).view(np.uint8), np.ones((7, 7))) | strong
    plain = cv2.morphologyEx(cv2.morphologyEx(plain, cv2.MORPH_CLOSE, near), cv2.MORPH_OPEN, near)
    outline(contrast.ravel(), contrast.shape[1])
    assert plain.any()
    assert np.array_equal(contrast, plain)


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        (lambda cam: replace(cam, tvec=cam.tvec * 1000), "in metres"),
        (lambda cam: replace(cam, rvec=None, tvec=None), "no pose"),
        (lambda cam: camera(2, (0, 4.5, -2)), "z up"),
        (lambda cam: camera(2, (0, 4.5, 2), target=(0, 9, 1)), "does not look"),
    ],
)
def test_an_impossible_pose_is_named(wrong, cause):
    first, second, *rest = ring(4).cameras
    with pytest.raises(BadInput, match=f"cam2: .*{cause}"):
        RoomVision(Rig("room", (first, wrong(second), *rest)), [])


def test_limits_are_refused():
    for rig, voxel, cause in [
        (ring(2), 0.03, "3 to 16"),
        (ring(17), 0.03, "3 to 16"),
        (ring(4), 0.001, "voxel size"),
        (ring(16, radius=15, height=4, size=(1920, 1080)), 0.03, "narrow the zone"),
    ]:
        with pytest.raises(BadInput, match=cause):
            RoomVision(rig, [], voxel)


def test_images_that_do_not_fit_are_named():
    blank = np.zeros((480, 640), np.uint8)
    for odd in (blank[:240], blank.astype(np.uint16), np.dstack([blank] * 3)):
        with pytest.raises(BadInput, match="cam3"):
            RoomVision(ring(4), []).see(Frame(0, (blank, blank, odd, blank)))


def test_noise_in_any_amount_is_survived():
    rng, rig = np.random.default_rng(0), ring(4, size=(322, 243))
    scene = tuple(rng.integers(0, 256, (243, 322, 3), np.uint8) for _ in range(4))
    for share, colour in product((0.01, 0.3, 0.6, 1.0), (False, True)):
        masks = [(rng.random((243, 322)) < share) * np.uint8(255) for _ in range(4)]
        images = [each ^ mask[..., None] for each, mask in zip(scene, masks, strict=True)] if colour else masks
        bodies = RoomVision(rig, [Frame(0, scene)]).see(Frame(0, tuple(images)))
        assert all(np.isfinite(body.points).all() and len(body.points) >= 1000 for body in bodies)
