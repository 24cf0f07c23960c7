"""The whole daemon, seen from outside: by a subscriber, and by a stand-in for systemd's end of the notify socket."""

import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from datetime import datetime
from urllib.request import ProxyHandler, build_opener

import jsonschema
import msgspec
import pytest

from gaitway.events import TOPICS
from gaitway.model import pack, unpack
from tests.fixtures import meddled
from tests.fixtures.broker import free_port, program, wait_until
from tests.fixtures.sites import PROBE_WALK


def online(heard, count=1):
    heard.wait("availability", "online".__eq__, count)


@pytest.mark.parametrize("kind", ["corridor", "room"])
def test_a_replayed_walker_is_named_and_a_stranger_is_not(request, kind, broker, make_unit):
    site = request.getfixturevalue(f"{kind}_site")
    camera = {"driver": "replay", "recordings": [site.probe("ada"), site.probe("stranger")], "gap_s": 1.2}
    unit, heard = make_unit(site=site.folder, model=site.model(), camera=camera), broker.subscribe()
    command = [program("mosquitto_sub"), "-p", str(broker.port), "-t", "gaitway/+/identity", "-C", "1"]
    with subprocess.Popen([*command, "-W", "300"], stdout=subprocess.PIPE) as plain:
        unit.start_meddled(env={"PATIENT": "1"})
        heard.wait("visit", count=2)
        plain.terminate()
        assert msgspec.json.decode(plain.stdout.read())["person"] == "ada"
    asked = time.monotonic()
    assert unit.stop() == 0
    assert time.monotonic() - asked < 2

    (name,), (stranger,) = heard.on("identity"), heard.values("unidentified")
    assert name.arrived < datetime.fromisoformat(name.value["expires"]).timestamp()
    assert stranger["outcome"] == "unknown"
    assert [(visit["person"], visit["published"]) for visit in heard.values("visit")] == [("ada", True), (None, False)]
    wait_until(lambda: heard.values("availability")[-1] == "offline")
    for topic in TOPICS:
        for value in heard.values(f"door-1/{topic.name}"):
            jsonschema.validate(value, msgspec.json.schema(topic.payload))
            assert "ranking" not in value
    assert "ada" not in unit.log.replace(str(unit.folder), "").split()


class Systemd:
    def __init__(self):
        self.socket, self.heard = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM), []
        self.socket.bind("")  # the kernel picks an abstract name
        self.env = {"NOTIFY_SOCKET": f"@{self.socket.getsockname()[1:].decode()}", "WATCHDOG_USEC": "4000000"}
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self):
        """Without pause, as systemd does: a sender waits while the socket is full."""
        with suppress(OSError):
            while True:
                self.heard += self.socket.recv(4096).decode().splitlines()

    def count(self, start):
        return sum(line.startswith(start) for line in self.heard)

    def wait(self, start, count=1):
        wait_until(lambda: self.count(start) >= count, what=lambda: f"{start}, after {self.heard}")


def test_systemd_hears_of_readiness_reloads_and_the_end(corridor_site, corridor_model, broker, make_unit, tmp_path):
    systemd, heard = Systemd(), broker.subscribe()
    manifest, graphs = unpack(corridor_model.read_bytes(), "model")
    (second := tmp_path / "second.zip").write_bytes(pack(msgspec.structs.replace(manifest, measured={}), graphs))
    unit = make_unit(site=corridor_site.folder, model=corridor_model).start_meddled(2, systemd.env)
    systemd.wait("STATUS=online")
    assert systemd.heard.index("STATUS=warming up") < systemd.heard.index("READY=1")
    systemd.wait("WATCHDOG=1", systemd.count("WATCHDOG=1") + 1)
    first = heard.wait("health", lambda health: health["online"])["model"]

    # A reload in the middle of a visit: the visit keeps its model, and its name.
    unit.cue(person=1, seed=PROBE_WALK)
    heard.wait("presence", lambda presence: presence["count"])
    unit.reload(model=second, metrics={"port": (port := free_port())})
    systemd.wait("READY=1", 2)
    assert systemd.count("RELOADING=1") == 1
    assert [heard.wait("visit")[key] for key in ("person", "published", "model")] == ["ada", True, first]
    swapped = heard.wait("health", lambda health: health["model"] not in (None, first))["model"]

    def scrape():
        return build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/metrics").read().decode()

    wait_until(lambda: 'gaitway_visits_total{outcome="identified"} 1.0' in scrape())
    assert "gaitway_online 1.0" in scrape()

    unit.reload(shadwo=True)
    assert (
        "did you mean `shadow`"
        in heard.wait("health", lambda h: "configuration" in h["problems"])["problems"]["configuration"]
    )
    second.write_bytes(b"PK")
    unit.reload(shadwo=None, shadow=True)
    health = heard.wait("health", lambda health: health["shadow"] and "model" in health["problems"])
    assert (health["online"], health["model"], "configuration" in health["problems"]) == (True, swapped, False)
    unit.cue(person=1, seed=PROBE_WALK)
    assert [heard.wait("visit", count=2)[key] for key in ("outcome", "published")] == ["identified", False]
    assert len(heard.on("identity")) == 1

    unit.reload(unit="door-2", metrics=None)
    heard.wait("door-2/availability", "online".__eq__)
    wait_until(lambda: heard.values("door-1/availability")[-1] == "offline")
    assert unit.stop() == 0
    systemd.wait("STOPPING=1")
    systemd.socket.close()


def test_the_watchdog_starves_when_the_loop_hangs(corridor_site, make_unit):
    systemd = Systemd()
    unit = make_unit(site=corridor_site.folder).start_meddled(env=systemd.env | {"WATCHDOG_USEC": "400000"})
    systemd.wait("READY=1")
    systemd.wait("WATCHDOG=1", systemd.count("WATCHDOG=1") + 3)
    unit.process.send_signal(meddled.HANG)
    time.sleep(0.5)
    fed = systemd.count("WATCHDOG=1")
    time.sleep(1)
    assert systemd.count("WATCHDOG=1") <= fed + 1
    systemd.socket.close()


def test_it_starts_with_nothing_and_carries_on_as_things_appear(corridor_site, corridor_model, broker, make_unit):
    heard = broker.subscribe()
    broker.stop()
    script = [{"fault": "disconnect", "seconds": 8}]
    camera = {"driver": "simulator", "script": script, "gap_s": 0, "cues": "cues.jsonl"}
    unit = make_unit(site=corridor_site.folder, camera=camera).start_meddled(4)
    wait_until(lambda: all(f"WARNING {part}: " in unit.log for part in ("broker", "camera", "model")))
    broker.start()
    assert list(heard.wait("health", lambda health: health["cameras"] == {"depth": "ok"})["problems"]) == ["model"]
    unit.cue(person=1, seed=PROBE_WALK)
    assert heard.wait("visit")["reason"] == "no_model"
    (unit.folder / "model.zip").write_bytes(corridor_model.read_bytes()[:-100])
    heard.wait("health", lambda health: "not a whole" in health["problems"].get("model", ""))
    assert "online" not in heard.values("availability")
    shutil.copy(corridor_model, unit.folder / "model.zip")
    online(heard)
    unit.cue(person=1, seed=PROBE_WALK)
    assert heard.wait("identity")["person"] == "ada"

    second = make_unit(site=corridor_site.folder, state=unit.state).start()
    assert second.process.wait() == 2
    assert "another unit is running" in second.log


SIGNAL_DURING_IMPORT = """
import os, signal, sys
from gaitway.launcher import main
def send_signal(event, details):
    if event == "import" and details[0] == "typer":
        os.kill(os.getpid(), signal.SIGHUP)
sys.addaudithook(send_signal)
main()
"""


def test_reload_signal_while_the_command_line_loads_does_not_end_the_unit(
    corridor_site, corridor_model, broker, make_unit
):
    subscriber, unit = broker.subscribe(), make_unit(site=corridor_site.folder, model=corridor_model)
    unit.start(command=(sys.executable, "-c", SIGNAL_DURING_IMPORT))
    online(subscriber)
    assert unit.stop() == 0
