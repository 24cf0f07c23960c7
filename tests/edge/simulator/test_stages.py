from dataclasses import replace
from typing import get_args

import numpy as np
import pytest

from gaitway.simulator import Action, Corridor, Room, Thing
from gaitway.simulator.casting import pose_of
from gaitway.site import Site
from gaitway.site.recording import read_recording

CLEAN = Corridor(noise_m=0, holes=0, fps=2)
ROOM = Room(width=160, height=120, fps=2)


def first_images(stage, *actors):
    return next(stage.film(*actors, seconds=1)).images


def covered(stage, *actors):
    return first_images(stage, *actors)[0] != first_images(stage)[0]


@pytest.mark.parametrize("stage", [Corridor(fps=2), ROOM])
def test_the_same_seeds_give_the_same_frames(stage):
    def film(walk=1, noise=1):
        return np.array([frame.images for frame in stage.film(stage.walker(5, walk), seed=noise)])

    assert np.array_equal(film(), film())
    assert not np.array_equal(film(), film(walk=2))
    assert not np.array_equal(film(), film(noise=2))


@pytest.mark.parametrize(("mount", "pitch"), [(2.25, 30), (3.0, 45), (1.2, 15)])
def test_the_middle_of_a_depth_image_is_the_floor_where_the_axis_meets_it(mount, pitch):
    (depth,) = first_images(replace(CLEAN, width=161, height=121, mount_m=mount, pitch_deg=pitch))
    assert depth.dtype == np.uint16
    assert depth[60, 80] == pytest.approx(1000 * mount / np.sin(np.radians(pitch)), abs=1)


def test_noise_and_holes_are_as_asked():
    (clean,), (noisy,) = first_images(CLEAN), first_images(replace(CLEAN, noise_m=0.02, holes=0.1))
    assert (noisy == 0).mean() == pytest.approx(0.1, abs=0.01)
    near_3_m = (np.abs(clean - 3000.0) < 200) & (noisy > 0)
    assert (noisy - clean.astype(float))[near_3_m].std() == pytest.approx(20, rel=0.1)


def test_an_obstacle_belongs_to_the_background_and_hides_part_of_a_person():
    person = CLEAN.walker(1, path=[(4, 0)], wait=1)
    screened = replace(CLEAN, obstacles=(Thing([(3.4, 0)], size=(0.2, 1.2, 1.1)),))
    assert 0.3 < covered(screened, person).sum() / covered(CLEAN, person).sum() < 0.7


@pytest.mark.parametrize("action", get_args(Action))
@pytest.mark.parametrize("stage", [CLEAN, replace(ROOM, masks=True)])
def test_every_action_is_in_view_for_a_while(stage, action):
    empty = first_images(stage)[0]
    assert sum((frame.images[0] != empty).sum() > 30 for frame in stage.film(stage.actor(action, 2))) >= 5


def test_a_shadow_darkens_the_floor_without_changing_its_hue():
    stage = replace(ROOM, noise=0)
    person = stage.walker(1, path=[(0.5, 0)], wait=1)
    body = first_images(replace(stage, masks=True), person)[0] > 0
    shadow = covered(stage, person).any(axis=-1) & ~body
    ratios = first_images(stage, person)[0][shadow] / first_images(stage)[0][shadow]
    assert len(ratios) > 15
    assert ratios.min() == pytest.approx(1 - stage.shadow, abs=0.02) and np.ptp(ratios, axis=1).max() < 0.02


def test_a_room_of_given_cameras_lies_where_they_look():
    shift = np.array([7.0, -3, 0])
    moved = [replace(c, tvec=c.tvec - pose_of(c)[0] @ shift) for c in ROOM.rig.cameras]
    here, there = replace(ROOM, masks=True), Room(given=replace(ROOM.rig, cameras=tuple(moved)), masks=True)
    np.testing.assert_allclose(there.path(1), here.path(1) + shift[:2], atol=1e-6)
    seen, expected = (np.array([frame.images for frame in stage.film(stage.walker(1))]) for stage in (there, here))
    assert np.count_nonzero(seen != expected) < 0.001 * np.count_nonzero(expected)


@pytest.mark.parametrize("kind", ["corridor", "room"])
def test_a_written_site_reads_back(kind, request):
    simulated = request.getfixturevalue(f"{kind}_site")
    site = Site(simulated.folder)
    assert site.rig.kind == kind
    assert [walk.person for walk in site.walks()] == [name for name in simulated.people for _ in range(4)]
    assert np.array_equal(site.background()[3].images, simulated.stage.background()[3].images)
    frames = list(read_recording(site.walks()[0].folder, site.rig))
    assert frames[-1].time == pytest.approx(simulated.stage.walker(1, 1).end, abs=1 / site.rig.fps)
    assert frames[0].images[0].ndim == 2
