"""Each corridor kernel against plain NumPy."""

import cv2
import numpy as np
import pytest

from gaitway.vision.corridor.enhance import drop_far_from_mean, enhance, keep_largest_blob, off_line
from gaitway.vision.corridor.segment import difference_histogram, outline, rosin_threshold, segment, stance
from gaitway.vision.corridor.support import marked, support

seeds = pytest.mark.parametrize("seed", range(8))


def ragged(seed, holes=0.3, spread=900):
    rng = np.random.default_rng(seed)
    depth = rng.normal(4000, spread, (30, 40)).clip(1)
    return np.where(rng.random(depth.shape) < holes, 0, depth).astype(np.uint16)


def plain_histogram(depth, scene):
    nearer = np.where(depth > 0, scene.astype(int) - depth, 0).clip(0)
    return np.bincount(nearer[nearer < 4000] // 10, minlength=400)


def plain_rosin(counts):
    peak, end = counts.argmax(), np.flatnonzero(counts)[-1] + 1
    line = np.linspace(counts[peak], 0, end - peak + 1)[:-1]
    return peak + np.argmax(line - counts[peak:end])


@seeds
def test_difference_and_rosins_threshold(seed):
    depth, scene = ragged(seed), ragged(seed + 100, holes=0)
    assert np.array_equal(difference_histogram(depth, scene), plain_histogram(depth, scene))
    counts = np.bincount(np.random.default_rng(seed).gamma(3, 4, 5000).astype(int), minlength=400)
    assert rosin_threshold(counts) == plain_rosin(counts)


def test_rosins_threshold_is_the_foot_of_the_peak():
    assert rosin_threshold(np.array([900, 600, 300] + [5] * 50)) == 3


@seeds
def test_segmentation_keeps_what_is_nearer_and_nearest_to_this_person(seed):
    depth, scene = ragged(seed, spread=400), np.full((30, 40), 4100, np.uint16)
    left, up = np.meshgrid(np.linspace(0.3, -0.3, 40), np.linspace(0.1, -0.55, 30))
    rays = np.dstack([np.ones_like(left), left, up]).astype(np.float32)
    places = np.array([[3.7, 0.3, 0, 0, 0, 0], [3.7, -0.6, 0, 0, 0, 0]], np.float32)
    points = rays * depth[..., None] / 1000 + (0, 0, 2)
    own, other = (np.linalg.norm(points[..., :2] - place[:2], axis=2) for place in places)
    threshold = min(10 * plain_rosin(plain_histogram(depth, scene)), 150)
    keep = (scene.astype(int) - depth >= threshold) & (own < 0.95) & (own <= other) & (points[..., 2] > 0.025)
    assert np.array_equal(segment(depth, scene, rays.reshape(-1, 3).T.copy(), 2.0, places, 0), depth * keep)
    assert (depth * keep).any()


@seeds
def test_pixels_far_from_the_mean_are_dropped(seed):
    depth = ragged(seed)
    expected = np.where(np.abs(depth - depth[depth > 0].mean()) > 1500, 0, depth)
    drop_far_from_mean(depth)
    assert np.array_equal(depth, expected)


@seeds
def test_only_the_largest_blob_is_kept(seed):
    depth = ragged(seed, holes=0.62)
    _, labels = cv2.connectedComponents((depth > 0).astype(np.uint8), connectivity=8)
    expected = depth * (labels == 1 + np.bincount(labels.ravel())[1:].argmax())
    keep_largest_blob(depth)
    assert np.array_equal(depth, expected)


@seeds
def test_values_off_each_rows_line_are_marked(seed):
    rng, depth = np.random.default_rng(seed + 100), ragged(seed, holes=0.08)
    values = np.arange(40) * 15 + rng.normal(0, 4, depth.shape) + 250 * (rng.random(depth.shape) < 0.05)
    expected = np.zeros(depth.shape, bool)
    for row, line in enumerate(values):
        at = np.flatnonzero(depth[row])
        group = max(np.split(at, np.flatnonzero(np.abs(np.diff(line[at])) > 50) + 1), key=len)
        if len(group) > 10 and len(at) >= 0.9 * (np.ptp(at) + 1):
            expected[row, at] = np.abs(line[at] - np.polyval(np.polyfit(group, line[group], 1), at)) > 100
    assert expected.any()
    assert np.array_equal(off_line(values, depth), expected)


def test_enhancement_leaves_a_flat_board_and_removes_its_echoes():
    slopes = np.dstack(np.meshgrid(np.linspace(0.2, 0.45, 40), np.linspace(-0.1, 0.1, 30)))
    board = np.zeros((30, 40), np.uint16)
    board[5:25, 5:30] = 3000
    seen = board.copy()
    seen[10, 30], seen[12, 30], seen[2, 36] = 3600, 6000, 3000  # off the line, far behind, and apart
    assert np.array_equal(enhance(seen, slopes), board)


@seeds
def test_support_and_stance(seed):
    depth = ragged(seed)
    around = np.lib.stride_tricks.sliding_window_view(np.pad(depth, 1), (3, 3)).astype(int)
    near = np.abs(around - depth[..., None, None]) <= 200 + depth[..., None, None] // 8
    assert np.array_equal(support(depth, 200, 1 / 8 - 2**-16)[:, 1:-1], near.sum((2, 3))[:, 1:-1] - 1)
    assert np.array_equal(marked((depth > 5000).ravel()[seed:]), np.flatnonzero((depth > 5000).ravel()[seed:]))
    points = np.random.default_rng(seed).uniform(0, 1.8, (200, 3)).astype(np.float32)
    height = np.sort(points[:, 2])[-3]
    middle = np.average(points[:, :2], 0, np.where(points[:, 2] > 0.55 * height, 1, 0.01))
    assert stance(points) == pytest.approx((*middle, height), abs=1e-5)


def test_an_outline_tells_what_cuts_or_covers_it():
    depth, limit = np.full((30, 40), 6000, np.uint16), np.full((30, 40), 5000, np.uint16)
    depth[20:, 10:16] = 3000
    person = depth[18:, 8:18] * (depth[18:, 8:18] == 3000)
    assert outline(person, depth, limit, 18, 8) == (32, 6, 0, 0, 0, 0)
    depth[20:24, 16:20] = depth[24:27, 6:10] = 2000
    limit[24:27, 6:10] = 1800  # furniture
    assert outline(person, depth, limit, 18, 8) == (32, 6, 0, 0, 3, 4)
