"""A unit's own connection for pushed models."""

import time
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.reasoncodes import ReasonCode

from gaitway.extension import Host
from gaitway.field.envelope import read_key
from gaitway.field.rollout import Installer
from gaitway.field.status import Offer, Refused
from gaitway.model import Model

RETRY_S = 30


class Receiver:
    """The model is retained, so subscribing at each connection is all it takes to catch up."""

    def __init__(self, host: Host, key_file: str) -> None:
        key, kind = read_key(host.credential(key_file), trainer=False), host.site.rig.kind
        self.topic = key.topic(kind)
        self.offer: Offer | None = None
        self._host, self._installer = host, Installer(key, kind, host.state, host.model_file, host.try_model)
        self._client: Client | None = None
        self._waiting: list[bytes] = []  # the latest alone
        self._retry_at = 0.0

    def step(self, in_use: Model | None) -> None:
        if self._client is None:
            self._client = self._host.client("models")
            self._client.on_connect = lambda client, _, __, reason, ___: self._subscribe(client, reason)
            self._client.on_subscribe = lambda _, __, ___, reasons, ____: self._report_answer(
                "subscription", reasons[0]
            )
            self._client.on_message = self._take
            self._client.loop_start()
        waiting = self._waiting
        if not waiting or time.monotonic() < self._retry_at:
            return
        envelope = waiting.pop()
        try:
            self.offer = Offer(self._installer.install(envelope, in_use).id, None)
        except Refused as refusal:
            self.offer = Offer(refusal.model, refusal.why)
        if self.offer.refused == "cannot_store":  # the disk may have room later
            waiting.append(envelope)
            self._retry_at = time.monotonic() + RETRY_S
        refused = self.offer.refused
        self._host.report("rollout", f"a pushed model was refused: {refused}" if refused else None)

    def close(self) -> None:
        if self._client:
            self._client.disconnect()
            self._client.loop_stop()

    def _subscribe(self, client: Client, connect_reason: ReasonCode) -> None:
        if connect_reason.is_failure:
            self._report_answer("connection", connect_reason)
        else:
            client.subscribe(self.topic, qos=1)

    def _report_answer(self, request: str, reason: ReasonCode) -> None:
        problem = f"the broker refuses the {request} for {self.topic} ({reason}), so no model or erasure can arrive"
        self._host.report("models", problem if reason.is_failure else None)

    def _take(self, client: Client, userdata: Any, message: MQTTMessage) -> None:
        if message.payload:  # an empty one only clears what the broker retains
            self._waiting, self._retry_at = [bytes(message.payload)], 0.0
