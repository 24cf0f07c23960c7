"""The trainer's short conversation with the broker."""

import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, Self

import msgspec
from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.reasoncodes import ReasonCode

from gaitway.errors import GaitwayError
from gaitway.events import AVAILABILITY, HEALTH
from gaitway.field.consent import Moment
from gaitway.field.status import FieldHealth
from gaitway_trainer.fleet.folder import Fleet

ANSWER_S = 15
TRANSFER_S = 300
FRESH = timedelta(seconds=90)  # units send their health every minute
QUIET_S = 0.3  # MQTT has no "that was all that is retained", and brokers differ in when they send it


class UnitHealth(msgspec.Struct):
    time: Moment | None = None
    online: bool = False
    problems: dict[str, str] | None = None
    model: str | None = None
    field: FieldHealth | None = None


class Broker:
    """Follows one fleet's retained model, and what its units say. It runs on the caller's thread."""

    def __init__(self, fleet: Fleet, topic: str) -> None:
        self.topic, self._address = topic, fleet.login.settings.address
        self.retained = b""
        self._is_stored = False  # whether the latest model came from the broker's store, and not live
        self._online: dict[str, bool] = {}
        self._health: dict[str, UnitHealth] = {}
        self._answers: list[ReasonCode] = []
        self._client = client = fleet.client()
        client.on_connect = lambda _, __, ___, reason, *____: self._answers.append(reason)
        client.on_publish = lambda _, __, ___, reason, *____: self._answers.append(reason)
        client.on_subscribe = lambda _, __, ___, reasons, *____: self._answers.extend(reasons)
        client.on_message = self._hear

    def __enter__(self) -> Self:
        try:
            self._client.connect(*self._address)
        except OSError as error:
            raise self._failure(f"cannot be reached: {error}") from error
        self._await_answer("the login", ANSWER_S)
        # Each answer comes after what was retained for the subscription before it.
        for topic in (self.topic, AVAILABILITY.of("+"), HEALTH.of("+"), HEALTH.of("+")):
            self._client.subscribe(topic)
            self._await_answer(f"a subscription to {topic}", TRANSFER_S)
        self.wait(lambda: False, QUIET_S)
        return self

    def __exit__(self, *_: object) -> None:
        self._client.disconnect()

    def units(self) -> dict[str, UnitHealth]:
        """Those that take their models from this topic."""
        return {unit: it for unit, it in sorted(self._health.items()) if it.field and it.field.listens == self.topic}

    def is_running(self, unit: str) -> bool:
        """A unit that lacks a model or a camera is `offline` too, but goes on saying what it lacks."""
        health = self._health[unit]
        waiting = health.problems and not health.online and health.time and datetime.now(UTC) - health.time < FRESH
        return bool(self._online.get(unit) or waiting)

    def publish(self, envelope: bytes) -> None:
        self._client.publish(self.topic, envelope, qos=1, retain=True)
        self._await_answer("the model", TRANSFER_S)
        timeout_s = ANSWER_S + len(envelope) / 1e5
        if not self.wait(lambda: self.retained == envelope, timeout_s):
            raise self._failure(f"did not pass the model on; may the trainer read and write {self.topic}?")
        # A broker may forward a message that it will not store, so only a new subscription shows that it did.
        self._is_stored = False
        self._client.subscribe(self.topic)
        if not self.wait(lambda: self._is_stored and self.retained == envelope, timeout_s):
            limit = f"raise its limit on a retained message to over {len(envelope)} bytes"
            raise self._failure(f"did not retain the model, so units that are off would miss it; {limit}")

    def wait(self, done: Callable[[], object], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not done() and time.monotonic() < deadline:
            if self._client.loop(0.05) and not done():
                raise self._failure("closed the connection; check the login, TLS, and its limit on a message's size")
        return bool(done())

    def _await_answer(self, about: str, seconds: float) -> None:
        self._answers.clear()
        if not self.wait(lambda: self._answers, seconds):
            raise self._failure(f"did not answer {about}")
        if self._answers[0].is_failure:
            raise self._failure(f"refused {about}: {self._answers[0]}")

    def _hear(self, client: Client, userdata: Any, message: MQTTMessage) -> None:
        if message.topic == self.topic:
            self.retained, self._is_stored = bytes(message.payload), bool(message.retain)
            return
        _, unit, name = message.topic.split("/")
        if name == AVAILABILITY.name:
            self._online[unit] = message.payload == b"online"
        else:
            with suppress(msgspec.DecodeError, UnicodeError):
                self._health[unit] = msgspec.json.decode(message.payload, type=UnitHealth)

    def _failure(self, what: str) -> GaitwayError:
        return GaitwayError(f"the broker at {self._address[0]}:{self._address[1]} {what}")
