import numpy as np
import pytest

from gaitway.simulator import Person, Walker
from gaitway.simulator.skeleton import Rhythm, pose
from gaitway.simulator.solids import LENGTH

LINE = [(0, 0), (8, 0)]
PEOPLE = [Person.seeded(seed) for seed in range(200)]


def one_stride(person, effort=1.0, seated=False):
    rhythm = Rhythm(np.arange(100) / 100, np.full(100, effort), np.zeros((3, 100)))
    return pose(person.build, person.gait, rhythm, 0.0, "none", seated)


def test_people_have_the_spread_of_adults():
    statures, steps, speeds = np.array(
        [(p.build.stature, 120 * p.gait.cadence, p.gait.cadence * p.gait.stride) for p in PEOPLE]
    ).T
    assert 1.67 < statures.mean() < 1.73 and 0.08 < statures.std() < 0.11
    assert 105 < steps.mean() < 120 and 5 < steps.std() < 11
    assert 1.2 < speeds.mean() < 1.45 and 0.08 < speeds.std() < 0.2


def test_someone_standing_is_as_tall_as_their_stature_and_lower_when_seated():
    for person in PEOPLE[:40]:
        standing, seated = (one_stride(person, 0, seated).head[0, 2] + person.build.head[2] for seated in (False, True))
        assert standing == pytest.approx(person.build.stature, abs=0.025)  # posture takes a little
        assert standing - seated == pytest.approx(person.build.thigh, abs=0.04)


def test_the_standing_foot_stays_put_and_the_head_bobs():
    slides, bobs = [], []
    for person in PEOPLE:
        bones = one_stride(person)
        slides.append(bones.ankle[0, 40, 0] - bones.ankle[0, 10, 0] + 0.3 * person.gait.stride)
        bobs.append(np.ptp(bones.head[:, 2]))
    assert np.median(np.abs(slides)) < 0.07  # while the body moves on by 0.4 m
    assert 0.03 < np.median(bobs) < 0.06


def test_walks_by_one_person_differ_less_than_people_do():
    speeds = np.array([[Walker(person, LINE, seed).speed for seed in range(6)] for person in PEOPLE[:40]])
    assert 0.02 < speeds.std(axis=1).mean() < 0.6 * speeds.mean(axis=1).std()


def test_pace_changes_speed():
    slow, normal, fast = (Walker(PEOPLE[0], LINE, pace=pace).speed for pace in ("slow", "normal", "fast"))
    assert slow < 0.8 * normal and fast > 1.2 * normal


def test_a_walker_who_stops_comes_to_rest_at_the_end_of_the_path():
    walker = Walker(PEOPLE[0], LINE, start=2, wait=3)
    assert walker.position(2) == pytest.approx((0, 0))
    assert walker.position(3) == pytest.approx((walker.speed, 0))
    assert walker.position(walker.end - 2) == walker.position(walker.end) == (8, 0)


@pytest.mark.parametrize("load", ["none", "bag", "bags", "box", "ball", "backpack", "trolley"])
def test_a_pose_does_not_depend_on_the_other_times_asked_for(load):
    walker, times = Walker(PEOPLE[3], LINE, load=load, outfit=PEOPLE[3].dressed(1, coat=True)), np.linspace(0, 4, 9)
    together = walker.solids(times)
    assert np.isfinite(together).all() and (together[..., LENGTH] > 0).all()
    np.testing.assert_allclose(walker.solids(times[4:5])[0], together[4], atol=1e-9)
