"""Guiding someone through their walks."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from gaitway.cameras.base import Camera, Opener
from gaitway.errors import GaitwayError
from gaitway.field.desk import RemoteDesk
from gaitway.field.enrolment import Desk, Enrolment, Verdict
from gaitway.field.walks import WalkStore
from gaitway.methods import DEFAULT
from gaitway.model import Model
from gaitway.pipeline import Pipeline
from gaitway.rig import Kind
from gaitway.site import Site

ROUTES: dict[Kind, tuple[str, ...]] = {
    "corridor": ("Start out of view, and walk up to the door and past the camera at your usual pace.",),
    "room": (
        "Walk straight across the room, from outside the zone to outside it, at your usual pace.",
        "Walk back the way you came.",
        "Cross the room along another line.",
        "Walk back along that line.",
    ),
}


def guide(
    desk: Desk, kind: Kind, walks: int, patience: float, say: Callable[[str], None], was_them: Callable[[], bool]
) -> None:
    stored = 0
    while stored < walks:
        say(f"Walk {stored + 1} of {walks}. {ROUTES[kind][stored % len(ROUTES[kind])]}")
        deadline = time.monotonic() + patience
        while (verdict := desk.next_walk(0.5)) is None:
            if time.monotonic() > deadline:
                raise GaitwayError(
                    f"nobody walked through in {patience:g} s; {stored} of {walks} walks are stored, "
                    "and enrolling again adds to them"
                )
        if verdict.problem:
            say(f"Not stored: {verdict.problem}.")
        elif was_them():
            desk.keep()
            stored += 1
            say("Good, and stored.")


@contextmanager
def desk_at(
    site: Site, state: Path, model_file: Path, camera: Callable[[], Opener], person: str, method: str | None
) -> Iterator[Desk]:
    """Through the unit if it is running, and otherwise with the camera itself."""
    if remote := RemoteDesk.connect(state, person, method):
        with closing(remote):
            yield remote
        return
    model = Model.load(model_file, site.rig.kind) if model_file.exists() else None
    pipeline = Pipeline("enrol", site.rig.kind, site.vision(), model)
    method = method or (model.manifest.method if model else DEFAULT)
    with closing(camera()()) as opened, closing(OwnDesk(person, method, WalkStore(site, site.folder))) as desk:
        desk.watch(opened, pipeline)
        yield desk


class OwnDesk(Enrolment):
    """Runs the pipeline itself, on a thread, so that no frame is lost while a walk is judged or stored."""

    _failure: Exception | None = None

    def watch(self, camera: Camera, pipeline: Pipeline) -> None:
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(camera, pipeline), daemon=True)
        self._thread.start()

    def next_walk(self, timeout: float) -> Verdict | None:
        verdict = super().next_walk(timeout)
        if self._failure and not verdict:
            raise self._failure
        return verdict

    def close(self) -> None:
        self._closing.set()
        self._thread.join(5)

    def _run(self, camera: Camera, pipeline: Pipeline) -> None:
        try:
            while not self._closing.is_set():
                if frame := camera.read(0.25):
                    pipeline.process(frame)
                    for visit in pipeline.closed:
                        self.offer(visit, trusted=True)
        except Exception as error:  # raised again on the caller's thread
            self._failure = error
