"""Tries each thing that a unit needs, and says what to do about those that fail."""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Literal, NamedTuple

import msgspec

from gaitway.cameras.base import CameraFault
from gaitway.daemon.client import Login
from gaitway.daemon.config import Config
from gaitway.daemon.link import BrokerFault, Connection
from gaitway.daemon.loader import Sight, explain
from gaitway.daemon.machine import Running, clock_synchronized, sole_user_of
from gaitway.daemon.rehearsal import Rehearsal
from gaitway.daemon.view import FAULT_S, STILL_S
from gaitway.errors import BadInput, GaitwayError
from gaitway.events import HEALTH, Health
from gaitway.field.checking import check_records
from gaitway.field.envelope import read_key
from gaitway.frames import Frame
from gaitway.model import Model
from gaitway.page.server import read_certificate, read_token
from gaitway.site import Site

WATCH_S = STILL_S + FAULT_S + 0.7
FIRST_FRAME_S = 10.0
LEAST_RATE = 0.7  # of the calibration's
LEAST_FREE_MB = 100
EARLIEST = datetime(2026, 1, 1, tzinfo=UTC)

Grade = Literal["ok", "warning", "failed", "skipped"]
Verdict = tuple[Grade, str]


class Finding(NamedTuple):
    part: str
    grade: Grade
    text: str


class Checks:
    """It publishes nothing, and leaves a running unit its camera and its connection."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._site: Site | None = None
        self._sight: Sight | None = None
        self._model: Model | None = None
        self._health: Health | None = None

    def __iter__(self) -> Iterator[Finding]:
        parts: list[Callable[[], Verdict]] = [
            self.configuration,
            self.calibration,
            self.background,
            self.model,
            self.people,
            self.broker,
            self.camera,
            self.state,
            self.clock,
        ]
        for part in parts:
            try:
                yield Finding(part.__name__, *part())
            except Exception as error:
                yield Finding(part.__name__, "failed", explain(error))

    def configuration(self) -> Verdict:
        if page := self._config.settings.page:
            if page.token_file:
                read_token(self._config.credential(page.token_file))
            if page.cert_file:
                key = self._config.credential(page.key_file) if page.key_file else None
                read_certificate(self._config.credential(page.cert_file), key)
        if self._config.settings.shadow:
            return "warning", "shadow mode publishes no names; set `shadow = false` once you have seen the unit work"
        return "ok", f"unit {self._config.unit}"

    def calibration(self) -> Verdict:
        try:
            self._site = Site(self._config.site)
        except BadInput as error:
            return "failed", f"{error}; check `site`, or run `gaitway commission` or `gaitway-trainer calibrate`"
        rig, camera = self._site.rig, self._site.rig.cameras[0]
        return "ok", f"a {rig.kind}, {len(rig.cameras)} × {camera.width}×{camera.height} at {rig.fps:g} fps"

    def background(self) -> Verdict:
        if not self._site:
            return "skipped", "it needs the calibration"
        try:
            self._sight = Sight(self._site)
        except BadInput as error:
            return "failed", f"{error}; record it again with `gaitway commission`"
        return "ok", "the empty scene is usable"

    def model(self) -> Verdict:
        path = self._config.model
        if not path.exists():
            return "failed", f"{path}: there is no model yet; enrol people, then run `gaitway-trainer train`"
        model = self._model = Model.load(path)
        Rehearsal(self._site.rig.kind if self._site else model.manifest.kind).try_model(model, path)
        return "ok" if model.people else "warning", f"{model.id}, {model.manifest.method}, people: {len(model.people)}"

    def people(self) -> Verdict:
        check_records(self._config.site, self._config.state, self._model)
        if key := self._config.settings.field.key:
            read_key(self._config.credential(key), trainer=False)
        return "ok", "the roster and the records of consent and erasure can be read"

    def broker(self) -> Verdict:
        mqtt = self._config.settings.mqtt
        where = "{}:{}".format(*mqtt.address)
        try:
            with closing(Connection(Login(self._config), "check", will=False)) as connection:
                connection.open()
                self._health = self._hear_health(connection) if self._running else None
                connection.part()
        except BrokerFault as error:
            return "failed", f"{where}: {error}"
        if self._health and "broker" in self._health.problems:
            return "failed", self._health.problems["broker"]
        if not (mqtt.secure or mqtt.local):
            return "warning", f"{where} gets names in the clear; remove `tls = false` once it has a certificate"
        return "ok", f"{where} accepts this unit" + ", over verified TLS" * mqtt.secure

    def camera(self) -> Verdict:
        if not (self._site and self._sight):
            return "skipped", "it needs the calibration and the background"
        opener, view, expected = self._config.camera(self._site.rig), self._sight.view, self._site.rig.fps
        if self._running:
            if not (self._health and self._health.cameras):
                return "skipped", "the running unit has it; see `systemctl status gaitway`"
            problem = self._health.problems.get("camera")
            return "failed" if problem else "ok", f"the running unit says: {problem or f'{self._health.fps:g} fps'}"
        times: list[float] = []
        try:
            with closing(opener()) as camera:
                for frame in watch(camera.read):
                    times.append(frame.time)
                    if view.due(frame):
                        view.check(frame)
        except (GaitwayError, OSError) as error:
            return "failed", f"{error}; check its power, its cable and the [camera] table"
        if view.problem:
            return "failed", view.problem
        rate = (len(times) - 1) / max(times[-1] - times[0], 1e-3)
        if rate < LEAST_RATE * expected:
            return "warning", f"{rate:.0f} fps, and the calibration says {expected:g}; check the link and the exposure"
        return "ok", f"{rate:.0f} fps, and the view matches the background"

    def state(self) -> Verdict:
        state = self._config.state
        existing = next(folder for folder in (state, *state.parents) if folder.exists())
        if not (existing.is_dir() and os.access(existing, os.W_OK)):
            return "failed", f"{state} cannot be written; give it to the unit's user, or set `state`"
        if (free := shutil.disk_usage(existing).free >> 20) < LEAST_FREE_MB:
            return "failed", f"{state} has {free} MB free; make room, or visit records cannot outlast an outage"
        return "ok", f"{state} has {free} MB free"

    def clock(self) -> Verdict:
        now, advice = datetime.now(UTC), "subscribers drop names whose time is wrong, so set up NTP (`timedatectl`)"
        trained = self._model.manifest.created.astimezone(UTC) - timedelta(days=1) if self._model else EARLIEST
        if now < max(EARLIEST, trained):
            return "failed", f"it says {now:%Y-%m-%d}, which is in the past; {advice}"
        return ("ok", "synchronized") if clock_synchronized() else ("warning", f"not synchronized; {advice}")

    @cached_property
    def _running(self) -> bool:
        try:
            if self._config.state.is_dir():
                with sole_user_of(self._config.state):
                    pass
        except BadInput as error:
            return isinstance(error, Running)
        return False

    def _hear_health(self, connection: Connection) -> Health | None:
        heard: list[bytes | bytearray] = []
        connection.client.on_message = lambda _, __, message: heard.append(message.payload)
        connection.client.subscribe(HEALTH.of(self._config.unit))
        deadline = time.monotonic() + 2
        while not heard and time.monotonic() < deadline:
            connection.step(connection.wait())
        return msgspec.json.decode(heard[0], type=Health) if heard else None


def watch(read: Callable[[float], Frame | None]) -> Iterator[Frame]:
    began = None
    while frame := read(FIRST_FRAME_S):
        yield frame
        began = frame.time if began is None else began
        if frame.time - began >= WATCH_S:
            return
    raise CameraFault(f"no picture came for {FIRST_FRAME_S:g} s")
