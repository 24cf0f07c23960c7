"""What happens in front of a simulated camera, and when: the `[camera]` table of the `simulator` driver."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from gaitway.errors import BadInput
from gaitway.events import doc
from gaitway.rig import Kind, Rig
from gaitway.simulator.actors import Actor
from gaitway.simulator.corridor import Corridor
from gaitway.simulator.people import Load, Pace, Person
from gaitway.simulator.room import Room
from gaitway.simulator.stage import Action, Stage

Seed = Annotated[int, Meta(ge=0)]
Seconds = Annotated[float, Meta(ge=0)]
Fault = Literal["stall", "freeze", "cover", "move", "dim", "disconnect"]

FIRST_UNSEEDED_WALK = 10_000  # far from the walks that a simulated site enrols
LIMITS: dict[str, tuple[float, float]] = {
    "width": (16, 4096),
    "height": (16, 4096),
    "fps": (0.1, 240),
    "cameras": (3, 16),
    "mount_m": (0.2, 8),
    "offset_m": (-5, 5),
    "pitch_deg": (-45, 80),
    "knocked_deg": (-45, 45),
    "view_deg": (10, 140),
    "length_m": (2, 19),
    "breadth_m": (1, 20),
    "radius_m": (2, 20),
    "distortion": (-0.4, 0.4),
    "noise_m": (0, 0.5),
    "noise": (0, 50),
    "holes": (0, 0.99),
    "light": (0, 4),
    "shadow": (0, 1),
    "masks": (False, True),
}


class Step(Struct, forbid_unknown_fields=True, frozen=True):
    """A person's visit or, with `fault`, something that goes wrong with the camera."""

    person: Annotated[Seed, doc("Each number is another body and way of walking.")] = 0
    action: Annotated[Action, doc("`stop` walks half way and stands; `object` is a rolling box.")] = "walk"
    seed: Annotated[Seed | None, doc("Which of the person's walks. By default a new one each time.")] = None
    outfit: Annotated[Seed | None, doc("Other clothes and shoes than the person's usual ones.")] = None
    pace: Pace = "normal"
    load: Load = "none"
    fault: Annotated[Fault | None, doc("In a room, `cover` and `move` befall the first camera.")] = None
    seconds: Annotated[float, Meta(gt=0), doc("How long a fault lasts, or someone stands or sits.")] = 4.0
    behind_s: Annotated[Seconds | None, doc("Start this long after the step before started.")] = None


class Settings(Struct, frozen=True):
    """Invented people and faults, seen in real time through the site's calibration."""

    kind: Annotated[Kind | None, doc("By default the site's, or a corridor.")] = None
    stage: Annotated[dict[str, Any], doc(f"The place and its cameras: any of {', '.join(LIMITS)}.")] = {}
    script: Annotated[list[Step] | None, doc("By default, person 0 walks past again and again.")] = None
    repeat: Annotated[bool, doc("Start the script again when it ends.")] = False
    gap_s: Annotated[float, Meta(ge=0, le=86400), doc("Seconds of empty scene before each step.")] = 3.0
    cues: Annotated[str | None, doc("A file. A step that is appended to it as a line of JSON happens at once.")] = None


def stage_for(settings: Settings, rig: Rig | None) -> Stage:
    kind = settings.kind or (rig.kind if rig else "corridor")
    if rig and rig.kind != kind:
        raise BadInput("[camera]", f"`kind` is {kind}, and the site is a {rig.kind}")
    place: type[Stage] = Corridor if kind == "corridor" else Room
    known = {f.name: f.type if f.type in (int, bool) else float for f in fields(place) if f.name in LIMITS}
    for name, value in settings.stage.items():
        if name not in known:
            raise BadInput("[camera]", f"a simulated {kind} has no `stage.{name}`; choose from {', '.join(known)}")
        low, high = LIMITS[name]
        if not (type(value) in (int, known[name]) and low <= value <= high):
            raise BadInput("[camera]", f"`stage.{name}` must be from {low} to {high}, and is {value!r}")
    return place(given=rig, **settings.stage)


class Script:
    def __init__(self, settings: Settings, stage: Stage) -> None:
        self.settings, self.stage = settings, stage
        self.actors: list[Actor] = []
        self._faults: list[tuple[str, float, float]] = []
        self._walks = FIRST_UNSEEDED_WALK
        self._steps = [Step()] if settings.script is None else settings.script
        self._repeat = settings.repeat or settings.script is None
        self.end = self.play(self._steps, settings.gap_s)

    def play(self, steps: Sequence[Step], start: float) -> float:
        """Schedules the steps from `start`, and returns when the last of them is over."""
        end = start
        for n, step in enumerate(steps):
            if step.behind_s is not None:
                start += step.behind_s
            elif n:
                start = end + self.settings.gap_s
            if step.fault:
                self._faults.append((step.fault, start, start + step.seconds))
            else:
                self.actors.append(self._actor(step, start))
            end = max(end, start + step.seconds if step.fault else self.actors[-1].end)
        return end

    def advance(self, time: float) -> set[str]:
        """Forgets what is over, and returns the faults in force."""
        if self._repeat and time >= self.end:
            self.end = self.play(self._steps, time + self.settings.gap_s)
        self.actors = [actor for actor in self.actors if actor.end > time]
        self._faults = [fault for fault in self._faults if fault[2] > time]
        return {fault for fault, start, _ in self._faults if start <= time}

    def _actor(self, step: Step, start: float) -> Actor:
        self._walks += 1
        person = Person.seeded(step.person)
        return self.stage.actor(
            step.action,
            person,
            self._walks if step.seed is None else step.seed,
            outfit=None if step.outfit is None else person.dressed(step.outfit),
            pace=step.pace,
            load=step.load,
            start=start,
            wait=step.seconds if step.action in ("stop", "stand", "sit") else 0.0,
        )
