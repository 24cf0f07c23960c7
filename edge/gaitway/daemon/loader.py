"""Reads and tries the site, the model and any new configuration, away from the processing loop."""

import ctypes
import logging
import threading
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from gaitway.cameras.base import Opener
from gaitway.daemon.client import Login
from gaitway.daemon.config import Config
from gaitway.daemon.problems import Problems, unexpected
from gaitway.daemon.rehearsal import Rehearsal
from gaitway.daemon.view import View
from gaitway.errors import BadInput, GaitwayError
from gaitway.model import Model
from gaitway.site import Site
from gaitway.site.recording import holds_masks, read_recording
from gaitway.vision.body import Vision

POLL_S = 0.25
EMPTY_FRAMES = {"corridor": 9, "room": 1}

log = logging.getLogger("gaitway")
Stamp = tuple[object, ...]


def stamp_of(paths: Iterable[Path]) -> Stamp:
    """Differs once any of the files has been replaced or changed."""
    stamp: list[object] = []
    for path in paths:
        try:
            found = path.stat()
            stamp += path, found.st_ino, found.st_size, found.st_mtime_ns, found.st_mode, found.st_uid
        except OSError:
            stamp.append(path)
    return tuple(stamp)


def site_stamp(folder: Path) -> Stamp:
    return stamp_of(sorted([folder / "zone.toml", *folder.glob("calibration/*"), *folder.glob("background/*")]))


@dataclass(frozen=True, eq=False)
class Plan:
    """All that a configuration names, checked but not started. It is quick to make."""

    config: Config
    login: Login
    site: Site
    stamp: Stamp
    opener: Opener

    @classmethod
    def load(cls, file: Path, old: "Plan | None" = None) -> "Plan":
        """It shares whatever has not changed with the `old` one."""
        config = Config.load(file)
        login, stamp = Login(config), site_stamp(config.site)
        if old and config.state != old.config.state:
            raise BadInput(file, "a new `state` needs a restart")
        if old and login.same_as(old.login):
            login = old.login
        if old and stamp == old.stamp:
            same_camera = config.settings.camera == old.config.settings.camera
            return cls(config, login, old.site, stamp, old.opener if same_camera else config.camera(old.site.rig))
        site = Site(config.site)
        return cls(config, login, site, stamp, config.camera(site.rig))


class Sight:
    """What is learnt from the empty scene. Slow to make."""

    def __init__(self, site: Site) -> None:
        folder, kind = site.folder / "background", site.rig.kind
        masks = kind == "room" and (not folder.exists() or holds_masks(folder))
        self.vision: Vision = site.vision(masks)
        release_memory()  # before the kernels load, or both would add up to the peak
        if warm_up := getattr(self.vision, "warm_up", None):  # a room's has kernels that no lone silhouette needs
            warm_up()
        self.view = View(site.rig, [] if masks else list(islice(read_recording(folder, site.rig), EMPTY_FRAMES[kind])))


@dataclass(frozen=True, eq=False)
class Setup:
    plan: Plan
    sight: Sight
    rehearsal: Rehearsal
    model: Model | None = None


class Loader:
    """The loop takes up `setup` whenever it is another. It is always whole, warm and tried."""

    def __init__(self, plan: Plan, problems: Problems) -> None:
        self.setup: Setup | None = None
        self.failure: Exception | None = None  # of the first load
        self.reloads = 0  # that have ended, well or not
        self._problems = problems
        self._model_stamp: Stamp = ()
        self._wake, self._reload, self._closing = threading.Event(), False, False
        threading.Thread(target=self._run, args=[plan], name="loader", daemon=True).start()

    def reload(self) -> None:
        self._reload = True
        self._wake.set()

    def close(self) -> None:
        self._closing = True
        self._wake.set()

    def _run(self, plan: Plan) -> None:
        try:
            setup = self.setup = self._with_model(Setup(plan, Sight(plan.site), Rehearsal(plan.site.rig.kind)))
        except Exception as error:
            self.failure = error
            return
        while not self._closing:
            self._wake.wait(POLL_S)
            self._wake.clear()
            asked = self._reload
            if asked:
                self._reload, self._model_stamp = False, ()
                setup = self._reloaded(setup)
            setup = self.setup = self._with_model(setup)
            self.reloads += asked

    def _reloaded(self, old: Setup) -> Setup:
        try:
            plan = Plan.load(old.plan.config.file, old.plan)
            new = replace(old, plan=plan, sight=old.sight if plan.site is old.plan.site else Sight(plan.site))
            if plan.site.rig.kind != old.rehearsal.kind:
                new = replace(new, rehearsal=Rehearsal(plan.site.rig.kind), model=None)
        except Exception as error:
            self._problems.report("configuration", f"{explain(error)}; the one before stays in use")
            return old
        self._problems.report("configuration", None)
        log.info("reloaded %s", plan.config.file)
        return new

    def _with_model(self, setup: Setup) -> Setup:
        path = setup.plan.config.model
        if (stamp := stamp_of([path])) == self._model_stamp:
            return setup
        self._model_stamp = stamp
        try:
            model = Model.load(path)
            if not (setup.model and setup.model.id == model.id):
                setup.rehearsal.try_model(model, path)
                setup = replace(setup, model=model)
            self._problems.report("model", None)
        except Exception as error:
            meanwhile = f"model {setup.model.id} stays in use" if setup.model else "nobody is named"
            self._problems.report("model", f"{explain(error)}; meanwhile {meanwhile}")
        release_memory()
        return setup


def explain(error: Exception) -> str:
    return str(error) if isinstance(error, GaitwayError | OSError) else unexpected(error)


def release_memory() -> None:
    """Loading leaves much free memory with this thread's allocator, which glibc keeps unless asked."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
