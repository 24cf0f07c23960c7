"""Simulated sites on disk."""

import os
import zlib
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from gaitway.simulator.actors import Actor
from gaitway.simulator.people import Person
from gaitway.simulator.room import Room
from gaitway.simulator.stage import Stage
from gaitway.site.calibration import write_calibration
from gaitway.site.writing import write_recording


def write_film(folder: Path, stage: Stage, *actors: Actor, seconds: float | None = None) -> Path:
    seed = zlib.crc32(f"{folder.parent.name}/{folder.name}".encode())  # each recording has its own noise
    write_recording(folder, stage.rig, stage.film(*actors, seconds=seconds, seed=seed))
    return folder


def write_site(folder: Path, stage: Stage, people: Mapping[str, Person | int], walks: int = 4) -> Path:
    """Enrols each person's walks with the seeds 1 to `walks`. A room keeps them as masks, as a unit would."""
    for camera in stage.rig.cameras:
        write_calibration(folder / "calibration", camera)
    write_recording(folder / "background", stage.rig, stage.background())
    enrolling = replace(stage, masks=True) if isinstance(stage, Room) else stage

    def enrol(name: str) -> None:
        for seed in range(1, walks + 1):
            write_film(folder / "enrol" / name / f"{seed}-normal", enrolling, stage.walker(people[name], seed))

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(enrol, people))
    return folder
