import numpy as np
import pytest

from gaitway.methods.angles import CYCLE_SAMPLES, AngleObserver, angle_count, decide, descriptor, signatures
from gaitway.vision.body import Body, Sighting


def body(points, whole=True):
    return Body(np.float32(points), 0.03, (0, 0), 1.7, whole, False, ())


def rod(lean):
    z = (np.arange(64) + 0.5) * 0.03
    return np.column_stack([z * np.tan(lean), 0 * z, z])


def blob(seed):
    rng = np.random.default_rng(seed)
    z = (rng.integers(0, 56, 3000) + 0.5) * 0.03
    return np.column_stack([rng.normal(0.1 * np.sin(5 * z), 0.1), rng.normal(0, 0.1, 3000), z])


def test_the_counts_are_the_papers():
    assert [angle_count(levels) * CYCLE_SAMPLES for levels in range(1, 7)] == [20, 80, 220, 520, 1140, 2400]


def test_every_angle_of_a_leaning_rod_is_its_lean():
    assert descriptor(body(rod(0.3))) == pytest.approx(np.full(120, 0.3), abs=1e-5)


@pytest.mark.parametrize("seed", range(4))
def test_turning_and_moving_change_nothing(seed):
    points, rng = blob(seed), np.random.default_rng(seed)
    plan = (points[:, 0] + 1j * points[:, 1]) * np.exp(1j * rng.uniform(0, 6)) + complex(*rng.uniform(-5, 5, 2))
    moved = np.column_stack([plan.real, plan.imag, points[:, 2]])
    assert descriptor(body(moved)) == pytest.approx(descriptor(body(points)), abs=1e-4)


def test_the_descriptor_agrees_with_numpy():
    points, plain = blob(0), []
    for level in range(1, 7):
        thickness = 1.92 / 2**level
        slices = [points[points[:, 2] // thickness == h] for h in range(2**level)]
        middle = points[:, :2].mean(axis=0)
        centroids = [s.mean(axis=0) if len(s) else (*middle, (h + 0.5) * thickness) for h, s in enumerate(slices)]
        steps = np.diff(centroids, axis=0)
        plain += list(np.arccos(steps[:, 2] / np.linalg.norm(steps, axis=1)))
    assert descriptor(body(points)) == pytest.approx(plain, abs=1e-4)
    assert descriptor(body(points), 5) == pytest.approx(plain[:57], abs=1e-4)


def observed(times, whole=True):
    observer = AngleObserver()
    for time in times:
        observer.add(Sighting(time, body(rod(0.2 * time), whole)))
    return observer.features()


@pytest.mark.parametrize("fps", [5, 25, 60])
def test_features_do_not_depend_on_the_frame_rate(fps):
    assert observed(np.arange(2 * fps + 1) / fps)[:, 0] == pytest.approx(0.2 * np.arange(0, 2, 0.06), abs=1e-4)


def test_a_signature_needs_a_whole_unbroken_cycle():
    second = np.arange(25) / 25
    assert observed(second) is None
    assert observed([*second, *second + 2]) is None
    assert observed([*second, *second + 1], whole=False) is None
    assert len(signatures(observed([*second, *second + 1]))) == 33 - CYCLE_SAMPLES + 1


def test_votes_rank_and_distance_is_the_evidence():
    votes = np.array([1, 1, 0])
    near, far = (decide(votes, np.array([0.1, distance, 5, 4])) for distance in (1, 2))
    assert list(np.argsort(-near.scores)) == list(np.argsort(-far.scores)) == [1, 0, 3, 2]
    assert near.evidence > far.evidence
