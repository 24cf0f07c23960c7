"""The table of what plugs into the daemon, and the guard around it."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

from paho.mqtt.client import Client

from gaitway.daemon.loader import Setup, explain
from gaitway.daemon.outbox import Outbox
from gaitway.daemon.problems import Problems
from gaitway.extension import Extension
from gaitway.model import Model

# By the table of the configuration that turns each on. They are imported only then.
EXTENSIONS = {
    "field": "gaitway.field.extension:Field",
    "page": "gaitway.page.live:Page",
    "metrics": "gaitway.daemon.metrics:Exporter",
}
GUARDIAN = "field"  # it knows who is blocked, so nobody is named without it
RETRY_S = 5.0


class UnitHost:
    """`gaitway.extension.Host`, for one setup."""

    def __init__(self, setup: Setup, outbox: Outbox, problems: Problems) -> None:
        config, self._login, self._rehearsal = setup.plan.config, setup.plan.login, setup.rehearsal
        self.unit, self.state, self.site = config.unit, config.state, setup.plan.site
        self.shadow, self.model_file = config.settings.shadow, config.model
        self._config, self._outbox, self._problems = config, outbox, problems

    @property
    def facts(self) -> tuple[object, ...]:
        return self.unit, self.site, self.shadow, self.model_file, self._login

    def credential(self, name: str) -> Path:
        return self._config.credential(name)

    def try_model(self, model: Model) -> None:
        self._rehearsal.try_model(model, f"model {model.id}")

    def report(self, part: str, problem: str | None) -> None:
        self._problems.report(part, problem)

    def drop_visits(self, is_erased: Callable[[str], bool]) -> None:
        self._outbox.drop(is_erased)

    def client(self, suffix: str) -> Client:
        client = self._login.client(suffix)
        client.connect_async(*self._login.settings.address)
        return client


class Extensions:
    def __init__(self, outbox: Outbox, problems: Problems) -> None:
        self._outbox, self._problems = outbox, problems
        self._running: dict[str, Extension] = {}
        self._made_for: dict[str, tuple[object, ...]] = {}
        self._failed: dict[str, float] = {}  # when a start or a hook last did
        self._setup: Setup | None = None
        self._model: Model | None = None
        self._now = time.monotonic()

    @property
    def guarded(self) -> bool:
        return GUARDIAN in self._running

    def use_model(self, model: Model | None) -> None:
        if model is not self._model:
            self._model = model
            self.each(lambda extension: extension.on_model(model))

    def use(self, setup: Setup) -> None:
        self._setup = replace(setup, model=None)  # an old model must not linger: it may hold an erased person
        host = UnitHost(setup, self._outbox, self._problems)
        for name, maker in EXTENSIONS.items():
            settings = getattr(setup.plan.config.settings, name)
            if self._made_for.get(name) == (wanted := (settings, *host.facts)):
                continue
            self._stop(name)
            try:
                if settings is not None:
                    self._running[name] = resolve_name(maker)(host, settings)
                    self._guard(name, lambda extension: extension.on_model(self._model))
                self._made_for[name] = wanted
            except Exception as error:
                self._fail(name, error)

    def tick(self, now: float) -> None:
        """Starts again what could not start, and forgets faults that have not come again."""
        self._now = now
        for name, failed in list(self._failed.items()):
            if now - failed >= RETRY_S and self._setup:
                del self._failed[name]
                self.use(self._setup)
                if name not in self._failed:
                    self._problems.report(name, None)

    def each[Result](self, hook: Callable[[Extension], Result]) -> list[Result | None]:
        """None for one that failed."""
        return [self._guard(name, hook) for name in self._running]

    def barred(self, person: str) -> bool:
        return not self.guarded or any(bar is not False for bar in self.each(lambda each: bool(each.barred(person))))

    def close(self) -> None:
        for name in list(self._running):
            self._stop(name)

    def _stop(self, name: str) -> None:
        self._made_for.pop(name, None)
        if name in self._running:
            self._guard(name, lambda extension: extension.close())
            del self._running[name]

    def _guard[Result](self, name: str, hook: Callable[[Extension], Result]) -> Result | None:
        try:
            return hook(self._running[name])
        except Exception as error:
            self._fail(name, error)
            return None

    def _fail(self, name: str, error: Exception) -> None:
        self._failed[name] = self._now
        self._problems.report(name, explain(error))
