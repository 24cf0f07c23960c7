"""Simulated strangers, for sites with too few people to stand in as each other's."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from gaitway.rig import Calibration, Kind
from gaitway.simulator import Corridor, Room, Stage
from gaitway.site import Site
from gaitway.vision import vision_for
from gaitway.vision.body import Vision
from gaitway.vision.corridor import CorridorVision
from gaitway_trainer.fitting.base import Example
from gaitway_trainer.training import cache
from gaitway_trainer.training.cache import Features
from gaitway_trainer.training.extraction import code_behind, features_in, progress

DECOYS = 40
FIRST_SEED = 1_000_000  # the simulator's people below this are for demos and tests
FOLDER = ".decoys"
WIDEST_IMAGE, FASTEST_FPS = 400, 15.0  # finer films would only take longer


def decoys_for(kind: Kind, method: str, site: Path | None = None, cached: bool = True) -> list[Example]:
    """One walk each, as the site's own cameras would see it. Without a site, the simulator's cameras do."""
    scene = cache.scene_digest(site) if site else ""
    key = cache.digest(scene, code_behind(method), cache.code_digest(__name__))
    folder = site / FOLDER if site and cached else None
    found = [cache.load(folder, f"{method}-{n}", key) if folder else None for n in range(DECOYS)]
    if not all(found):
        stage, vision = stage_like(kind, site, scene)
        films = Parallel(n_jobs=-1, backend="threading", return_as="generator")(
            delayed(film)(stage, vision, FIRST_SEED + n, method) for n in range(DECOYS)
        )
        found = list(progress(films, "Simulating strangers", DECOYS))
        if folder:
            keep(folder, method, key, found)
    # No folder, and so no person, can have these names.
    return [Example(f"/{n}", "", each.looks) for n, each in enumerate(found) if each and each.looks]


def keep(folder: Path, method: str, key: str, found: Sequence[Features | None]) -> None:
    with suppress(OSError):  # a read-only site still trains
        folder.mkdir(mode=0o700, exist_ok=True)
    for n, each in enumerate(found):
        cache.store(folder, f"{method}-{n}", key, each or Features())


def film(stage: Stage, vision: Vision, seed: int, method: str) -> Features:
    frames = stage.film(stage.walker(seed), seed=seed)
    return features_in(frames, vision, stage.rig.kind, [method])[method]


@lru_cache(maxsize=1)
def stage_like(kind: Kind, folder: Path | None, digest: str) -> tuple[Stage, Vision]:
    """`digest` makes it read a site again that has changed."""
    site = Site(folder) if folder else None
    rig = replace(site.rig, cameras=tuple(map(coarser, site.rig.cameras))) if site else None
    if kind == "room":
        room = Room(given=rig, masks=True)
        return room, vision_for(room.rig, [])
    corridor = Corridor(given=rig)
    if site and isinstance(vision := site.vision(), CorridorVision):
        pitch = math.degrees(math.asin(-vision.floor.rotation[2, 2]))
        corridor = replace(corridor, mount_m=vision.floor.camera_height, pitch_deg=pitch)
    return corridor, vision_for(corridor.rig, corridor.background())


def coarser(camera: Calibration) -> Calibration:
    scale = min(WIDEST_IMAGE / camera.width, 1)
    shrink = np.array([[scale, 0, (scale - 1) / 2], [0, scale, (scale - 1) / 2], [0, 0, 1]])
    width, height = round(camera.width * scale), round(camera.height * scale)
    return replace(camera, width=width, height=height, matrix=shrink @ camera.matrix, fps=min(camera.fps, FASTEST_FPS))
