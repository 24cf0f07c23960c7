"""The page of a running unit."""

import math
import threading
import time
from collections.abc import Callable, Sequence

import msgspec
from msgspec.structs import replace

from gaitway.events import Event, Health, VisitRecord
from gaitway.extension import Extension, Host
from gaitway.frames import Frame
from gaitway.model import Model
from gaitway.page.scene import Glimpse, describe_visit, draw, glimpse
from gaitway.page.server import Server, read_certificate, read_token
from gaitway.page.settings import PageSettings
from gaitway.pipeline import Pipeline

RECENT_VISITS = 20
FRESH_S = 2.0  # an older frame is not shown, and a viewer who has not asked for so long has gone
DRAW_EVERY_S = 0.08
DRAWING_SHARE = 0.03  # of one core, however many watch


class Page(Extension):
    """The loop's hooks only replace references. Viewers' threads draw, and share each drawing."""

    def __init__(self, host: Host, settings: PageSettings) -> None:
        self._unit, self._rig = host.unit, host.site.rig
        self._latest: tuple[float, Glimpse] | None = None
        self._visits: list[VisitRecord] = []
        self._health: Health | None = None
        self._barred: Callable[[str], bool] = lambda person: False
        self._asked = self._next_drawing = -math.inf
        self._drawn, self._drawing = b"", threading.Lock()
        token = read_token(host.credential(settings.token_file)) if settings.token_file else None
        key = host.credential(settings.key_file) if settings.key_file else None
        tls = read_certificate(host.credential(settings.cert_file), key) if settings.cert_file else None
        self.server = Server(settings.host, settings.port, self._state, token, tls)

    def on_frame(self, frame: Frame, pipeline: Pipeline, events: Sequence[Event]) -> None:
        now = time.monotonic()
        self._latest = (now, glimpse(frame, pipeline)) if now - self._asked < FRESH_S else None
        if events:
            ended = [event for event in reversed(events) if isinstance(event, VisitRecord)]
            self._visits, self._barred = (ended + self._visits)[:RECENT_VISITS], pipeline.barred

    def on_health(self, health: Health) -> None:
        self._health, now = health, time.monotonic()
        self._forget(self._barred)
        if self._latest and now - self._latest[0] > FRESH_S:
            self._latest = None
        if now - self._asked > FRESH_S:  # nobody's picture outlives their visit
            self._drawn = b""

    def on_model(self, model: Model | None) -> None:
        self._forget(lambda person: model is None or person not in model.people)

    def _forget(self, is_gone: Callable[[str], bool]) -> None:
        self._visits = [replace(v, person=None) if v.person and is_gone(v.person) else v for v in self._visits]

    def close(self) -> None:
        self.server.close()

    def _state(self, _: float) -> bytes:
        with self._drawing:
            now = self._asked = time.monotonic()
            if now < self._next_drawing and (drawn := self._drawn):
                return drawn
            started, latest = time.thread_time(), self._latest
            scene = draw(latest[1], self._rig) if latest and now - latest[0] < FRESH_S else None
            visits = [describe_visit(visit) for visit in self._visits]
            state = {"unit": self._unit, "scene": scene, "visits": visits, "health": self._health}
            drawn = self._drawn = msgspec.json.encode(state)
            self._next_drawing = now + max(DRAW_EVERY_S, (time.thread_time() - started) / DRAWING_SHARE)
            return drawn
