"""From recorded walks to features, through the same code that a unit runs."""

import math
from collections.abc import Iterable, Sequence
from functools import cache as remembered
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from threading import Lock

import numpy as np
from joblib import Parallel, delayed
from rich.console import Console
from rich.progress import track

from gaitway.errors import BadInput
from gaitway.events import Reason
from gaitway.frames import Array, Frame
from gaitway.methods import METHODS, method_named
from gaitway.pipeline.replay import collect_visits_by_method, extract_probe_features, get_probe_features
from gaitway.pipeline.visit import Visit
from gaitway.reasons import REASONS
from gaitway.rig import Kind, Rig
from gaitway.site import Site, Walk
from gaitway.site.recording import holds_masks, read_recording
from gaitway.vision.body import Sighting, Vision
from gaitway_trainer.fitting import fitter_named
from gaitway_trainer.training import cache
from gaitway_trainer.training.cache import Features

ONE_SCENE_AT_A_TIME = Lock()  # or each thread would make its own
COMPANY_S = 0.8  # anything briefer is a reflection, or a passer-by far off
MAX_SEATED_HEIGHT_M, MAX_SEATED_SHIFT_M = 1.45, 0.4
WORTH_PROCESSES = 32  # walks: fewer are done by threads before a process has started


def extract(
    walks: Sequence[Walk], methods: Sequence[str], masks: bool = False, cached: bool = True
) -> list[dict[str, Features]]:
    """Each walk's features under each method. It runs on whichever joblib backend is configured."""
    scene = remembered(cache.scene_digest)
    keys, found = [], []
    for walk in walks:
        inputs = cache.files_digest(walk.folder), scene(walk.site), masks
        keys.append({method: cache.digest(inputs, code_behind(method)) for method in methods})
        entries = {method: cached and cache.load(walk.folder, method, keys[-1][method]) for method in methods}
        found.append({method: entry for method, entry in entries.items() if entry})
    missing = {n: lacks for n, has in enumerate(found) if (lacks := [name for name in methods if name not in has])}
    if not missing:
        return found
    prefer = "processes" if len(missing) >= WORTH_PROCESSES else "threads"
    results = Parallel(n_jobs=-1, prefer=prefer, return_as="generator")(
        delayed(read_walk)(walks[n], scene(walks[n].site), lacks, masks) for n, lacks in missing.items()
    )
    for result, n in zip(progress(results, "Reading walks", len(missing)), missing, strict=True):
        if isinstance(result, str):  # never kept: the fault may pass with no file changing
            found[n] |= dict.fromkeys(missing[n], Features(problem=result))
            continue
        found[n] |= result
        for method in result if cached else ():
            cache.store(walks[n].folder, method, keys[n][method], result[method])
    return found


def progress[Step](steps: Iterable[Step], doing: str, total: int) -> Iterable[Step]:
    console = Console(stderr=True)
    return track(steps, doing, total, console=console, transient=True, disable=not console.is_terminal)


def code_behind(method: str) -> str:
    return cache.code_digest(__name__, METHODS[method].partition(":")[0], fitter_named(method).fit.__module__)


@lru_cache(maxsize=4)
def scene_at(folder: Path, digest: str, masks: bool) -> tuple[Rig, Vision]:
    """`digest` makes a worker that outlives a change to the site read it again."""
    site = Site(folder)
    return site.rig, site.vision(masks and site.rig.kind == "room")


def read_walk(walk: Walk, scene: str, methods: Sequence[str], masks: bool) -> dict[str, Features] | str:
    """Or why it cannot be read. A fault in a site, which all its walks share, is raised."""
    try:
        masks = holds_masks(walk.folder, masks)
        with ONE_SCENE_AT_A_TIME:
            rig, vision = scene_at(walk.site, scene, masks)
        return features_in(read_recording(walk.folder, rig, masks), vision, rig.kind, methods, enrols=True)
    except BadInput as error:
        if not Path(str(error.source)).is_relative_to(walk.folder):
            raise
        return error.cause if error.source == walk.folder else f"{Path(str(error.source)).name}: {error.cause}"


def features_in(
    frames: Iterable[Frame], vision: Vision, kind: Kind, methods: Sequence[str], enrols: bool = False
) -> dict[str, Features]:
    visits_by_method = collect_visits_by_method(frames, vision, kind, [method_named(method) for method in methods])
    return {
        method: build_walker_features(visits, method, enrols)
        for method, visits in zip(methods, visits_by_method, strict=True)
    }


def build_walker_features(visits: Sequence[Visit], method: str, enrols: bool) -> Features:
    if not visits:
        return Features(problem="nobody is in view")
    walker = select_walker(visits)
    others = [visit for visit in visits if visit.track is not walker.track and not is_seated(visit)]
    overlaps_s = [min(other.ended, walker.ended) - max(other.began, walker.began) for other in others]
    is_merged = np.mean([sighting.body.people > 1 for sighting in walker.sightings]) > 0.2
    if is_merged or max(overlaps_s, default=0) >= COMPANY_S:
        return Features(problem="someone else is in view")
    return build_features(get_probe_features(walker), walker.sightings, walker.scheduler.kind, method, enrols)


def select_walker(visits: Sequence[Visit]) -> Visit:
    """The enrolled person's, among one recording's `visits`, which are longest first."""
    longest = next((visit for visit in visits if not is_seated(visit)), visits[0])
    own_visits = (visit for visit in visits if visit.track is longest.track)
    return next((visit for visit in own_visits if visit.scored_approach.probe_features), longest)


def is_seated(visit: Visit) -> bool:
    """Someone who stays at a desk throughout cannot be mistaken for the walker."""
    return (
        math.dist(visit.track.origin, visit.track.position) < MAX_SEATED_SHIFT_M
        and visit.height() < MAX_SEATED_HEIGHT_M
    )


def features_of(sightings: Sequence[Sighting], kind: Kind, method: str, enrols: bool = False) -> Features:
    return build_features(
        extract_probe_features(sightings, kind, method_named(method)), sightings, kind, method, enrols
    )


def build_features(
    looks: list[Array] | Reason, sightings: Sequence[Sighting], kind: Kind, method: str, enrols: bool
) -> Features:
    """A walk that `enrols` someone comes with the changes that the method invents for it."""
    if isinstance(looks, str):
        return Features(problem=str(REASONS[looks]))
    # A look that is the same as the next adds nothing but work.
    looks = [look for look, then in pairwise(looks) if not np.array_equal(look, then)] + looks[-1:]
    if not (looks := [look for look in looks if np.isfinite(look).all()]):
        return Features(problem=str(REASONS["odd_shape"]))
    vary = fitter_named(method).vary if enrols else None
    return Features(looks, changes=vary(sightings, kind) if vary else None)
