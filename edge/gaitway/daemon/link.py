"""The connection to the broker, which sends a message now or never.

Every connection has its own paho client, so nothing that one failed to send can come out of the next. A broker
answers in order, so the answer to a probe proves both that the connection is alive and that everything before the
probe arrived, even at QoS 0. So a name goes between two probes: once the first is answered, since whatever enters a
stalled connection may come out of it late, and before the second, which confirms it.
"""

import math
import select
import socket
import ssl
import struct
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, NamedTuple

from paho.mqtt.client import MQTTMessage
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from gaitway.daemon.client import CONNECT_TIMEOUT_S, Login
from gaitway.daemon.problems import Problems, unexpected
from gaitway.errors import GaitwayError
from gaitway.events import AVAILABILITY, BADGE

PROBE_EVERY_S = 0.5
SILENCE_S = 2.0  # after a probe; with the wait for that probe, a stall is given up within 3 s
TICK_S = 0.1
KEEPALIVE_S = 5  # the broker sends the last will after one and a half of these
RETRY_S = 0.5, 1.0, 1.0, 2.0
GOODBYE_S = 0.4
MOST_INCOMING = 64
MOST_PACKET_BYTES = BADGE.most_bytes + 1024
BRIEF_CONNECTION_S = 10
MIN_EVICTION_COUNT = 3  # a broker keeps one connection for each client id, and MQTT 3.1.1 cannot say so
REPEATED_EVICTION = (
    "it keeps closing the connection soon after accepting it; check that no other unit has the same name"
)
NOT_ACCEPTED = "it did not accept the connection; check `port`, `tls`, `cert_file` and `version`"


class BrokerFault(GaitwayError):
    pass


class ConnectionLost(BrokerFault):
    pass


class Outgoing(NamedTuple):
    topic: str
    payload: bytes
    qos: int = 1
    retain: bool = False
    deadline: float | None = None  # on the monotonic clock; after it, the message is dropped


class Connection:
    """One connection, from its start to its end. One thread at a time may use it."""

    def __init__(self, login: Login, suffix: str = "", will: bool = True) -> None:
        self.refused: dict[str, str] = {}  # the topics whose latest message the broker refused, and why
        self.client = client = login.client(suffix)
        self._login, self._five = login, login.settings.version == "5"
        self._answer: ReasonCode | None = None
        self._awaited: dict[int, tuple[str, Future[bool]]] = {}
        self._asked = self._heard = time.monotonic()
        client.on_connect = lambda _, __, ___, reason, ____: setattr(self, "_answer", reason)
        client.on_publish = lambda _, __, mid, reason, ___: self._settle(mid, reason)
        client.on_unsubscribe = lambda _, __, mid, ___, ____: self._settle(mid, None)
        if will:
            client.will_set(AVAILABILITY.of(login.unit), "offline", AVAILABILITY.qos, AVAILABILITY.retain)

    def open(self) -> None:
        limits = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        limits.MaximumPacketSize = MOST_PACKET_BYTES
        try:
            self.client.connect(*self._login.settings.address, KEEPALIVE_S, properties=limits if self._five else None)
        except ssl.SSLCertVerificationError as error:
            cause = f"its certificate is not trusted ({error.verify_message}); check `ca_file`, `host` and the clock"
            raise BrokerFault(cause) from error
        except ssl.SSLError as error:
            raise BrokerFault(f"TLS failed ({error.reason}); check `port`, `tls` and `cert_file`") from error
        except ConnectionResetError as error:
            raise BrokerFault(NOT_ACCEPTED) from error
        except (OSError, UnicodeError) as error:
            cause = getattr(error, "strerror", None) or str(error)
            raise BrokerFault(f"it cannot be reached ({cause}); check `host` and `port`, and that it runs") from error
        deadline = time.monotonic() + CONNECT_TIMEOUT_S
        with suppress(BrokerFault):
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, int(SILENCE_S * 1000))
            # On closing, or on our death, the kernel throws away what it has not sent rather than deliver it late.
            self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            while self._answer is None and time.monotonic() < deadline:
                self._exchange(self.wait())
        if self._answer is None:
            raise BrokerFault(NOT_ACCEPTED)
        if self._answer.is_failure:
            raise BrokerFault(f"it refused this unit ({self._answer}); check `username`, the password and `version`")

    @property
    def _socket(self) -> Any:
        if (connected := self.client.socket()) is None:
            raise ConnectionLost("the connection was lost")
        return connected

    @property
    def silence(self) -> float:
        """For how long the broker has owed an answer."""
        return time.monotonic() - max(self._asked, self._heard) if self._awaited else 0.0

    @property
    def was_accepted(self) -> bool:
        return self._answer is not None and not self._answer.is_failure

    @property
    def idle(self) -> bool:
        return not self._awaited

    def send(self, message: Outgoing) -> Future[bool]:
        """The future says whether the broker took it."""
        deadline = message.deadline
        if deadline is None:
            return self._publish(message)
        taken: Future[bool] = Future()

        def once_alive(alive: Future[bool]) -> None:
            if alive.result() and (life := deadline - time.monotonic()) > 0:
                self._publish(message, life).add_done_callback(lambda sent: taken.set_result(sent.result()))
            else:
                taken.set_result(False)

        self._probe().add_done_callback(once_alive)
        return taken

    def subscribe(self, topics: list[str]) -> None:
        def record_refusals(reasons: list[ReasonCode]) -> None:
            for topic, reason in zip(topics, reasons, strict=False):
                if reason.is_failure:
                    self.refused[f"a subscription to {topic}"] = str(reason)

        self.client.on_subscribe = lambda _, __, ___, reasons, ____: record_refusals(reasons)
        self.client.subscribe([(topic, BADGE.qos) for topic in topics])

    def _publish(self, message: Outgoing, life: float | None = None) -> Future[bool]:
        properties = None
        if life and self._five:
            properties = Properties(PacketTypes.PUBLISH)  # type: ignore[no-untyped-call]
            properties.MessageExpiryInterval = math.ceil(life)
        sent = self.client.publish(message.topic, message.payload, message.qos, message.retain, properties)
        return self._expect(sent.mid, message.topic) if message.qos else self._probe()

    def wait(self, timeout: float = TICK_S) -> bool:
        """Whether there is something to read. It alone may be called while another thread sends."""
        connected = self._socket
        if isinstance(connected, ssl.SSLSocket) and connected.pending():
            return True
        poll = select.poll()
        with suppress(ValueError):  # the sender has just found it closed
            poll.register(connected, select.POLLIN | (select.POLLOUT if self.client.want_write() else 0))
        return any(flags & ~select.POLLOUT for _, flags in poll.poll(timeout * 1000))

    def step(self, readable: bool) -> None:
        self._exchange(readable)
        if self.silence > SILENCE_S and not self.wait(0):
            raise BrokerFault("the connection stalled")
        if self.idle and time.monotonic() - self._asked >= PROBE_EVERY_S:
            self._probe()

    def close(self) -> None:
        if connected := self.client.socket():
            connected.close()
        # The callbacks would otherwise keep this and the client alive until a full collection.
        self.client.on_connect = self.client.on_publish = self.client.on_subscribe = self.client.on_unsubscribe = None
        while self._awaited:
            self._awaited.popitem()[1][1].set_result(False)

    def part(self) -> None:
        """Leave without the last will."""
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 0, 0))
        self.client.disconnect()

    def _exchange(self, readable: bool) -> None:
        if (readable and self.client.loop_read()) or self.client.loop_write() or self.client.loop_misc():
            raise ConnectionLost("the connection was lost")

    def _probe(self) -> Future[bool]:
        # Leaving a topic that we never joined needs no permission, changes nothing, and must be answered.
        return self._expect(self.client.unsubscribe(f"gaitway/{self._login.unit}/probe")[1] or 0, "")

    def _expect(self, mid: int, topic: str) -> Future[bool]:
        if self.idle:
            self._asked = time.monotonic()
        return self._awaited.setdefault(mid, (topic, Future()))[1]

    def _settle(self, mid: int, reason: ReasonCode | None) -> None:
        if mid not in self._awaited:
            return
        self._heard = time.monotonic()
        topic, future = self._awaited.pop(mid)
        self.refused.pop(topic, None)
        if reason is not None and reason.is_failure:
            self.refused[topic] = str(reason)
        future.set_result(topic not in self.refused)


class Link:
    """Keeps a connection up on its own thread, and the broker's retained messages current."""

    def __init__(self, login: Login, listen: list[str], problems: Problems) -> None:
        self.incoming: deque[MQTTMessage] = deque(maxlen=MOST_INCOMING)
        self.on_connect: Callable[[], None] = lambda: None
        self._wanted, self._problems = (login, listen), problems
        self._retained: Mapping[str, Outgoing] = {}
        self._connection: Connection | None = None
        self._lock = threading.RLock()
        self._closing, self._tried = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="link", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def await_first_try(self, timeout: float) -> None:
        """So that the first walker's name does not race the first connection."""
        self._tried.wait(timeout)
        self._tried.set()

    def use(self, login: Login, listen: list[str]) -> bool:
        """If anything differs, it connects afresh, forgets what it retained, and returns true."""
        with self._lock:
            if differs := (login, listen) != self._wanted:
                self._wanted, self._retained, self._connection = (login, listen), {}, None
        return differs

    def send(self, message: Outgoing) -> Future[bool]:
        """Never blocks. The future says, within 3 s, whether the broker took it."""
        with self._lock:
            if message.retain:
                self._retained = {**self._retained, message.topic: message}
            if self._connection:
                return self._connection.send(message)
        failed: Future[bool] = Future()
        failed.set_result(False)
        return failed

    def repeat(self) -> None:
        """Sends the retained messages again."""
        with self._lock:
            for message in self._retained.values():
                self.send(message)

    def close(self) -> None:
        patience = GOODBYE_S + 2 * TICK_S if self._connection else 0
        self._closing.set()
        self._thread.join(patience)

    def _run(self) -> None:
        failures = eviction_count = 0
        while not self._closing.is_set():
            wanted = login, _ = self._wanted
            connection, began, problem = Connection(login), time.monotonic(), None
            try:
                self._serve(connection, wanted)
            except BrokerFault as error:
                is_brief = connection.was_accepted and time.monotonic() - began < BRIEF_CONNECTION_S
                eviction_count = eviction_count + 1 if is_brief and isinstance(error, ConnectionLost) else 0
                cause = REPEATED_EVICTION if eviction_count >= MIN_EVICTION_COUNT else error
                problem = "{}:{}: {}".format(*login.settings.address, cause)
            except Exception as error:
                problem = unexpected(error)
            with self._lock:
                self._connection = None
                connection.close()
            self._tried.set()
            if problem:
                self._problems.report("broker", problem)
                failures = failures + 1 if time.monotonic() - began < BRIEF_CONNECTION_S else 0
                self._closing.wait(RETRY_S[min(failures, len(RETRY_S) - 1)])

    def _serve(self, connection: Connection, wanted: tuple[Login, list[str]]) -> None:
        login, listen = wanted
        connection.open()
        connection.client.on_message = lambda _, __, message: self._receive(message)
        connection.subscribe(listen)
        with self._lock:
            self._connection = connection if self._wanted is wanted else None
            self.repeat()
        self._tried.set()
        self.on_connect()
        while self._wanted is wanted and not self._closing.is_set():
            refusals = [f"it refuses {topic} ({why}); check its ACL" for topic, why in self._step(connection).items()]
            self._problems.report("broker", min(refusals, default=None))
        with self._lock:
            self._connection = None
        connection.send(Outgoing(AVAILABILITY.of(login.unit), b"offline", AVAILABILITY.qos, AVAILABILITY.retain))
        deadline = time.monotonic() + GOODBYE_S
        while not connection.idle and time.monotonic() < deadline:
            self._step(connection)
        if connection.idle:
            connection.part()

    def _step(self, connection: Connection) -> dict[str, str]:
        readable = connection.wait()
        with self._lock:
            connection.step(readable)
        return connection.refused

    def _receive(self, message: MQTTMessage) -> None:
        if not message.retain and len(message.payload) <= BADGE.most_bytes:
            self.incoming.append(message)
