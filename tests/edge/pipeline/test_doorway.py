"""Who counts in `others` after walking out of view at the door, on made-up detections."""

import numpy as np
import pytest

from gaitway.events import Identity, Presence
from gaitway.vision.body import REAR_BIN_COUNT, RearSurface
from tests.fixtures.detections import ScriptedPerson, create_walker, run_script, select_events

STRANGER = create_walker("stranger")  # out of view at 4.4 s


def count_others_for_ada(*people, start_time=30, badges=()):
    return select_events(run_script(*people, create_walker("ada", start_time), badges=badges), Identity)[-1].others


@pytest.mark.parametrize(("start_time", "expected_count"), [(6, 1), (60, 1), (63, 0)])
def test_unnamed_person_counts_for_a_minute(start_time, expected_count):
    assert count_others_for_ada(STRANGER, start_time=start_time) == expected_count


def test_hidden_follower_of_a_member_counts():
    leader = create_walker("ben")
    leader.body_fields = {"rear": RearSurface(np.zeros(REAR_BIN_COUNT, np.float32), 0.02, 0.11)}
    assert count_others_for_ada(leader) == 1


def test_person_who_steps_back_and_out_of_view_beside_the_door_counts():
    assert count_others_for_ada(ScriptedPerson("stranger", [(0, 6, 0), (4, 1, 0), (5, 1.3, 1)])) == 1


def test_each_unnamed_person_counts_but_not_in_presence():
    events = run_script(STRANGER, create_walker("stranger", 8), create_walker("ada", 20))
    assert [identity.others for identity in select_events(events, Identity)] == [2]
    assert [presence.count for presence in select_events(events, Presence)] == [1, 0] * 3


@pytest.mark.parametrize(
    "person",
    [
        create_walker("ben"),
        ScriptedPerson("stranger", [(0, 6, 0), (2, 3.5, 0), (3.5, 3.5, 1.5)]),  # takes a side door
        ScriptedPerson("stranger", [(0, 0, 0), (5, 6, 0)]),
    ],
)
def test_named_or_departed_person_does_not_count(person):
    assert count_others_for_ada(person) == 0


@pytest.mark.parametrize(("name", "y", "expected_count"), [("stranger", 0, 0), ("ben", 0, 1), ("stranger", 1, 1)])
def test_only_the_same_person_walking_away_has_left(name, y, expected_count):
    assert count_others_for_ada(STRANGER, ScriptedPerson(name, [(10, 0, y), (15, 6, y)])) == expected_count


def test_person_who_shifts_in_and_out_of_view_counts_once_and_for_longer():
    shifting = ScriptedPerson("stranger", [(40, 0.5, 0), (41, 1.1, 0), (43, 1.1, 0), (44, 0.5, 0)])
    assert [count_others_for_ada(STRANGER, shifting, start_time=time) for time in (48, 90)] == [1, 1]


def test_member_who_goes_back_to_try_again_is_alone():
    too_short = ScriptedPerson("ada", [(0, 2, 0), (1.5, 0, 0)])
    retry = ScriptedPerson("ada", [(5, 0, 0), (10, 6, 0), (15, 0, 0)])
    assert [identity.others for identity in select_events(run_script(too_short, retry), Identity)] == [0]


@pytest.mark.parametrize(
    ("other_people", "badges", "expected_count"),
    [
        ([], [(7, "visitor")], 0),
        ([], [(4, "visitor")], 0),  # while still in view
        ([], [(1, "visitor")], 1),  # before they reached the door
        ([create_walker("ben", 10)], [(14, "ben")], 1),
        ([create_walker("ben", 10)], [(18, "ben")], 1),
        ([create_walker("stranger", 10)], [(17, "visitor"), (18, "visitor")], 1),
        ([create_walker("stranger", 10)], [(17, "visitor"), (18, "cleaner")], 0),
    ],
)
def test_badge_accounts_for_one_unnamed_person(other_people, badges, expected_count):
    assert count_others_for_ada(STRANGER, *other_people, badges=badges) == expected_count
