"""The whole product in a minute: simulated people, real training, the real daemon and a real broker."""

import json
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rich.console import Console
from rich.text import Text

from gaitway.errors import BadInput
from gaitway.methods import DEFAULT, method_named
from gaitway.rig import Kind
from gaitway.simulator import Corridor, Room, Stage, write_site
from gaitway_trainer.demo.broker import embedded_broker
from gaitway_trainer.demo.picture import draw
from gaitway_trainer.demo.unit import Unit, running_unit
from gaitway_trainer.training import train

STAGES: dict[Kind, Stage] = {"corridor": Corridor(width=320, height=240), "room": Room()}
ENROLLED = {"ada": 1, "ben": 2, "cleo": 3, "dev": 4}  # the simulator's seeds
STRANGER = "a stranger"
VISITORS = {"ada": 1, STRANGER: 9, "ben": 2}
WALKS = 4
NEW_WALK = 100  # the seed of a walk that nobody enrolled with
COLOURS = {"identity": "bold green", "unidentified": "bold yellow"}

console = Console(highlight=False, markup=False, soft_wrap=True)


def demonstrate(kind: Kind, method: str | None, picture: Path, keep: Path | None) -> None:
    method, stage = method or DEFAULT, STAGES[kind]
    if kind not in method_named(method).kinds:
        raise BadInput(method, f"this method is not for a {kind}")
    if picture.suffix.lower() != ".png" or not picture.parent.is_dir():
        raise BadInput(picture, "the picture must be a .png file in a folder that exists")
    if keep and keep.exists() and (keep.is_file() or any(keep.iterdir())):
        raise BadInput(keep, "this holds something already; name a new or empty folder")

    with nullcontext(str(keep)) if keep else TemporaryDirectory(prefix="gaitway-demo-") as name:
        folder = Path(name)
        console.print(f"Enrolling {', '.join(ENROLLED)}: {WALKS} simulated walks each through a {kind}", style="bold")
        site = write_site(folder / "site", stage, ENROLLED, WALKS)
        console.print(f"Training `{method}` (a first run also compiles its kernels)", style="bold")
        train([site], folder / "model.zip", method)
        with embedded_broker() as port:
            console.print(f"Starting `gaitway run`, with a broker on 127.0.0.1:{port}", style="bold")
            with running_unit(folder, f"{kind}-1", port) as unit:
                visits = {who: visit(unit, who, person) for who, person in VISITORS.items()}
        walker = stage.walker(ENROLLED["ada"], NEW_WALK)
        draw(picture, site, stage, replace(walker, path=stage.path(NEW_WALK, bend=1.2)) if kind == "room" else walker)

    console.print()
    for who, record in visits.items():
        console.print(
            f"{who:>12}  →  {record['outcome']} {'as ' + record['person'] if record['person'] else ''}".rstrip()
        )
    console.print(f"\nSaved what the unit sees as {picture}.")
    if keep:
        console.print(f"Kept the site, the model and unit.toml in {keep}.")


def visit(unit: Unit, who: str, person: int) -> dict[str, Any]:
    """Shows what a subscriber receives while someone walks past, and returns the record of it."""
    console.print(f"\nHere comes {who}. A subscriber receives:", style="bold")
    unit.cue(person, NEW_WALK)
    while True:
        topic, payload = unit.hear()
        event = topic.rpartition("/")[2]
        if event != "health":
            console.print(
                Text.assemble(
                    "  ", (topic, COLOURS.get(event, "dim")), " ", (payload, "" if event in COLOURS else "dim")
                )
            )
        if event == "visit":
            return dict(json.loads(payload))
