import subprocess
import sys
from datetime import UTC, datetime, timedelta
from itertools import count, takewhile
from pathlib import Path

import msgspec
import pytest

from gaitway.events import NAME_LIFETIME, Badge, Identity

CONTROLLER = Path(__file__).parents[2] / "deploy/examples/door_controller.py"
visits = count()


def name(person, age=0, others=0):
    seen = datetime.now(UTC) - timedelta(seconds=age)
    about = {"unit": "door-1", "time": seen, "visit": str(next(visits)), "model": "m", "others": others}
    return "identity", Identity(**about, person=person, confidence=0.99, expires=seen + NAME_LIFETIME)


def badge(person, age=0):
    return "badge", Badge(person, datetime.now(UTC) - timedelta(seconds=age))


@pytest.fixture
def opened_for(broker):
    def run(script, *options):
        building = broker.subscribe("nothing")

        def send(topic, event, retain=False):
            building.publish(f"gaitway/door-1/{topic}", msgspec.json.encode(event), retain)

        send(*name("retained"), retain=True)
        command = [sys.executable, CONTROLLER, "door-1", "--port", str(broker.port), *options]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as door:
            try:
                assert door.stdout.readline() == "listening\n"
                for message in [*script(), name("last"), badge("last")]:
                    send(*message)
                return list(takewhile("last".__ne__, (line.split()[-1] for line in door.stdout)))
            finally:
                door.kill()

    return run


def test_the_door_opens_only_for_a_fresh_name_of_someone_alone(opened_for):
    def script():
        yield from (name("expired", age=3), name("future", age=-60), name("followed", others=1))
        yield from [name("ada")] * 2
        yield from (("identity", "nonsense"), ("identity", {"person": "partial"}))

    assert opened_for(script, "--without-badge") == ["ada"]


def test_by_default_it_needs_the_same_persons_badge_too(opened_for):
    def script():
        yield from (name("no-badge"), name("ben"), badge("cleo"), badge("ben"), badge("no-name"))
        yield from (name("old-badge"), badge("old-badge", age=5))
        yield from (name("joined"), ("presence", {"count": 2}), badge("joined"))
        yield from (name("ada"), badge("ada"), badge("ada"))

    assert opened_for(script) == ["ada"]
