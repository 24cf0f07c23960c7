"""Simulated people in colour, against the same scenes as perfect masks."""

import math
from dataclasses import replace

import cv2
import numpy as np
import pytest

from gaitway.errors import BadInput
from gaitway.field.walks import frames_of
from gaitway.frames import Frame
from gaitway.simulator import Person, Room, Thing, Walker
from gaitway.vision.body import Sighting
from gaitway.vision.room import RoomVision
from gaitway.vision.room.background import LIFELESS_S

STAGE = Room(fps=4, width=512, height=384)
MASKS = replace(STAGE, masks=True)
ACROSS = np.array([(-1.8, 0.2), (1.8, 0.2)])


@pytest.fixture(scope="module")
def empty():
    return STAGE.background(9)


@pytest.fixture(scope="module")
def learnt(empty):
    return RoomVision(STAGE.rig, empty)


@pytest.fixture
def vision(learnt):
    return learnt.afresh()


def walker(seed=1, path=ACROSS, **how):
    return Walker(Person.seeded(seed), path, **how)


def overlap(one, other):
    a, b = ({*map(tuple, np.floor(body.points / 0.03).astype(int).tolist())} for body in (one, other))
    return len(a & b) / len(a | b)


def still(*actors, stage=STAGE):
    return next(stage.film(*actors, seconds=0.1)).images


def hold(vision, images, start, seconds):
    return [vision.see(Frame(time, images)) for time in np.arange(start, start + seconds, 0.5)][-1]


def lit(images, light):
    return tuple(cv2.convertScaleAbs(image * np.float32(light)) for image in images)


@pytest.mark.parametrize("shade", [0.2, 0.7, 1.7])
def test_clothes_of_the_floors_hue_keep_their_legs_and_lose_their_shadow(vision, empty, shade):
    colour = tuple(shade * empty[0].images[0][-60:].mean(axis=(0, 1)))
    actor = walker(outfit=replace(Person.seeded(1).outfit, trouser_colour=colour, shoe_colour=colour))
    pairs = [(*vision.see(a), *vision.see(b)) for a, b in zip(STAGE.film(actor), MASKS.film(actor), strict=True)]
    assert np.mean([overlap(*pair) for pair in pairs]) > 0.8
    seen, true = np.sum([[np.count_nonzero(body.points[:, 2] < 0.5) for body in pair] for pair in pairs], axis=0)
    assert seen / true == pytest.approx(1, abs=0.25)


def test_cutouts_carve_the_same_hull(vision):
    sightings = [Sighting(frame.time, *vision.see(frame)) for frame in STAGE.film(walker())]
    again = [vision.see(frame)[0] for frame in frames_of(sightings, STAGE.rig)]
    assert min(overlap(first.body, second) for first, second in zip(sightings, again, strict=True)) > 0.99


@pytest.mark.parametrize("path", [ACROSS - (0, 0.9), (ACROSS - (0, 0.9))[::-1], ACROSS - (0.9, 0)])
def test_two_people_are_two_clean_bodies(vision, path):
    pair = walker(), walker(2, path)
    seconds = min(each.end for each in pair)
    for both, *alone in zip(*(MASKS.film(*who, seconds=seconds) for who in (pair, pair[:1], pair[1:])), strict=True):
        truths = [vision.see(frame)[0] for frame in alone]
        if math.dist(*(truth.position for truth in truths)) > 0.7:
            bodies = vision.see(both)
            assert [(body.people, body.hidden) for body in bodies] == [(1, False)] * 2
            assert all(max(overlap(truth, body) for body in bodies) > 0.6 for truth in truths)


@pytest.mark.parametrize("behind", [0.3, 0.4, 0.5])
def test_someone_pressed_close_behind_is_counted(vision, behind):
    """A visit keeps the greatest count, so a frame in which the two heads line up does no harm."""
    seen = [vision.see(frame) for frame in MASKS.film(walker(), walker(path=ACROSS - (behind, 0)), seconds=2)]
    pairs = [bodies for bodies in seen if sum(body.people for body in bodies) == 2]
    assert len(pairs) >= len(seen) - (behind < 0.35)
    assert all(body.hidden for bodies in pairs for body in bodies) or behind > 0.45


@pytest.mark.parametrize("load", ["bags", "backpack", "box"])
def test_a_load_is_no_second_person(vision, load):
    actor = walker(3, load=load, outfit=Person.seeded(3).dressed(1, coat=True))
    assert {tuple((b.people, b.hidden) for b in vision.see(frame)) for frame in MASKS.film(actor)} == {((1, False),)}


def test_a_dimmer_or_tinted_light_changes_nothing(vision, empty):
    standing = still(walker(path=[(0, 0)], wait=1))
    (usual,) = vision.see(Frame(0, standing))
    for light in (0.6, (1.1, 0.9, 0.75)):
        assert vision.see(Frame(0, lit(empty[0].images, light))) == []
        assert overlap(usual, *vision.see(Frame(0, lit(standing, light)))) > 0.85


@pytest.mark.parametrize("seconds", [0, 120])
def test_uneven_light_is_learnt_around_a_person_who_stands(vision, empty, seconds):
    lamp = np.linspace(-0.35, 0.2, STAGE.width)[:, None]
    standing = still(walker(path=[(0, 0)], wait=1))
    (usual,) = hold(vision, standing, 0, 3)
    for time in np.arange(0, seconds, 2):
        assert len(hold(vision, lit(standing, 1 + lamp * time / seconds), 3 + time, 2)) == 1
    assert overlap(usual, *hold(vision, lit(standing, 1 + lamp), 3 + seconds, 20)) > 0.75
    assert hold(vision, lit(empty[0].images, 1 + lamp), 23 + seconds, 1) == []


@pytest.mark.parametrize(("size", "gone_s"), [((0.8, 0.6, 0.8), 40), ((0.9, 0.5, 1.9), LIFELESS_S + 40)])
def test_furniture_is_absorbed_and_a_still_person_is_not(vision, empty, size, gone_s):
    """Where a cupboard stood, a ghost of it is left that may pass for a person."""
    person = walker(path=[(-1.5, 0.3)], wait=1)
    images = still(person, Thing([(1.2, 0), (1.3, 0)], size))
    assert len(hold(vision, images, 0, 2)) == 2
    (body,) = hold(vision, images, 2, 90)
    assert overlap(body, *vision.afresh().see(Frame(0, still(person)))) > 0.8
    assert hold(vision, empty[0].images, 92, gone_s) == []


def test_someone_who_only_shifts_now_and_then_is_never_absorbed(vision):
    poses = [still(walker(path=[(x, 0)], wait=1)) for x in (0, 0.03)]
    for n in range(4):
        (body,) = hold(vision, poses[n % 2], 120 * n, 120)
    assert overlap(body, *vision.afresh().see(Frame(0, poses[1]))) > 0.9


def test_afresh_forgets_what_was_absorbed(vision):
    images = still(Thing([(0, 0), (0.1, 0)]))
    assert hold(vision, images, 0, 40) == []
    vision.warm_up()
    assert hold(vision, images, 40, 1) == []
    assert len(vision.afresh().see(Frame(0, images))) == 1


def watch(rig, order=(0, 1, 2, 3), blank=None):
    vision = RoomVision(rig, [])
    for frame in replace(MASKS, fps=8).film(walker(path=[(-2, -1), (2, 0.5), (0, 2)])):
        vision.see(Frame(frame.time, tuple(frame.images[n] * np.uint8(n != blank) for n in order)))
    return vision


def test_a_turned_camera_is_named():
    cameras, turn = list(STAGE.rig.cameras), cv2.Rodrigues(np.array([0, 0.12, 0]))[0]
    rvec = cv2.Rodrigues(turn @ cv2.Rodrigues(cameras[2].rvec)[0])[0].ravel()
    cameras[2] = replace(cameras[2], rvec=rvec, tvec=turn @ cameras[2].tvec)
    with pytest.raises(BadInput, match=r"calibration/cam3: .*calibrate again"):
        watch(replace(STAGE.rig, cameras=tuple(cameras)))


def test_swapped_cameras_are_named():
    with pytest.raises(BadInput, match=r"cam1 or cam2|cam2 or cam1"):
        watch(STAGE.rig, (1, 0, 2, 3))


def test_a_covered_camera_is_not_called_miscalibrated(vision):
    assert len(watch(STAGE.rig, blank=1).see(Frame(9, still(walker(), stage=MASKS)))) == 1
