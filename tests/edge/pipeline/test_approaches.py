"""Which approach is judged, and when its name may go out, on made-up detections."""

import math

import numpy as np
import pytest

from gaitway.events import Identity, Unidentified, VisitRecord
from gaitway.pipeline.decision import TopCandidate, compute_retry_threshold, select_candidate
from tests.fixtures.detections import (
    THRESHOLD,
    HeightModel,
    ScriptedPerson,
    create_walker,
    run_script,
    select_events,
)

OUT_AND_BACK = [(0, 0, 0.3), (5, 6, 0.3), (10, 0, 0)]
PACING = [(0, 6, 0), (4, 1, 0), (8, 6, 0), (12, 1, 0), (16, 6, 0), (21, 0, 0)]


def get_reasons(events):
    return [visit.reason for visit in select_events(events, VisitRecord)]


@pytest.mark.parametrize("fps", [5, 15, 30])
@pytest.mark.parametrize(
    ("waypoints", "expected_start_m"),
    [
        (OUT_AND_BACK, 6),
        ([(0, 0, 0), (4, 5, 0), (9, 5, 0), (13, 0, 0)], 4.9),  # waits at the far end
        ([(0, 7, 0), (2, 4.5, 0), (30, 4.5, 0), (34, 0, 0)], 4.4),  # stops on the way
        ([(0, 7, 0), (2, 4.5, 0), (3, 5.7, 0), (8, 0, 0)], 5.7),  # hesitates
    ],
)
def test_approach_is_judged_from_its_turning_point(waypoints, expected_start_m, fps):
    model, starts_m = HeightModel(), []
    model.get_evidence = lambda features: starts_m.append(features[0, 1]) or 2 * THRESHOLD
    events = run_script(ScriptedPerson("ada", waypoints), model=model, fps=fps)
    (visit,) = select_events(events, VisitRecord)
    assert (visit.person, visit.direction, select_events(events, Unidentified)) == ("ada", "towards", [])
    assert starts_m == [pytest.approx(expected_start_m, abs=0.3)]


@pytest.mark.parametrize(("name", "expected_reason"), [("ada", "matched"), ("stranger", "no_match")])
def test_each_return_to_the_door_is_a_visit_with_one_decision(name, expected_reason):
    events = run_script(ScriptedPerson(name, PACING))
    assert get_reasons(events) == [expected_reason] * 3
    decisions = select_events(events, Identity | Unidentified)
    assert [event.visit for event in decisions] == [visit.visit for visit in select_events(events, VisitRecord)]
    assert len({event.visit for event in decisions}) == 3


def test_turn_in_an_untrusted_view_begins_no_visit():
    assert get_reasons(run_script(ScriptedPerson("ada", PACING), untrusted_period=(7, 9))) == ["matched"] * 2


def test_shifting_about_at_the_door_is_no_new_visit():
    waypoints = [(0, 6, 0), (4, 1, 0), (6, 1, 0), (7, 2, 0), (8, 1, 0), (9, 2, 0), (11, 0, 0)]
    assert get_reasons(run_script(ScriptedPerson("stranger", waypoints))) == ["no_match"]


@pytest.mark.parametrize(
    ("margin", "expected_reasons"),
    [(13, ["no_match"] * 3), (14, ["no_match", "matched", "matched"])],  # ln(32) / 0.25 is 13.9
)
def test_retry_needs_more_evidence_than_a_first_approach(margin, expected_reasons):
    model, first_starts_m = HeightModel(), []

    def get_evidence(features):
        first_starts_m.append(features[0, 1])
        return 0 if len(first_starts_m) <= 6 else THRESHOLD + margin  # the first approach has six attempts

    model.get_evidence = get_evidence
    assert get_reasons(run_script(ScriptedPerson("ada", PACING), model=model)) == expected_reasons


def test_odds_of_all_retries_sum_to_a_sixteenth_of_the_first_approach():
    manifest = HeightModel.manifest
    margins = np.array([compute_retry_threshold(manifest, count) for count in range(1, 50)]) - THRESHOLD
    assert np.exp(-manifest.confidence[0] * margins).sum() == pytest.approx(1 / 16)


def test_first_candidate_over_the_threshold_wins():
    candidates = [TopCandidate("ada", 1), TopCandidate("ben", 5), TopCandidate("ada", 9)]
    assert [select_candidate(candidates, threshold) for threshold in (5, 6, 10)] == [*candidates[1:], None]


@pytest.mark.parametrize(
    ("waypoints", "body_fields", "expected_reason"),
    [
        ([(0, 0, 0), (5, 6, 0)], {}, "walking_away"),
        ([(0, 7, 0), (3, 3.2, 0), (6, 7, 0)], {}, "walking_away"),
        ([(0, 7, 0), (3, 3.2, 0), (9, 3.2, 0)], {}, "not_walking"),
        ([(0, 3, 0), (9, 3, 0)], {}, "not_walking"),
        ([(0, 7, 0), (3, 3.2, 0)], {}, "too_short"),
        ([(0, 2, 0), (1.5, 0, 0)], {}, "too_short"),
        ([(0, 0, 0), (1.5, 1.9, 0), (2.5, 0.9, 0), (9, 0.9, 0)], {}, "too_short"),
        ([(0, 6, 0), (5, 0, 0)], {"hidden": True}, "occluded"),
        ([(0, 6, 0), (5, 0, 0)], {"hidden": True, "filled_fraction": 0.4}, "no_depth"),
        ([(0, 6, 0), (5, 0, 0)], {"whole": False, "width_m": 1.5, "hidden": True}, "odd_shape"),
    ],
)
def test_member_who_gets_no_name_gets_the_true_reason(waypoints, body_fields, expected_reason):
    assert get_reasons(run_script(ScriptedPerson("ada", waypoints, body_fields))) == [expected_reason]


def test_member_who_turns_back_before_a_stranger_gives_them_no_name():
    ada = ScriptedPerson("ada", [(0, 6, 0.4), (2.6, 2.9, 0.4), (5, 6, 0.4)])
    assert select_events(run_script(ada, create_walker("stranger", 1, y=-0.4)), Identity) == []


@pytest.mark.parametrize(("delay_s", "expected_reason"), [(0.35, "behind_unnamed"), (0, "matched"), (-0.35, "matched")])
def test_member_beside_a_stranger_is_named_only_if_no_farther_from_the_door(delay_s, expected_reason):
    events = run_script(create_walker("stranger", 1, y=-0.4), create_walker("ada", 1 + delay_s, y=0.4))
    assert sorted(get_reasons(events)) == sorted([expected_reason, "no_match"])


def test_second_member_is_named_once_the_first_is_at_the_door():
    first, second = select_events(run_script(create_walker("ada"), create_walker("ben", 0.7)), Identity)
    assert (first.person, second.person) == ("ada", "ben")
    assert 6 - 1.2 * second.time.timestamp() <= 1.2 < second.distance_m


def test_member_behind_a_named_person_who_has_stopped_is_not_nearest():
    ada = ScriptedPerson("ada", [(0, 6, 0.5), (4, 1.3, 0.5), (12, 1.3, 0.5)])
    ben = ScriptedPerson("ben", [(3, 6, -0.3), (6.5, 1.9, -0.3), (10, 1.9, -0.3)])
    assert get_reasons(run_script(ada, ben)) == ["not_nearest", "matched"]


def test_stranger_who_passed_long_before_an_approach_is_not_ahead():
    ada = ScriptedPerson("ada", [(0, 6, 0.5), (80, 6, 0.5), (85, 0, 0.5)])
    assert get_reasons(run_script(ada, create_walker("stranger", 3, y=-0.5))) == ["no_match", "matched"]


def test_member_who_overtakes_a_standing_stranger_is_named():
    stranger = ScriptedPerson("stranger", [(0, 2, 0.8), (8, 2, 0.8)])
    (identity,) = select_events(run_script(stranger, create_walker("ada", 1)), Identity)
    assert identity.others == 1 and identity.distance_m < math.hypot(2, 0.8) + 0.25


@pytest.mark.parametrize("seed", range(30))
def test_names_go_only_to_the_nearest_walker_while_approaching(seed):
    """Three people pace at random in their own lanes."""
    rng, people = np.random.default_rng(seed), {}
    for name, y in zip(rng.permutation(["ada", "ben", "stranger"]).tolist(), (-0.7, 0, 0.7), strict=True):
        xs = np.concatenate([[7], np.ravel([(rng.uniform(1, 4), rng.uniform(5, 7)) for _ in range(4)]), [0]])
        times = rng.uniform(0, 5) + np.concatenate([[0], np.abs(np.diff(xs)).cumsum()]) / rng.uniform(1, 1.6)
        people[name] = ScriptedPerson(name, [(time, x, y) for time, x in zip(times, xs, strict=True)])
    events = run_script(*people.values())

    def get_distance(name, time):
        return next((math.hypot(*body.position) for body in people[name].detect(time)), math.inf)

    identities = select_events(events, Identity)
    assert identities
    for identity in identities:
        time = identity.time.timestamp()
        assert identity.distance_m == pytest.approx(get_distance(identity.person, time), abs=0.01)
        assert get_distance(identity.person, time - 0.25) > identity.distance_m
        if get_distance("stranger", time) < get_distance("stranger", time - 0.6):
            assert get_distance("stranger", time) > identity.distance_m - 0.26
    decided_ids = [event.visit for event in select_events(events, Identity | Unidentified)]
    assert sorted(decided_ids) == sorted(visit.visit for visit in select_events(events, VisitRecord))
