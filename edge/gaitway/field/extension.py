"""The field's features in a running unit. Hooks only take notes; one thread does all that is slow."""

import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from typing import Any
from weakref import WeakSet

from gaitway.errors import GaitwayError
from gaitway.events import Badge, Event
from gaitway.extension import Extension, Host
from gaitway.field import blocks, keeping, records
from gaitway.field.badges import Pairing, Passage, is_fresh
from gaitway.field.desk import DeskServer
from gaitway.field.enrolment import Enrolment
from gaitway.field.erasure import read_erasures
from gaitway.field.gate import Gate
from gaitway.field.keeping import Keeper
from gaitway.field.learning import Learner, lighten
from gaitway.field.purging import purge_unit, remove_half_written
from gaitway.field.settings import FieldSettings
from gaitway.field.status import FieldHealth
from gaitway.field.walks import WalkStore, remove_drafts
from gaitway.frames import Frame
from gaitway.methods import DEFAULT
from gaitway.model import Model
from gaitway.pipeline import Pipeline
from gaitway.pipeline.visit import Visit

TICK_S = 0.25
TIDY_EVERY_S = 600
MOST_NOTES = 256


class Field(Extension):
    def __init__(self, host: Host, settings: FieldSettings) -> None:
        self._host, self._settings, self._kept = host, settings, host.state / keeping.FOLDER
        self._receiver = None
        if settings.key:
            from gaitway.field.receiver import Receiver  # only now: cryptography takes 6 MB

            self._receiver = Receiver(host, settings.key)
        self._gate = Gate(host.site.folder, host.state, None)
        self._learner = Learner(host.unit, host.shadow, Keeper(WalkStore(host.site, self._kept), settings))
        self._pairing = Pairing()
        self._badge_holders: deque[tuple[str, float]] = deque(maxlen=MOST_NOTES)  # for the pipeline's thread
        self._watching_since: float | None = None
        self._distrusted: WeakSet[Visit] = WeakSet()
        self._notes: queue.Queue[Callable[[], None]] = queue.Queue(MOST_NOTES)
        self._people: set[str] = set()  # of models since the last purge
        self._tidied: object = None
        self._health: FieldHealth | None = None
        self._desk: DeskServer | None = None
        self._closing = threading.Event()
        self._worker = threading.Thread(target=self._work, name="field", daemon=True)

    def barred(self, person: str) -> bool:
        return self._gate.barred(person)

    def on_model(self, model: Model | None) -> None:
        self._people = self._people | set(model.people if model else ())
        self._gate = Gate(self._host.site.folder, self._host.state, model)
        if self._worker.ident is None:  # not before now: a pushed model must be compared with the one in use
            self._worker.start()

    def on_frame(self, frame: Frame, pipeline: Pipeline, events: Sequence[Event]) -> None:
        offset = frame.utc - frame.time
        while self._badge_holders:
            holder, shown_at = self._badge_holders.popleft()
            if is_fresh(shown_at, frame.utc):
                pipeline.record_badge(holder)
        if not pipeline.trusted:
            self._distrusted.update([*pipeline.visits.values(), *pipeline.closed])
        for visit in pipeline.closed:
            if self._desk and (enrolment := self._desk.enrolment):
                enrolment.offer(visit, visit not in self._distrusted)
            else:
                self._note(partial(lighten, visit, self._gate))
            passage = Passage(visit, visit.began + offset, visit.ended + offset)
            self._note(partial(self._pairing.passed, passage))
        self._watching_since = min((visit.began + offset for visit in pipeline.visits.values()), default=None)

    def on_badge(self, badge: Badge) -> None:
        self._note(partial(self._resolve_badge, badge, time.time()))

    def health(self) -> dict[str, Any]:
        return {"field": self._health}

    def close(self) -> None:
        self._closing.set()
        if self._desk:
            self._desk.close()
        if self._worker.is_alive():
            self._worker.join(0.2)

    def _note(self, note: Callable[[], None]) -> None:
        if not self._notes.full():
            self._notes.put_nowait(note)

    def _resolve_badge(self, badge: Badge, received_at: float) -> None:
        gate = self._gate
        holder, shown_at = gate.holder(badge.person), badge.time.timestamp()
        self._pairing.badge(holder, shown_at, received_at)
        if not (gate.model and holder in gate.model.people and gate.barred(holder)):  # they are still outside
            self._badge_holders.append((holder, shown_at))

    def _work(self) -> None:
        with self._reporting("storage"):
            records.make_private(self._host.state / blocks.FOLDER)  # a full disk could not make it later
            remove_half_written(self._host.model_file)
            remove_drafts(self._host.site.folder)
            remove_drafts(self._kept)
        with self._reporting("enrolling"):
            self._desk = DeskServer(self._host.state, self._enrolment)
        while not self._closing.is_set():
            gate = self._gate
            if self._receiver:
                with self._reporting("rollout", clears=False):
                    self._receiver.step(gate.model)
            with self._reporting("badges", clears=False):
                self._learn(gate)
            with self._reporting("people", clears=False):
                self._look_after_people(gate)
            self._closing.wait(TICK_S)
        if self._receiver:
            self._receiver.close()

    def _learn(self, gate: Gate) -> None:
        watching_since = self._watching_since  # read first: a visit that closes meanwhile is then among the notes
        while not self._notes.empty():
            self._notes.get()()
        labelled = self._pairing.settle(time.time(), watching_since)
        unpaired, self._pairing.unpaired = self._pairing.unpaired, 0
        model = gate.model.id if gate.model else None
        if labelled or unpaired:
            with self._reporting("storage"):
                for visit, holder in labelled:
                    self._learner.learn(visit, holder, gate, datetime.now(UTC), visit not in self._distrusted)
                self._learner.tally(model).unpaired += unpaired
                self._learner.save()
        topic, offer = (self._receiver.topic, self._receiver.offer) if self._receiver else (None, None)
        self._health = FieldHealth(self._learner.health(model), topic, offer, len(gate.known().erasures))

    def _look_after_people(self, gate: Gate) -> None:
        known, host = gate.known(), self._host
        if known.unreadable:  # the cause may quote a name
            host.report("people", f"{known.unreadable} cannot be read, so nobody is named; `gaitway check` says why")
        else:
            stale = "the model still holds someone who was erased, and who is not named; push the latest model"
            host.report("people", stale if known.erased else None)
        if self._tidied != (due := (gate, known.stamp, time.monotonic() // TIDY_EVERY_S)):
            self._tidied = due
            with self._reporting("erasing"):  # a bad roster must not hold an erasure up
                erasures = known.erasures or read_erasures(host.site.folder, host.state)
                purge_unit(host.site.folder, host.state, erasures, self._people, host.drop_visits)
                self._people = set(self._gate.model.people if self._gate.model else ())
            with self._reporting("storage", clears=False):
                self._learner.keeper.tidy(gate.keeps_walks, datetime.now(UTC))

    def _enrolment(self, person: str, method: str | None) -> Enrolment:
        site, model = self._host.site, self._gate.model
        return Enrolment(person, method or (model.manifest.method if model else DEFAULT), WalkStore(site, site.folder))

    @contextmanager
    def _reporting(self, part: str, clears: bool = True) -> Iterator[None]:
        """A failure costs only its own part. Paths hold names, so only the kind of failure is told."""
        try:
            yield
        except (OSError, GaitwayError) as error:
            why = error.strerror if isinstance(error, OSError) else "a record is damaged; `gaitway check` says which"
            self._host.report(part, f"the site or the state folder cannot be updated: {why}")
        except Exception as error:  # the thread must live: it carries out erasures
            self._host.report(part, f"an internal error ({type(error).__name__})")
        else:
            if clears:
                self._host.report(part, None)
