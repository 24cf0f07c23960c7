"""Each fault, injected into a running daemon. Those of the connection are in `test_publisher`."""

import resource
import time
from datetime import datetime

import pytest

from tests.fixtures import meddled
from tests.fixtures.broker import wait_until
from tests.fixtures.sites import PROBE_WALK

ADA = {"person": 1, "seed": PROBE_WALK}


@pytest.fixture
def start(corridor_site, corridor_model, broker, make_unit):
    def started(hurry, env=None):
        heard = broker.subscribe()
        unit = make_unit(site=corridor_site.folder, model=corridor_model).start_meddled(hurry, env)
        heard.wait("availability", "online".__eq__)
        return unit, heard

    return started


def settled(heard, **expected):
    def matches():
        health = heard.values("health")[-1]
        return all(health[key] == value for key, value in expected.items()) and health

    return wait_until(matches, what=lambda: f"{expected}, not {heard.values('health')[-1]}")


def test_no_camera_fault_gives_a_name_and_the_unit_recovers_from_each(start):
    unit, heard = start(4)
    faults = {"freeze": "frozen", "cover": "covered", "move": "moved", "stall": "stalled", "disconnect": "unplugged"}
    for visits, (fault, state) in enumerate(faults.items(), 1):
        unit.cue(**ADA)
        unit.cue(fault=fault, seconds=9 if fault == "stall" else 5, behind_s=1.5)
        health = heard.wait("health", lambda health, state=state: health["cameras"] == {"depth": state})
        assert not health["online"]
        assert health["problems"]["camera"]
        assert heard.wait("visit", count=visits)["outcome"] == "unsure"
        heard.wait("availability", "online".__eq__, visits + 1)
    assert not heard.on("identity")
    assert heard.values("visit")[-1]["reason"] == "bad_view"
    unit.cue(**ADA)
    assert heard.wait("identity")["person"] == "ada"


def test_overload_drops_frames_says_so_and_does_not_fall_behind(start):
    unit, heard = start(1)
    unit.process.send_signal(meddled.OVERLOAD)  # 150 ms a frame, at 15 frames a second
    assert heard.wait("health", lambda health: "load" in health["problems"])["dropped_frames"]
    unit.cue(person=9)
    heard.wait("unidentified")
    (decision,) = heard.on("unidentified")
    assert decision.arrived - datetime.fromisoformat(decision.value["time"]).timestamp() < 1.5  # or it would be 5 s


def test_a_jump_of_the_clock_is_reported_and_disturbs_no_visit(start):
    unit, heard = start(3)
    unit.cue(**ADA)
    heard.wait("presence", lambda presence: presence["count"])
    unit.process.send_signal(meddled.JUMP_BACK)
    visit, name = heard.wait("visit"), heard.wait("identity")
    assert (visit["person"], visit["published"]) == ("ada", True)
    assert 3 < visit["duration_s"] < 8
    assert datetime.fromisoformat(name["expires"]).timestamp() < time.time()  # so a subscriber drops it
    heard.wait("health", lambda health: "clock" in health["problems"])


def test_a_bug_in_the_pipeline_ends_the_visit_unnamed_and_leaks_nothing(start):
    unit, heard = start(3)
    unit.cue(**ADA)
    heard.wait("presence", lambda presence: presence["count"])
    unit.process.send_signal(meddled.CRASH)
    assert heard.wait("visit")["reason"] == "bad_view"
    assert "KeyError" in heard.wait("health", lambda health: "pipeline" in health["problems"])["problems"]["pipeline"]
    heard.wait("availability", "online".__eq__, 2)
    assert "secret" not in unit.log + str(heard.messages)
    assert not heard.on("identity")  # nor was anyone named while it said `offline`


def test_cameras_that_disagree_are_not_trusted_until_a_whole_walk_fits(start):
    unit, heard = start(4)
    unit.process.send_signal(meddled.DISPUTE)
    assert not heard.wait("health", lambda health: health["problems"].get("camera") == "cam2: it has moved")["online"]
    unit.cue(**ADA)
    assert heard.wait("visit")["reason"] == "bad_view"
    heard.wait("availability", "online".__eq__, 2)


def test_a_full_disk_costs_no_name_and_no_record(start):
    unit, heard = start(4)
    limits = resource.prlimit(unit.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(unit.process.pid, resource.RLIMIT_FSIZE, (0, limits[1]))
    unit.cue(**ADA)
    assert heard.wait("visit")["published"]
    assert heard.wait("health", lambda health: "disk" in health["problems"])["online"]
    resource.prlimit(unit.process.pid, resource.RLIMIT_FSIZE, limits)
    settled(heard, problems={}, lost_visits=0)


def test_after_a_power_cut_in_an_outage_the_record_comes_and_the_name_does_not(start, broker):
    unit, heard = start(4)
    broker.stop()
    unit.cue(**ADA)
    wait_until(lambda: list(unit.state.glob("visits/*.v1")))
    unit.kill()
    broker.start()
    unit.start()
    visit = heard.wait("visit")
    assert (visit["person"], visit["published"]) == ("ada", False)
    settled(heard, online=True)
    wait_until(lambda: heard.values("availability")[-1] == "online")
    unit.kill()
    wait_until(lambda: heard.values("availability")[-1] == "offline", what="the last will")
    assert not heard.on("identity")
