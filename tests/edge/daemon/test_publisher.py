"""The contract, against a real Mosquitto: a name goes live or never, and a record always."""

import signal
import time
from contextlib import closing
from datetime import UTC, datetime

import pytest

from gaitway.daemon.client import Login
from gaitway.daemon.config import Config
from gaitway.daemon.problems import Problems
from gaitway.daemon.publisher import Publisher
from gaitway.events import NAME_LIFETIME, Identity, VisitRecord
from gaitway.frames import Frame
from tests.fixtures.broker import wait_until
from tests.fixtures.network import Wire
from tests.fixtures.unit import RunningUnit


class Door:
    def __init__(self, folder, port, mqtt=None, **settings):
        config = Config.load(RunningUnit(folder, site="site", mqtt={"port": port} | (mqtt or {}), **settings).config)
        self.problems = Problems()
        self.publisher = Publisher(config, Login(config), self.problems)
        self.close = self.publisher.close

    def connected(self):
        self.publisher.link.await_first_try(60)
        wait_until(lambda: "broker" not in self.problems.now)
        return self

    def walk(self, visit, age=0.0):
        frame = Frame(time.monotonic() - age, (), time.time() - age)
        seen = datetime.fromtimestamp(frame.utc, UTC)
        about = {"unit": "door-1", "time": seen, "visit": visit, "model": "m", "others": 0, "person": "ada"}
        record = {"outcome": "identified", "published": True, "reason": "matched", "direction": "towards"}
        name = Identity(**about, confidence=0.9, expires=seen + NAME_LIFETIME)
        self.publisher.publish([name, VisitRecord(**about, **record, duration_s=4)], frame)


def records(heard):
    return {record["visit"]: record["published"] for record in heard.values("visit")}


def names(heard):
    return [name["visit"] for name in heard.values("identity")]


@pytest.mark.parametrize("version", ["5", "3.1.1"])
def test_a_name_is_neither_retained_nor_queued(tmp_path, broker, version):
    heard = broker.subscribe()
    with closing(Door(tmp_path, broker.port, {"version": version}).connected()) as door:
        door.walk("a")
        assert heard.wait("visit")["published"]
    assert [heard.on(name)[0].qos for name in ("identity", "visit")] == [0, 1]
    late = broker.subscribe()
    late.publish("end", "end")
    late.wait("end")
    assert {message.topic for message in late.messages if message.retained} == {
        "gaitway/door-1/availability",
        "gaitway/door-1/presence",
    }


def test_a_name_that_took_too_long_to_decide_is_dropped(tmp_path, broker):
    heard = broker.subscribe()
    with closing(Door(tmp_path, broker.port).connected()) as door:
        door.walk("late", age=1.9)
        door.walk("live", age=0.1)
        heard.wait("visit", count=2)
    assert names(heard) == ["live"]
    assert records(heard) == {"late": False, "live": True}


def test_shadow_mode_records_and_names_nobody(tmp_path, broker):
    heard = broker.subscribe()
    with closing(Door(tmp_path, broker.port, shadow=True).connected()) as door:
        door.walk("a")
        heard.wait("visit")
    assert (names(heard), records(heard)) == ([], {"a": False})


def test_records_outlast_the_broker_and_the_unit_and_those_past_the_bound_are_counted(tmp_path, broker):
    heard = broker.subscribe()
    with closing(Door(tmp_path, broker.port, {"queue": 3}).connected()) as door:
        broker.stop()
        wait_until(lambda: "broker" in door.problems.now)
        for visit in "abcde":
            door.walk(visit)
        wait_until(lambda: door.publisher.outbox.lost == 2)
    broker.start()
    with closing(Door(tmp_path, broker.port, {"queue": 3}).connected()) as door:
        heard.wait("visit", count=3)
        assert door.publisher.outbox.lost == 2
    assert list(records(heard).items()) == [("c", False), ("d", False), ("e", False)]
    assert not names(heard)


@pytest.mark.parametrize("where", ["wire", "broker"])
def test_a_stalled_connection_is_given_up_and_its_name_never_comes(tmp_path, broker, where):
    heard = broker.subscribe()
    with closing(Wire(broker.port)) as wire:
        door = Door(tmp_path, wire.port if where == "wire" else broker.port).connected()
        door.walk("before")
        heard.wait("visit")
        wire.stalled = True
        if where == "broker":
            broker.process.send_signal(signal.SIGSTOP)
        door.walk("during")
        stalled = time.monotonic()
        wait_until(lambda: "broker" in door.problems.now)
        assert time.monotonic() - stalled < 3
        wire.stalled = False
        broker.process.send_signal(signal.SIGCONT)
        heard.wait("visit", lambda record: record["visit"] == "during")
        door.walk("after")
        heard.wait("visit", lambda record: record["visit"] == "after")
        door.close()
    assert names(heard) == ["before", "after"]
    assert records(heard) == {"before": True, "during": False, "after": True}


def test_only_a_live_badge_of_a_sane_size_gets_through(tmp_path, broker):
    building, topic, now = broker.subscribe(), "gaitway/door-1/badge", datetime.now(UTC).isoformat()
    building.publish(topic, {"person": "retained", "time": now}, retain=True)
    with closing(Door(tmp_path, broker.port).connected()) as door:
        building.wait("availability")
        for junk in (b"\xff", "[" * 4000, {"person": "naive", "time": now[:19]}, {"person": "x" * 10**6, "time": now}):
            building.publish(topic, junk)
        building.publish(topic, {"person": "ada", "time": now, "reader": 7})
        assert [badge.person for badge in wait_until(lambda: list(door.publisher.badges()))] == ["ada"]
        assert door.publisher.bad_badges == 3  # the broker never sent the large one
        assert not door.problems.counts


def test_home_assistant_is_told_again_when_it_restarts(tmp_path, broker):
    assistant = broker.subscribe()
    with closing(Door(tmp_path, broker.port, home_assistant={}, unit="Tür 1").connected()) as door:
        config = assistant.wait("config")
        assistant.publish("homeassistant/status", "online")
        wait_until(lambda: list(door.publisher.badges()) or len(assistant.on("config")) == 2)
        assistant.wait("presence", count=2)
    assert assistant.on("config")[0].topic.isascii()
    assert config["device"]["name"] == "Tür 1"
    assert config["components"]["identity"]["state_topic"] == "gaitway/Tür 1/identity"
    assert len({part["unique_id"] for part in config["components"].values()}) == len(config["components"])
