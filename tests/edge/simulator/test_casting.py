import cv2
import numpy as np
import pytest

from gaitway.simulator.casting import NOTHING_M, Eye, aimed
from gaitway.simulator.solids import COLUMNS, IS_BOX, LEFT, LENGTH, TAPER, Part, assemble, ball

GREY = 99, 99, 99
NO_SCENERY = np.empty((0, COLUMNS))


def eye_at(spot, size=(48, 36), k1=0.0):
    camera = aimed("cam1", size, 15, 70, np.array(spot, float), np.zeros(3), k1)
    return camera, Eye(camera, NO_SCENERY)


def inside(solid, points):
    axes = solid[3:LENGTH].reshape(3, 3)
    local = (points - solid[:3]) @ np.linalg.inv(axes)
    if solid[IS_BOX]:
        return np.abs(local).max(axis=-1) <= 1
    across, z, length, taper = np.hypot(local[..., 0], local[..., 1]), local[..., 2], solid[LENGTH], solid[TAPER]
    shaft = (z >= 0) & (z <= length) & (across <= 1 + (taper - 1) * z / length)
    return shaft | (np.hypot(across, z) <= 1) | (np.hypot(across, z - length) <= taper)


@pytest.mark.parametrize("seed", range(12))
def test_depth_agrees_with_stepping_along_each_ray(seed):
    rng, step = np.random.default_rng(seed), 0.004
    start, end, side = rng.uniform(-0.6, 0.6, (3, 3))
    part = Part(start, end, side, tuple(rng.uniform(0.2, 0.5, 3)), GREY, rng.uniform(0.5, 1.5), seed % 3 == 0)
    solids, (_, eye) = assemble([part])[0], eye_at((2.2, 0.5, 1), k1=-0.15)

    depths = np.arange(0.1, 4.5, step)
    rays = np.dstack([eye.rays, np.ones(eye.rays.shape[:2])])
    hits = inside(solids[0], (rays[:, :, None] * depths[:, None] - eye.shift) @ eye.rotation)
    expected = np.where(hits.any(axis=-1), depths[hits.argmax(axis=-1)], NOTHING_M)

    assert hits.any(axis=-1).sum() > 40
    # A ray that only grazes the solid can pass through it between two steps.
    assert np.count_nonzero(np.abs(eye.see(solids).depth - expected) > 1.01 * step) <= 2


def test_a_ball_appears_where_opencv_projects_it_through_the_lens():
    camera, eye = eye_at((3, 0, 1), size=(640, 480), k1=-0.2)
    centre = np.array([0, 1.7, 0.9])
    sight = eye.see(assemble([ball(centre, np.eye(3), (0.04,) * 3, GREY)])[0])
    expected = cv2.projectPoints(centre[None], camera.rvec, camera.tvec, camera.matrix, camera.distortion)[0]
    assert np.argwhere(sight.solid == 0).mean(axis=0)[::-1] == pytest.approx(expected.ravel(), abs=0.4)
    assert sight.facing[sight.solid == 0].mean() == pytest.approx(2 / 3, abs=0.02)  # the mean cosine over a disc


def test_what_is_behind_the_camera_is_not_seen():
    _, eye = eye_at((2, 0, 0))
    pole = Part(np.array([3.0, 0, -1]), np.array([3.0, 0, 1]), LEFT, (0.3, 0.3, 0.3), GREY)
    assert (eye.see(assemble([pole])[0]).solid == -1).all()
