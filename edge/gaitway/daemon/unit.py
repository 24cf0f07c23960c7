"""The processing loop, which connects the parts."""

import logging
import math
import time
from collections.abc import Sequence
from pathlib import Path

import msgspec

from gaitway.daemon.extensions import Extensions
from gaitway.daemon.loader import Loader, Plan, Setup
from gaitway.daemon.lookout import Lookout
from gaitway.daemon.machine import sole_user_of
from gaitway.daemon.problems import Problems
from gaitway.daemon.publisher import Publisher
from gaitway.daemon.service import Service
from gaitway.daemon.signals import Requests
from gaitway.daemon.vitals import PULSE_S, Vitals
from gaitway.events import HEALTH, Event, VisitRecord
from gaitway.frames import Frame
from gaitway.pipeline import Pipeline

CHORES_S = 0.1
LULL_S = 15.0  # the longest that a new configuration waits for the zone to empty
FIRST_CONTACT_S = 1.0

log = logging.getLogger("gaitway")


def serve(file: Path, requests: Requests) -> None:
    """Runs a unit until it is asked to stop."""
    service, plan = Service(), Plan.load(file)
    with sole_user_of(plan.config.state):
        unit = Unit(plan, service, requests)
        try:
            unit.run()
        finally:
            unit.close()


class Unit:
    def __init__(self, plan: Plan, service: Service, requests: Requests) -> None:
        self._plan, self._service, self._requests = plan, service, requests
        self._problems = Problems()
        self._loader = Loader(plan, self._problems)
        self._publisher = Publisher(plan.config, plan.login, self._problems)
        self._extensions = Extensions(self._publisher.outbox, self._problems)
        self._vitals = Vitals(self._publisher, self._problems)
        self._lookout: Lookout | None = None
        self._offered: Setup | None = None
        self._offered_at = self._chored = -math.inf
        self._reloads = -1  # readiness is due when the loader's count is another
        self._reported: tuple[object, ...] = ()

    def run(self) -> None:
        self._service.status("warming up")
        while not self._requests.stop:
            if self._lookout:
                self._lookout.step()
            elif self._loader.failure:
                raise self._loader.failure
            else:
                time.sleep(0.02)
            if (now := time.monotonic()) - self._chored >= CHORES_S:
                self._chored = now
                self._chores(now)

    def close(self) -> None:
        self._service.stopping()
        self._loader.close()
        if self._lookout:
            self._lookout.capture.close()
            self._lookout.finish()
        self._report(time.monotonic())
        self._publisher.close()
        self._extensions.close()
        if self._lookout:
            self._lookout.capture.close(0.3)
        log.info("stopped")

    def _emit(self, frame: Frame, pipeline: Pipeline, events: Sequence[Event]) -> None:
        if events:
            self._publisher.publish(events, frame)
            for event in events:
                if isinstance(event, VisitRecord):
                    fields = {"GAITWAY_VISIT": event.visit, "GAITWAY_OUTCOME": event.outcome}
                    log.info("visit %s: %s (%s)", event.visit, event.outcome, event.reason, extra=fields)
        self._extensions.each(lambda extension: extension.on_frame(frame, pipeline, events))

    def _chores(self, now: float) -> None:
        if self._requests.reload:
            self._requests.reload = False
            self._service.reloading()
            self._loader.reload()
        reloads, setup = self._loader.reloads, self._loader.setup
        if setup and self._take_up(setup, now) and reloads != self._reloads:
            self._reloads = reloads
            self._service.ready()
        lookout = self._lookout
        if not (lookout and lookout.hung(now)):
            self._service.feed(now)
        for badge in self._publisher.badges():
            self._extensions.each(lambda extension: extension.on_badge(badge))  # noqa: B023
        if pulse := now - self._vitals.measured >= PULSE_S:
            self._vitals.measure(now, lookout)
            self._extensions.tick(now)
        reported = self._problems.now, self._plan, lookout and (lookout.states, lookout.pipeline.model)
        if pulse or reported != self._reported:
            self._reported = reported
            self._report(now)

    def _take_up(self, setup: Setup, now: float) -> bool:
        """The model and shadow mode change at once, and the rest between visits. Returns whether all of it has."""
        lookout = self._lookout
        if setup is not self._offered:
            self._offered, self._offered_at = setup, now
            self._publisher.shadow |= setup.plan.config.settings.shadow
            if lookout and setup.rehearsal.kind == lookout.pipeline.kind:
                self._use_model(lookout, setup)
        if lookout and setup.plan is self._plan:
            return True
        if lookout and lookout.pipeline.visits and now - self._offered_at < LULL_S:
            return False
        self._replan(setup)
        return True

    def _replan(self, setup: Setup) -> None:
        old, plan, lookout = self._plan, setup.plan, self._lookout
        if lookout and plan.opener is not old.opener:
            lookout.finish()
            lookout.capture.close()
        self._extensions.use_model(setup.model)
        self._extensions.use(setup)
        if not lookout or plan.opener is not old.opener:
            self._publisher.link.await_first_try(FIRST_CONTACT_S)
            lookout = self._lookout = Lookout(setup, self._emit, self._extensions.barred, self._problems, lookout)
        if plan.config.unit != old.config.unit:
            lookout.finish()
        lookout.pipeline.unit, self._plan = plan.config.unit, plan
        self._publisher.use(plan.config, plan.login)
        self._use_model(lookout, setup)
        self._reported = ()
        self._vitals.forget()

    def _use_model(self, lookout: Lookout, setup: Setup) -> None:
        """Visits that are open keep the model that they began with."""
        if setup.model is not lookout.pipeline.model:
            self._extensions.use_model(setup.model)
            lookout.pipeline.model = setup.model
            log.info("using model %s", setup.model and setup.model.id)

    def _report(self, now: float) -> None:
        lookout, extensions = self._lookout, self._extensions
        able = lookout and lookout.sees and lookout.pipeline.model and extensions.guarded
        online = bool(able and not self._requests.stop and "pipeline" not in self._problems.now)
        extra = {
            key: value for fields in extensions.each(lambda e: e.health()) for key, value in (fields or {}).items()
        }
        health = self._vitals.health(self._plan.config, lookout, online, extra)
        extensions.each(lambda extension: extension.on_health(health))
        if self._vitals.due(now, health):
            self._publisher.send(HEALTH, msgspec.json.encode(health))
        word = "online" if online else "offline"
        if self._publisher.set_online(online):
            log.info("%s is %s", health.unit, word, extra={"GAITWAY_UNIT": health.unit, "GAITWAY_AVAILABILITY": word})
        if lookout:
            problems = [f"{part}: {problem}" for part, problem in health.problems.items()]
            self._service.status("; ".join([word + ", in shadow mode" * health.shadow, *problems]))
