"""The CPU time of a frame, in this process. Peers take turns on each recording, so a busy moment hits them alike."""

import time
from collections import defaultdict
from importlib.util import find_spec
from itertools import cycle, islice

import numpy as np

from gaitway.frames import Frame
from gaitway.pipeline import Pipeline
from gaitway.site.recording import read_recording
from gaitway.vision.room.carving import carve, find_trunks, search_around
from gaitway.vision.room.silhouettes import copy_masks
from gaitway.vision.room.tiles import grown, tiles_of_masks
from tests.benchmarks.speed import peers

EMPTY_FRAMES = 100


class Costs:
    def __init__(self):
        self.totals = defaultdict(lambda: np.zeros(2))

    def each(self, name, work, items, counted=None):
        """Does the work on every item, and times it on those that are `counted`."""
        results = []
        for n, item in enumerate(items):
            began = time.process_time()
            results.append(work(item))
            if counted is None or counted[n]:
                self.totals[name] += time.process_time() - began, 1
        return results

    def means(self):
        return {name: seconds / count for name, (seconds, count) in self.totals.items()}


def frame_costs(site, model, recordings, stock=True):
    """Seconds for a frame with a walker, or for an empty one. The first recording only warms up."""
    rig, vision, background = site.rig, site.vision(), site.background()
    if stock and rig.kind == "room":
        centres, table = peers.projection_table(rig, vision.zone)
        peer = peers.StockRoom(background, centres, table)
    elif stock:
        peer = peers.StockCorridor(rig, background)
    costs = Costs()
    for n, recording in enumerate(recordings):
        frames, fresh = list(read_recording(recording, rig)), vision.afresh()
        bodies = [fresh.see(frame) for frame in frames]
        walker = [bool(found) for found in bodies]
        costs.each("reading", next, [peers.decoded(recording)] * len(frames))
        pipeline = Pipeline("door", rig.kind, vision.afresh(), model)
        costs.each("gaitway", pipeline.process, frames, walker)
        scenes = enumerate(islice(cycle(background), EMPTY_FRAMES))
        pipeline = Pipeline("door", rig.kind, vision.afresh(), model)
        costs.each("empty", pipeline.process, [Frame(k / rig.fps, frame.images) for k, frame in scenes])
        if stock:
            costs.each("stock", peer.process, [frame.images for frame in frames], walker)
        if stock and rig.kind == "room":
            seen = [found[0] for found in bodies if found]
            time_carving(costs, rig, vision.space, table, seen)
        if n == 0:
            costs = Costs()
    return costs.means()


def time_carving(costs, rig, space, table, bodies):
    """From whole masks to voxels, so gaitway's time includes finding the person."""

    def ours(masks):
        near = grown(tiles_of_masks(space, masks))
        cells, windows, _ = search_around(space, find_trunks(space, near), grown(near))
        return carve(space, cells, copy_masks(space, masks, windows))

    views = [np.array([whole(*pair) for pair in zip(body.cutouts, rig.cameras, strict=True)]) for body in bodies]
    costs.each("carving", ours, views)
    costs.each("dense", lambda masks: peers.carve_dense(table, masks.reshape(len(masks), -1)), views)
    if find_spec("open3d"):
        costs.each("open3d", lambda n: peers.carve_open3d(rig, views[n], bodies[n].position), [len(views) // 2])


def whole(cutout, camera):
    mask = np.zeros((camera.height, camera.width), np.uint8)
    pixels = cutout.pixels.repeat(cutout.step, 0).repeat(cutout.step, 1)
    part = mask[cutout.top :, cutout.left :][: len(pixels), : pixels.shape[1]]
    part[:] = pixels[: len(part), : part.shape[1]]
    return mask
