"""The real daemon in a process of its own, and a subscriber to it."""

import json
import queue
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import paho.mqtt.client as mqtt
from paho.mqtt.enums import CallbackAPIVersion

from gaitway.errors import GaitwayError
from gaitway_trainer.demo.broker import HOST

PATIENCE_S = 180  # a small board compiles slowly
STOPPING_S = 20
CONFIGURATION = """\
unit = "{name}"
site = "site"
model = "model.zip"
state = "state"

[camera]
driver = "simulator"
script = []
cues = "cues.jsonl"  # append a line such as {{"person": 2}}, and that person walks past

[mqtt]
host = "{host}"
port = {port}
version = "3.1.1"  # all that the demo's broker speaks
"""


class Unit:
    def __init__(self, folder: Path, process: subprocess.Popen[bytes]) -> None:
        self.folder, self.process = folder, process
        self.messages = queue.SimpleQueue[tuple[str, str]]()
        self._deadline = time.monotonic() + PATIENCE_S

    def cue(self, person: int, walk: int) -> None:
        self._deadline = time.monotonic() + PATIENCE_S
        with (self.folder / "cues.jsonl").open("a") as cues:
            print(json.dumps({"person": person, "seed": walk}), file=cues)

    def hear(self) -> tuple[str, str]:
        """The next topic and payload."""
        while self.process.poll() is None and time.monotonic() < self._deadline:
            try:
                return self.messages.get(timeout=0.2)
            except queue.Empty:
                continue
        trouble = "stopped" if self.process.returncode is not None else f"did not answer within {PATIENCE_S} s"
        raise GaitwayError(f"the demo's unit {trouble}. Its log:\n{(self.folder / 'unit.log').read_text()}")


@contextmanager
def running_unit(folder: Path, name: str, port: int) -> Iterator[Unit]:
    """Gives the unit once it is online."""
    configuration = folder / "unit.toml"
    configuration.write_text(CONFIGURATION.format(name=name, host=HOST, port=port))
    command = [sys.executable, "-P", "-m", "gaitway.daemon", str(configuration)]
    with (folder / "unit.log").open("w") as log:
        unit = Unit(folder, subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log))
    client = mqtt.Client(CallbackAPIVersion.VERSION2)
    client.on_connect = lambda client, *_: client.subscribe("gaitway/#", qos=1) and None
    client.on_message = lambda _, __, message: unit.messages.put((message.topic, message.payload.decode()))
    try:
        client.connect(HOST, port)
        client.loop_start()
        while unit.hear()[1] != "online":
            pass
        yield unit
    finally:
        client.disconnect()
        client.loop_stop()
        unit.process.terminate()
        try:
            unit.process.wait(STOPPING_S)
        finally:
            unit.process.kill()
