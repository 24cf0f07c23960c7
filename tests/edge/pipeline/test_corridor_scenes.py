"""What happens in real corridors, rendered by the simulator."""

import math
from dataclasses import replace

import cv2
import numpy as np
import pytest

from gaitway.api import Frame, Identity, Recogniser, VisitRecord
from gaitway.errors import BadInput
from gaitway.pipeline.replay import collect_visits
from gaitway.simulator import Corridor, Person, Thing
from gaitway.vision import vision_for
from tests.benchmarks.followers import count_others, simulate_lone_walks
from tests.benchmarks.pairs import create_simulated_pair, simulate_pairs
from tests.fixtures.detections import select_events

STAGE = Corridor()
ADA, STRANGER = 1, 501
LANE = [[7.4, 0], [-0.3, 0]]


@pytest.fixture(scope="module")
def process_frames(corridor_site, corridor_model):
    recogniser = Recogniser(corridor_site.folder, corridor_model, explain=True)
    return lambda frames: [event for frame in frames for event in recogniser.process(frame)] + recogniser.finish()


@pytest.fixture(scope="module")
def vision():
    return vision_for(STAGE.rig, STAGE.background())


@pytest.fixture(scope="module")
def rays(vision):
    """Each pixel's ray at unit depth, as x, y and z images."""
    camera = STAGE.rig.cameras[0]
    pixels = np.dstack(
        [*np.meshgrid(range(camera.width), range(camera.height)), np.ones((camera.height, camera.width))]
    )
    return np.moveaxis(pixels @ np.linalg.inv(camera.matrix).T @ vision.floor.rotation.T, 2, 0)


def get_names(events):
    return [(identity.person, identity.others) for identity in select_events(events, Identity)]


def test_member_who_walks_away_and_returns_is_named(process_frames):
    walker = STAGE.walker(ADA, 50, path=[[-0.3, 0.3], [6, 0.3], [6, -0.2], [-0.3, -0.2]])
    events = process_frames(STAGE.film(walker))
    assert get_names(events) == [("ada", 0)] and len(select_events(events, VisitRecord)) == 1


def test_stranger_waiting_under_the_camera_counts(process_frames):
    stranger = STAGE.walker(STRANGER, path=[[7.4, 0.6], [0.5, 0.6]], wait=12)
    assert get_names(process_frames(STAGE.film(stranger, STAGE.walker(ADA, 50, start=8)))) == [("ada", 1)]


def repeat_frames(frames, start_time, duration_s):
    return [Frame(start_time + index / 2, frames[index % len(frames)].images) for index in range(2 * duration_s)]


def test_person_who_stands_for_twelve_minutes_still_counts(process_frames):
    stranger = STAGE.walker(STRANGER, path=[[3, 0.8]], wait=10_000)
    standing = repeat_frames(list(STAGE.film(stranger, seconds=2)), 0, 720)
    passing = [
        replace(frame, time=720 + frame.time) for frame in STAGE.film(stranger, STAGE.walker(ADA, 50), seconds=7)
    ]
    events = process_frames(standing + passing)
    assert get_names(events) == [("ada", 1)] and len(select_events(events, VisitRecord)) == 2


@pytest.mark.parametrize(("shift_m", "expected_count"), [(0, 0), (0.06, 1)])
def test_seated_shape_becomes_background_only_if_it_never_shifts(vision, shift_m, expected_count):
    vision = vision.afresh()
    for index in range(7):
        seated = STAGE.walker(STRANGER, path=[[3, shift_m * (index % 2)]], wait=1, seated=True)
        for frame in repeat_frames(list(STAGE.film(seated))[:1], 100 * index, 100)[::2]:
            bodies = vision.see(frame)
    assert sum(body.height > 0.95 for body in bodies) == expected_count


@pytest.mark.parametrize(
    "path", [[[2.2, -1.75], [2.2, -0.85]], [[2.55, -1.75], [3, -1.15]], [[5.5, -1.75], [5.5, -0.85]]]
)
def test_open_door_leaf_is_nobody(process_frames, path):
    leaf = Thing(path, size=(0.9, 0.05, 2.0), speed=0.8, wait=45)
    walks = [STAGE.walker(ADA, 50, path=[[7.4, 0.2], [-0.3, 0.2]], start=start) for start in (2, 9, 34)]
    events = process_frames(STAGE.film(leaf, *walks, seconds=42))
    assert get_names(events) == [("ada", 0)] * 3 and len(select_events(events, VisitRecord)) == 3


@pytest.mark.parametrize("leader_seed", [2, 3, 4])
@pytest.mark.parametrize(("gap_m", "lateral_offset_m"), [(0.4, 0), (0.8, 0), (1.4, 0), (0, 0.42)])
def test_close_companion_of_a_member_is_counted(process_frames, leader_seed, gap_m, lateral_offset_m):
    leader = STAGE.walker(leader_seed, 50, path=LANE)
    pair = create_simulated_pair(leader, Person.seeded(500 + leader_seed, 1.6), gap_m, lateral_offset_m)
    events = process_frames(STAGE.film(*pair))
    assert select_events(events, VisitRecord)
    assert {event.others for event in select_events(events, Identity | VisitRecord)} == {1}


@pytest.mark.parametrize("leader_seed", [3, 17, 20])
def test_pair_with_two_heads_in_one_body_is_counted(process_frames, leader_seed):
    pair = create_simulated_pair(STAGE.walker(leader_seed, 50, path=LANE), Person.seeded(500 + leader_seed), 0.3)
    assert {visit.others for visit in select_events(process_frames(STAGE.film(*pair)), VisitRecord)} == {1}


def test_followers_are_counted_and_lone_walkers_are_not(vision):
    assert sum(count_others(frames, vision)[0] > 0 for _, frames in simulate_pairs(STAGE, seed=2, count=40)) >= 38
    assert not any(count_others(frames, vision)[1] for frames in simulate_lone_walks(STAGE, seed=2, count=30))


def drop_depth(walker, rays, min_height_m, background_has_readings=True):
    """`walker`'s frames, with no readings on the body above `min_height_m`."""
    for frame in STAGE.film(walker):
        depth = frame.images[0].copy()
        x, y, z = rays * depth / 1000
        walker_x, walker_y = walker.position(frame.time)
        is_dark = (np.hypot(x - walker_x, y - walker_y) < 0.8) & (z + STAGE.mount_m > min_height_m)
        depth[(is_dark & (x < STAGE.length_m - 0.1)) | ((x > 6.5) & (not background_has_readings))] = 0
        yield Frame(frame.time, (depth,))


@pytest.mark.parametrize("action", ["walk", "away"])
@pytest.mark.parametrize("seed", range(1, 7))
def test_head_with_no_depth_is_filled_in(process_frames, vision, rays, action, seed):
    stature_m = Person.seeded(seed).build.stature
    frames, vision = list(drop_depth(STAGE.actor(action, seed, 50), rays, stature_m - 0.24)), vision.afresh()
    assert len(select_events(process_frames(frames), VisitRecord)) == 1
    # Past 4 m, a head is under three pixels wide.
    heights_m = [body.height for frame in frames for body in vision.see(frame) if 1.5 < body.position[0] < 4]
    assert np.median(heights_m) == pytest.approx(stature_m, abs=0.07)


@pytest.mark.parametrize("min_height_m", [0.02, 0.8])
def test_dark_body_is_a_visit_with_the_reason(process_frames, rays, min_height_m):
    events = process_frames(drop_depth(STAGE.walker(ADA, 50), rays, min_height_m))
    assert [visit.reason for visit in select_events(events, VisitRecord)] == ["no_depth"]


@pytest.mark.parametrize("seed", range(1, 7))
def test_headless_walker_is_counted_against_a_background_with_no_readings(rays, seed):
    walker = STAGE.walker(seed, 50)
    frames = list(drop_depth(walker, rays, walker.person.build.stature - 0.24, background_has_readings=False))
    background = [Frame(0, (np.where(rays[0] * f.images[0] > 6500, 0, f.images[0]),)) for f in STAGE.background()]
    assert len(collect_visits(frames, vision_for(STAGE.rig, background), "corridor")) == 1


def test_patch_of_sunlight_is_nobody(process_frames):
    def add_patch(frame):
        depth = frame.images[0].copy()
        depth[30:80, 100:115] = 0
        return Frame(frame.time, (depth,))

    assert process_frames(map(add_patch, STAGE.film(seconds=5))) == []


def corrupt_floor(stage, rays, fraction, is_mirror):
    """A background in which `fraction` of the floor gives the walls' reflections, or no readings."""
    frames = stage.background()
    is_floor = np.abs(stage.mount_m + rays[2] * np.median([frame.images[0] for frame in frames], 0) / 1000) < 0.05
    noise = cv2.GaussianBlur(np.random.default_rng(0).standard_normal(is_floor.shape), (0, 0), 4)
    wall_depth_mm = 1000 * np.minimum(stage.length_m / rays[0], stage.breadth_m / 2 / np.abs(rays[1]))
    is_corrupt = is_floor & (noise <= np.quantile(noise, fraction))
    return [Frame(0, (np.where(is_corrupt, wall_depth_mm * is_mirror, f.images[0]).astype(np.uint16),)) for f in frames]


@pytest.mark.parametrize(("fraction", "is_mirror"), [(0.5, True), (0.7, True), (0.85, True), (0.95, False)])
def test_shiny_floor_is_found_from_what_is_left(vision, rays, fraction, is_mirror):
    floor = vision_for(STAGE.rig, corrupt_floor(STAGE, rays, fraction, is_mirror)).floor
    assert floor.camera_height == pytest.approx(STAGE.mount_m, abs=0.02)
    assert floor.rotation[2] @ vision.floor.rotation[2] > math.cos(math.radians(0.5))


@pytest.mark.parametrize("is_mirror", [True, False])
def test_wholly_shiny_floor_is_refused_with_the_cause_and_a_desk_is_no_substitute(rays, is_mirror):
    stage = replace(STAGE, obstacles=(Thing([(3, 0.6)], size=(0.7, 1.4, 0.75)),))
    with pytest.raises(BadInput, match="reflections or no depth readings"):
        vision_for(stage.rig, corrupt_floor(stage, rays, 1, is_mirror))
