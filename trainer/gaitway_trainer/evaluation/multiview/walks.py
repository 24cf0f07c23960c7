"""A site's walks as descriptors, carved again at each voxel size and with each number of cameras."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed

from gaitway.errors import BadInput
from gaitway.field.walks import frames_of
from gaitway.frames import Array, Frame
from gaitway.methods.angles import LEVELS, VOLUME_HEIGHT_M, AngleObserver
from gaitway.pipeline.replay import collect_visits
from gaitway.rig import Rig
from gaitway.site import Walk
from gaitway.site.recording import holds_masks, read_recording
from gaitway.vision.body import Sighting
from gaitway.vision.room import RoomVision
from gaitway.vision.room.space import VOXEL_M
from gaitway_trainer.training.cache import scene_digest
from gaitway_trainer.training.extraction import ONE_SCENE_AT_A_TIME, progress, scene_at, select_walker

VOXELS_M = 0.015, 0.03, 0.06, 0.09, 0.12
CAMERA_COUNTS = 3, 4, 5, 6, 8, 12
CURVED_DEGREES = 30  # between the first and the last third of a path


class Carving(NamedTuple):
    voxel: float = VOXEL_M
    cameras: int | None = None  # the first so many; None for all

    @property
    def levels(self) -> int:
        """The most: a slice is at least one voxel thick."""
        return min(int(np.log2(VOLUME_HEIGHT_M / self.voxel + 0.5)), LEVELS)


@dataclass(frozen=True)
class Described:
    walk: Walk
    curved: bool
    descriptors: dict[Carving, Array]  # without the carvings that give no whole gait cycle


def carvings_for(rig: Rig) -> list[Carving]:
    fewer = [Carving(cameras=count) for count in CAMERA_COUNTS if count < len(rig.cameras)]
    return [*map(Carving, VOXELS_M), *fewer]


def describe_walks(walks: Sequence[Walk], masks: bool) -> list[Described]:
    scenes = {site: scene_digest(site) for site in {walk.site for walk in walks}}
    work = (delayed(describe)(walk, scenes[walk.site], masks) for walk in walks)
    results = Parallel(n_jobs=-1, prefer="threads", return_as="generator")(work)
    return list(progress(results, "Carving walks again", len(walks)))


def describe(walk: Walk, scene: str, masks: bool) -> Described:
    """Silhouettes are cut once, so that the carvings differ in nothing else."""
    masks = holds_masks(walk.folder, masks)
    with ONE_SCENE_AT_A_TIME:
        rig, vision = scene_at(walk.site, scene, masks)
        carvers = carvers_for(rig)
    sightings = select_walker(collect_visits(read_recording(walk.folder, rig, masks), vision, "room")).sightings
    found = {Carving(): descriptors_of(sightings, Carving())}
    for carving, carver in carvers.items():
        with suppress(BadInput):  # three cameras may disagree where four do not
            frames = (Frame(frame.time, frame.images[: carving.cameras]) for frame in frames_of(sightings, rig))
            found[carving] = descriptors_of(largest_bodies(frames, carver.afresh()), carving)
    return Described(walk, is_curved(sightings), {key: rows for key, rows in found.items() if rows is not None})


@lru_cache(maxsize=2)
def carvers_for(rig: Rig) -> dict[Carving, RoomVision]:
    carvers = {}
    for carving in set(carvings_for(rig)) - {Carving()}:
        with suppress(BadInput):  # so few cameras may share no floor
            carvers[carving] = RoomVision(replace(rig, cameras=rig.cameras[: carving.cameras]), [], carving.voxel)
    return carvers


def largest_bodies(frames: Iterable[Frame], vision: RoomVision) -> Iterable[Sighting]:
    """The walker is alone. Large voxels leave no head for tracking to go by."""
    for frame in frames:
        if bodies := vision.see(frame):
            yield Sighting(frame.time, replace(max(bodies, key=lambda body: len(body.points)), hidden=False))


def descriptors_of(sightings: Iterable[Sighting], carving: Carving) -> Array | None:
    observer = AngleObserver(carving.levels)
    for sighting in sightings:
        if not sighting.body.hidden:
            observer.add(sighting)
    return observer.features()


def is_curved(sightings: Sequence[Sighting]) -> bool:
    path = [complex(*sighting.body.position) for sighting in sightings]
    third = len(path) // 3
    turn = np.angle((path[-1] - path[-1 - third]) * (path[third] - path[0]).conjugate(), deg=True)
    return bool(abs(turn) > CURVED_DEGREES)
