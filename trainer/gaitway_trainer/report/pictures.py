"""Each person's stride, drawn to one scale from the bodies that the unit sees."""

import base64
from collections.abc import Mapping, Sequence

import cv2
import numpy as np
from joblib import Parallel, delayed

from gaitway.frames import Array
from gaitway.pipeline.replay import collect_visits
from gaitway.rig import Kind
from gaitway.site import Walk
from gaitway.site.recording import holds_masks, read_recording
from gaitway.vision.body import Body, Sighting
from gaitway_trainer.training.cache import files_digest
from gaitway_trainer.training.extraction import WORTH_PROCESSES, scene_at, select_walker

POSES, STRIDE_S = 5, 1.0
PIXEL_M, POSE_WIDTH_M, HEIGHT_M = 0.0125, 1.0, 2.1
NEAR, FAR, PAPER = np.array([(110, 60, 20), (235, 200, 160), (255, 255, 255)])  # BGR


def portraits(walks: Mapping[str, Walk], masks: bool) -> dict[str, str]:
    """As `data:` addresses."""
    prefer = "processes" if len(walks) >= 4 * WORTH_PROCESSES else "threads"
    drawn = Parallel(n_jobs=-1, prefer=prefer)(delayed(portrait)(walk, masks) for walk in walks.values())
    return dict(zip(walks, drawn, strict=True))


def portrait(walk: Walk, masks: bool) -> str:
    masks = holds_masks(walk.folder, masks)
    rig, vision = scene_at(walk.site, files_digest(walk.site / "calibration", walk.site / "background"), masks)
    visit = select_walker(collect_visits(read_recording(walk.folder, rig, masks), vision, rig.kind))
    image = stride(visit.sightings, rig.kind)
    return "data:image/png;base64," + base64.b64encode(cv2.imencode(".png", image)[1].tobytes()).decode()


def stride(sightings: Sequence[Sighting], kind: Kind) -> Array:
    """A corridor sees the front, best when the walker is nearest. A room sees all round, and the side shows most."""
    clear = [each for each in sightings if each.body.whole and not each.body.hidden] or sightings
    end = clear[-1].time if kind == "corridor" else (clear[0].time + clear[-1].time + STRIDE_S) / 2
    times = np.linspace(end - STRIDE_S, end, POSES)
    bodies = [min(clear, key=lambda each: abs(each.time - time)).body for time in times]
    heading = complex(*bodies[-1].position) - complex(*bodies[0].position)
    rightwards = -1j if kind == "corridor" else heading / abs(heading) if heading else 1
    return np.hstack([pose(body, rightwards) for body in bodies])


def pose(body: Body, rightwards: complex) -> Array:
    ground = (body.points[:, 0] + 1j * body.points[:, 1] - complex(*body.position)) / rightwards
    rows, columns = round(HEIGHT_M / PIXEL_M), round(POSE_WIDTH_M / PIXEL_M)
    v = np.round(rows - 1 - body.points[:, 2] / PIXEL_M).astype(int)
    u = np.round(columns / 2 + ground.real / PIXEL_M).astype(int)
    inside = (v >= 0) & (v < rows) & (u >= 0) & (u < columns)
    nearness = np.zeros((rows, columns), np.uint8)
    np.maximum.at(nearness, (v[inside], u[inside]), np.clip(8 - ground.imag[inside] / 0.04, 1, 15).astype(np.uint8))
    size = int(np.ceil(1.2 * body.spacing / PIXEL_M)) + 1  # of a point, with enough overlap to close the surface
    shades = np.vstack([PAPER, np.linspace(FAR, NEAR, 15)]).astype(np.uint8)
    surface: Array = cv2.medianBlur(cv2.dilate(nearness, np.ones((size, size), np.uint8)), 3)
    return np.asarray(shades[surface])
