"""Invented people, walking past invented cameras. The same seeds always give the same frames."""

from gaitway.simulator.actors import Actor, Thing, Walker
from gaitway.simulator.corridor import Corridor
from gaitway.simulator.people import Load, Outfit, Pace, Person
from gaitway.simulator.room import Room
from gaitway.simulator.sites import write_film, write_site
from gaitway.simulator.stage import Action, Stage

__all__ = [
    "Action",
    "Actor",
    "Corridor",
    "Load",
    "Outfit",
    "Pace",
    "Person",
    "Room",
    "Stage",
    "Thing",
    "Walker",
    "write_film",
    "write_site",
]
