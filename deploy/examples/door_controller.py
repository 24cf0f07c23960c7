"""Opens a door when a unit names someone who is alone, and who then shows their own badge.

    python door_controller.py door-1 --host broker.example --ca-file ca.pem --password-file password

It needs only paho-mqtt. Replace `open_door` with your relay. Gait is one factor, and a stranger can try again and
again: keep a badge or key route that works without the unit.
"""

import argparse
import json
import time
from collections import deque
from datetime import UTC, datetime, timedelta
from pathlib import Path

import paho.mqtt.client as mqtt

CLOCK_SLACK = timedelta(seconds=0.25)  # between this machine's clock and the sender's
BADGE_LIFETIME = timedelta(seconds=2)
BADGE_WITHIN_S = 10  # of the name


def open_door(person: str) -> None:
    print(f"open for {person}", flush=True)


def is_fresh(sent: datetime, expires: datetime) -> bool:
    return sent - CLOCK_SLACK <= datetime.now(UTC) < expires


class Door:
    def __init__(self, needs_badge: bool) -> None:
        self.needs_badge = needs_badge
        self.visits: deque[str] = deque(maxlen=100)  # each name is acted on once
        self.expected: tuple[str, float] | None = None  # whose badge, and until when

    def hear(self, message: mqtt.MQTTMessage) -> None:
        if message.retain:
            return
        try:
            event, topic = json.loads(message.payload), message.topic.rpartition("/")[2]
            if topic == "identity":
                self.on_identity(event)
            elif topic == "badge":
                self.on_badge(event)
            elif topic == "unidentified" or event["count"] > 1:
                self.expected = None  # someone else has come
        except (ValueError, KeyError, TypeError):
            self.expected = None

    def on_identity(self, event: dict) -> None:
        self.expected = None
        fresh = is_fresh(datetime.fromisoformat(event["time"]), datetime.fromisoformat(event["expires"]))
        if not fresh or event["others"] != 0 or event["visit"] in self.visits:
            return
        self.visits.append(event["visit"])
        if self.needs_badge:
            self.expected = event["person"], time.monotonic() + BADGE_WITHIN_S
        else:
            open_door(event["person"])

    def on_badge(self, badge: dict) -> None:
        shown = datetime.fromisoformat(badge["time"])
        if self.expected and is_fresh(shown, shown + BADGE_LIFETIME):
            (person, deadline), self.expected = self.expected, None
            if badge["person"] == person and time.monotonic() < deadline:
                open_door(person)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("unit")
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int)
    parser.add_argument("--ca-file")
    parser.add_argument("--username", default="access-control")
    parser.add_argument("--password-file", type=Path)
    parser.add_argument("--without-badge", action="store_true", help="open on the walk alone")
    options = parser.parse_args()

    door = Door(needs_badge=not options.without_badge)
    topics = [(f"gaitway/{options.unit}/{name}", 0) for name in ("identity", "unidentified", "presence", "badge")]
    client = mqtt.Client(mqtt.CallbackAPIVersion.VERSION2)
    if secure := options.ca_file or options.host not in ("127.0.0.1", "::1", "localhost"):
        client.tls_set(options.ca_file)
    if options.password_file:
        client.username_pw_set(options.username, options.password_file.read_text().rstrip("\r\n"))
    client.on_connect = lambda *_: client.subscribe(topics)
    client.on_subscribe = lambda *_: print("listening", flush=True)
    client.on_message = lambda _, __, message: door.hear(message)
    client.reconnect_delay_set(1, 5)
    client.connect_async(options.host, options.port or (8883 if secure else 1883))
    client.loop_forever(retry_first_connection=True)


if __name__ == "__main__":
    main()
