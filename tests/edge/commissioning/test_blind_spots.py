"""What commissioning says of blind spots, against what the pipeline then sees."""

import re
from dataclasses import replace

import numpy as np
import pytest

from gaitway.commissioning.blind_spots import FOLLOWER_GAPS_M, TALL_LEADER_M, describe_blind_spots
from gaitway.pipeline.replay import collect_visits
from gaitway.simulator import Corridor, Person
from gaitway.vision import vision_for
from tests.benchmarks.followers import count_others
from tests.benchmarks.pairs import create_simulated_pair

LANE = [[7.4, 0], [-0.3, 0]]


def describe(stage):
    vision = vision_for(stage.rig, stage.background())
    return vision, *describe_blind_spots(vision)


def is_seen_standing(stage, vision, distance_m):
    walker = stage.walker(Person.seeded(1, 1.5), path=[[distance_m, 0]], wait=1)
    return bool(collect_visits(stage.film(walker), vision, "corridor"))


@pytest.mark.parametrize("stage", [Corridor(), Corridor(mount_m=2.6, pitch_deg=18), Corridor(mount_m=2, pitch_deg=10)])
def test_blind_radius_separates_seen_from_unseen(stage):
    vision, blind_zone, _ = describe(stage)
    radius_m = float(re.search(r"within ([\d.]+) m", blind_zone)[1])
    assert is_seen_standing(stage, vision, radius_m + 0.05)
    assert not is_seen_standing(stage, vision, 0.6 * radius_m)


def test_advised_tilt_gives_the_stated_radius():
    stage = Corridor(pitch_deg=14)
    tilt_deg, expected_radius = re.search(r"down by (\d+)° \(to ([\d.]+) m\)", describe(stage)[1]).groups()
    assert f"within {expected_radius} m" in describe(replace(stage, pitch_deg=14 + int(tilt_deg)))[1]


@pytest.mark.parametrize("stage", [Corridor(), Corridor(mount_m=2.7)])
def test_smallest_stated_follower_is_counted_and_a_child_is_not(stage):
    vision, _, followers = describe(stage)
    heights_m = np.array(re.findall(r"([\d.]+) m at", followers)[:3], float)

    def count_follower(seed, height_m, gap_m):
        leader = stage.walker(Person.seeded(seed, TALL_LEADER_M), path=LANE)
        return count_others(
            stage.film(*create_simulated_pair(leader, Person.seeded(seed + 50, height_m), gap_m)), vision
        )[0]

    for seed in (1, 2, 3):
        assert [count_follower(seed, *pair) for pair in zip(heights_m, FOLLOWER_GAPS_M, strict=True)] == [1, 1, 1]
    assert count_follower(1, heights_m[2] - 0.55, FOLLOWER_GAPS_M[2]) == 0
