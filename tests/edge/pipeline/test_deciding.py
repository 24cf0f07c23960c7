"""Who gets a name, and who gets which reason, with simulated people in front of both kinds of unit."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from gaitway.events import Identity, Presence, Unidentified, VisitRecord
from gaitway.methods import method_named
from gaitway.model import Model
from gaitway.pipeline import Pipeline
from gaitway.pipeline.replay import collect_visits, get_probe_features
from gaitway.simulator import Thing
from gaitway.vision import vision_for

ADA, BEN, STRANGER = 1, 2, 9


class Unit:
    def __init__(self, stage, model):
        self.stage, self.model = stage, model
        self.vision = vision_for(stage.rig, [] if stage.rig.kind == "room" else stage.background())

    def pipeline(self):
        return Pipeline("door", self.stage.rig.kind, self.vision.afresh(), self.model, explain=True)

    def watch(self, *actors, pipeline=None):
        pipeline = pipeline or self.pipeline()
        events = [
            event for frame in self.stage.film(*actors) for event in pipeline.process(replace(frame, utc=frame.time))
        ]
        events += pipeline.finish()
        for visit in of(VisitRecord, events):  # exactly one decision for each visit, and the record agrees with it
            (decision,) = [each for each in of(Identity | Unidentified, events) if each.visit == visit.visit]
            assert getattr(decision, "person", None) == visit.person
        return events


def of(kind, events):
    return [event for event in events if isinstance(event, kind)]


def verdicts(events):
    return [(visit.outcome, visit.person or visit.reason) for visit in of(VisitRecord, events)]


@pytest.fixture(scope="module")
def corridor(corridor_site, corridor_model):
    return Unit(corridor_site.stage, Model.load(corridor_model))


@pytest.fixture(scope="module")
def room(room_site, room_model):
    return Unit(replace(room_site.stage, masks=True), Model.load(room_model))


@pytest.fixture(params=["corridor", "room"])
def unit(request):
    return request.getfixturevalue(request.param)


def test_a_member_is_named(unit):
    events = unit.watch(unit.stage.walker(ADA, 100))
    (name,), (visit,) = of(Identity, events), of(VisitRecord, events)
    assert (name.person, name.others, name.expires - name.time) == ("ada", 0, timedelta(seconds=2))
    assert 0.5 < name.confidence <= 1
    assert unit.stage.rig.kind == "room" or 1.2 <= name.distance_m <= 4
    assert visit.ranking[0].person == "ada" and len(visit.ranking) == 4
    assert [event.count for event in of(Presence, events)] == [1, 0]


@pytest.mark.parametrize("stranger", range(9, 15))
def test_a_stranger_is_unknown(unit, stranger):
    assert verdicts(unit.watch(unit.stage.walker(stranger, 100))) == [("unknown", "no_match")]


def test_a_stranger_is_turned_down_before_the_door(corridor):
    walker = corridor.stage.walker(STRANGER, 100)
    (refusal,) = of(Unidentified, corridor.watch(walker))
    assert np.hypot(*walker.position(refusal.time.timestamp())) > 1.2


@pytest.mark.parametrize(
    ("action", "reasons"),
    [("stand", {"not_walking"}), ("sit", {"not_walking"}), ("trolley", {"odd_shape", "occluded"})],
)
def test_someone_who_shows_no_walk_is_unsure(unit, action, reasons):
    ((outcome, reason),) = verdicts(unit.watch(unit.stage.actor(action, ADA, 100)))
    assert outcome == "unsure" and reason in reasons


def test_someone_half_hidden_is_unsure(corridor):
    stage = replace(corridor.stage, obstacles=(Thing([(3.0, 0)], size=(0.2, 1.0, 1.3)),))
    walker = stage.walker(ADA, 100, path=[(6, 0), (3.5, 0)])
    assert verdicts(Unit(stage, corridor.model).watch(walker)) == [("unsure", "occluded")]


@pytest.mark.parametrize("size", [(0.8, 0.55, 0.85), (0.7, 0.7, 1.7)])
def test_a_thing_gets_no_visit(unit, size):
    assert unit.watch(Thing(unit.stage.path(1), size=size)) == []


def test_nobody_is_named_walking_away(corridor):
    events = corridor.watch(corridor.stage.actor("away", ADA, 100))
    assert verdicts(events) == [("unsure", "walking_away")]
    assert of(VisitRecord, events)[0].direction == "away"


def in_file(unit, leader, follower):
    """Not quite in line, since a low camera cannot see a short person straight behind a tall one."""
    path = unit.stage.path(1)
    first = unit.stage.walker(leader, 100, path=path)
    second = unit.stage.walker(follower, 100, path=np.add(path, (0, 0.15)), start=1.2)
    late = max(1.2, 1.2 + first.end - second.end + 1.2)  # so as never to catch up
    return unit.watch(first, unit.stage.walker(follower, 100, path=np.add(path, (0, 0.15)), start=late))


def test_a_tailgater_shows_in_the_leaders_name(unit):
    (name,) = of(Identity, in_file(unit, ADA, STRANGER))
    assert (name.person, name.others) == ("ada", 1)


def test_nobody_is_named_behind_a_stranger(unit):
    events = in_file(unit, STRANGER, ADA)
    assert len(of(VisitRecord, events)) == 2 and not of(Identity, events)


@pytest.mark.parametrize(("person", "name"), [(ADA, "ada"), (BEN, "ben")])
def test_two_people_in_view_never_share_a_name(corridor, person, name):
    twins = [corridor.stage.walker(person, 100, path=[(7, side), (0, side)]) for side in (0.4, -0.4)]
    assert sorted(verdicts(corridor.watch(*twins))) == [("identified", name), ("unsure", "ambiguous")]


def test_a_barred_person_is_not_named(unit):
    pipeline = unit.pipeline()
    pipeline.barred = "ada".__eq__
    assert verdicts(unit.watch(unit.stage.walker(ADA, 100), pipeline=pipeline)) == [("unknown", "blocked")]


def test_a_view_that_was_once_untrusted_gives_no_name(corridor):
    pipeline, events = corridor.pipeline(), []
    for n, frame in enumerate(corridor.stage.film(corridor.stage.walker(ADA, 100))):
        pipeline.trusted = n != 25
        events += pipeline.process(frame)
    assert verdicts(events + pipeline.finish()) == [("unsure", "bad_view")]


def test_without_a_model_visits_are_still_recorded(corridor):
    assert verdicts(Unit(corridor.stage, None).watch(corridor.stage.walker(ADA, 100))) == [("unsure", "no_model")]


def test_pacing_about_earns_no_more_looks(room):
    circle = [(np.cos(angle), np.sin(angle)) for angle in np.arange(0, 19, 0.3)]
    frames = room.stage.film(room.stage.walker(STRANGER, 100, path=circle))
    (visit,) = collect_visits(frames, room.vision, "room", method_named("metric"))
    assert visit.ended > 10
    assert 3 < len(get_probe_features(visit)) <= 10


@pytest.mark.parametrize("with_model", [True, False])
def test_fast_frames_are_passed_over_only_while_no_decision_needs_them(corridor, with_model):
    stage = replace(corridor.stage, fps=30)
    pipeline = Pipeline("door", "corridor", corridor.vision.afresh(), corridor.model if with_model else None)
    seen = {True: [], False: []}
    for frame in stage.film(stage.walker(BEN, 100)):
        waiting = any(visit.needs_features for visit in pipeline.visits.values())
        pipeline.process(frame)
        seen[waiting].append(pipeline.seen_at == frame.time)
    assert all(seen[True]) and np.mean(seen[False]) == pytest.approx(0.5 if with_model else 1, abs=0.05)
