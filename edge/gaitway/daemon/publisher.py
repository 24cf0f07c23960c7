"""Sends each event in the way that its topic demands."""

import math
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from datetime import UTC, datetime

import msgspec

from gaitway.daemon.client import Login
from gaitway.daemon.config import Config
from gaitway.daemon.discovery import announcement, status_topic
from gaitway.daemon.link import Link, Outgoing
from gaitway.daemon.outbox import Outbox
from gaitway.daemon.problems import Problems
from gaitway.daemon.spool import Spool
from gaitway.events import (
    AVAILABILITY,
    BADGE,
    NAME_LIFETIME,
    PRESENCE,
    TOPICS,
    VISIT,
    Badge,
    Event,
    Identity,
    Presence,
    Topic,
    Unidentified,
    VisitRecord,
)
from gaitway.frames import Frame

TOPIC_OF = {topic.payload: topic for topic in TOPICS}
IN_TRANSIT_S = 0.25  # a name with less life left would arrive expired
REPEAT_EVERY_S = 1.0


class Publisher:
    def __init__(self, config: Config, login: Login, problems: Problems) -> None:
        self._present, self._online = 0, False
        self.visits: Counter[str] = Counter()
        self.unknown_run = self.longest_unknown_run = self.bad_badges = 0
        self.link = Link(login, listened(config), problems)
        spool = Spool(config.state / "visits", config.settings.mqtt.queue, problems)
        self.outbox = Outbox(spool, lambda payload: self.send(VISIT, payload), problems)
        self.link.on_connect = self.outbox.retry
        self._taken: dict[str, Future[bool]] = {}  # by open visit
        self._repeat_at, self._repeated = math.inf, -math.inf
        self.use(config, login)
        self._introduce(config)
        self.link.start()
        self.outbox.start()

    def use(self, config: Config, login: Login) -> None:
        self.shadow = config.settings.shadow
        self._unit, self.outbox.spool.bound = config.unit, config.settings.mqtt.queue
        if self.link.use(login, listened(config)):
            self._introduce(config)

    def set_online(self, online: bool) -> bool:
        """Returns whether that is news."""
        if news := online != self._online:
            self._online = online
            self.send(AVAILABILITY, b"online" if online else b"offline")
        return news

    def _introduce(self, config: Config) -> None:
        self.send(AVAILABILITY, b"online" if self._online else b"offline")
        if assistant := config.settings.home_assistant:
            self.link.send(Outgoing(*announcement(assistant.prefix, config.unit), retain=True))
        self.send(
            PRESENCE, msgspec.json.encode(Presence(unit=config.unit, time=datetime.now(UTC), count=self._present))
        )

    def send(self, topic: Topic, payload: bytes, deadline: float | None = None) -> Future[bool]:
        return self.link.send(Outgoing(topic.of(self._unit), payload, topic.qos, topic.retain, deadline))

    def publish(self, events: Iterable[Event], frame: Frame) -> None:
        for event in events:
            topic = TOPIC_OF[type(event)]
            if isinstance(event, VisitRecord):
                self._record(event)
            elif isinstance(event, Presence):
                self._present = event.count
                self.send(topic, msgspec.json.encode(event))
            elif isinstance(event, Unidentified) or (isinstance(event, Identity) and not self.shadow):
                # The deadline is on the monotonic clock, since the other may jump.
                captured = min(frame.time, time.monotonic()) - (frame.utc - event.time.timestamp())
                deadline = captured + NAME_LIFETIME.total_seconds() - IN_TRANSIT_S
                self._taken[event.visit] = self.send(topic, msgspec.json.encode(event), deadline)

    def badges(self) -> Iterator[Badge]:
        """Those that have come since the last call. It also answers a Home Assistant that has restarted."""
        now = time.monotonic()
        for _ in range(len(self.link.incoming)):
            message = self.link.incoming.popleft()
            if message.topic == BADGE.of(self._unit):
                try:
                    yield msgspec.json.decode(message.payload, type=Badge)
                except (msgspec.DecodeError, UnicodeError, RecursionError):
                    self.bad_badges += 1
            elif message.payload == b"online":
                self._repeat_at = self._repeated + REPEAT_EVERY_S
        if now >= self._repeat_at:
            self._repeat_at, self._repeated = math.inf, now
            self.link.repeat()

    def close(self) -> None:
        self.outbox.flush(0.4)
        self.link.close()
        self.outbox.close(0.4)

    def _record(self, record: VisitRecord) -> None:
        self.visits[record.outcome] += 1
        self.unknown_run = 0 if record.person else self.unknown_run + (record.outcome == "unknown")
        self.longest_unknown_run = max(self.longest_unknown_run, self.unknown_run)
        self.outbox.put(msgspec.structs.replace(record), self._taken.pop(record.visit, None))


def listened(config: Config) -> list[str]:
    assistant = config.settings.home_assistant
    return [BADGE.of(config.unit), *([status_topic(assistant.prefix)] if assistant else [])]
