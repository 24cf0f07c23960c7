"""Frames and visits as the page shows them. A colour image never gets this far."""

import math
from base64 import b64encode
from typing import Any, NamedTuple

import cv2
import msgspec
import numpy as np

from gaitway.events import Outcome, Reason, VisitRecord
from gaitway.frames import Array, Frame
from gaitway.pipeline import Pipeline
from gaitway.pipeline.scheduling import DOOR_M, MAX_NAME_DISTANCE_M
from gaitway.reasons import REASONS, format_sentence
from gaitway.rig import Calibration, Rig
from gaitway.site.calibration import position
from gaitway.vision.body import Body, Sighting, Vision

PICTURE_WIDTH = 320
CORRIDOR_M = 7.0  # how much of it the plan shows
FARTHEST_SHADE_MM = 9000
PERSON_TINT = 60, 190, 255  # BGR
PATH_POINTS = 60
MOST_VOXELS = 12_000


class Figure(NamedTuple):
    """Someone in view. Until the visit is decided there is no outcome, and never a candidate's name."""

    body: Body
    trail: list[Sighting]
    person: str | None
    outcome: Outcome | None
    reason: Reason | None


class Glimpse(NamedTuple):
    """References only: taking one costs the processing loop next to nothing, and another thread can draw it."""

    depth: Array | None
    figures: list[Figure]
    vision: Vision


def describe_visit(visit: VisitRecord) -> dict[str, Any]:
    return {**msgspec.to_builtins(visit), "why": format_sentence(str(REASONS[visit.reason]))}


def glimpse(frame: Frame, pipeline: Pipeline) -> Glimpse:
    figures = [
        Figure(
            track.last.body, list(track.history), visit.person, visit.outcome if visit.decided else None, visit.reason
        )
        for track, visit in pipeline.visits.items()
        if track.last.time == pipeline.seen_at
    ]
    return Glimpse(frame.images[0] if pipeline.kind == "corridor" else None, figures, pipeline.vision)


def draw(seen: Glimpse, rig: Rig) -> dict[str, Any]:
    return {
        "kind": rig.kind,
        "pictures": [{"name": camera.name, "png": _picture(seen, n, camera)} for n, camera in enumerate(rig.cameras)],
        "people": [_person(figure, voxels=rig.kind == "room") for figure in seen.figures],
        **(_room_plan if rig.kind == "room" else _corridor_plan)(rig, seen.vision),
    }


def _picture(seen: Glimpse, n: int, camera: Calibration) -> str:
    thin = max(1, camera.width // PICTURE_WIDTH)
    image: Array = np.zeros((-(-camera.height // thin), -(-camera.width // thin)), np.uint8)
    for figure in seen.figures:
        top, left, pixels, step = figure.body.cutouts[n]
        if min(size := [round(side * step / thin) for side in pixels.shape[::-1]]) > 0:
            patch = cv2.resize((pixels > 0).view(np.uint8), size, interpolation=cv2.INTER_NEAREST)
            place = image[top // thin :, left // thin :][: size[1], : size[0]]
            place |= patch[: place.shape[0], : place.shape[1]]
    if seen.depth is not None:
        depth = seen.depth[::thin, ::thin]
        shade = np.where(depth > 0, 255 - cv2.convertScaleAbs(depth, alpha=215 / FARTHEST_SHADE_MM).clip(0, 215), 0)
        person, image = image > 0, cv2.applyColorMap(shade.astype(np.uint8), cv2.COLORMAP_BONE)
        image[person] = np.outer(0.45 + shade[person] / 464, PERSON_TINT)
    options = [cv2.IMWRITE_PNG_BILEVEL, 1] if image.ndim == 2 else []
    return b64encode(cv2.imencode(".png", image, options)[1].tobytes()).decode()


def _person(figure: Figure, voxels: bool) -> dict[str, Any]:
    body = figure.body
    trail = [sighting.body.position for sighting in figure.trail[:: len(figure.trail) // PATH_POINTS + 1]]
    person = {
        "path": np.round([*trail, body.position], 2).tolist(),
        "height": round(float(body.height), 2),
        "person": figure.person,
        "outcome": figure.outcome,
        "reason": figure.reason,
    }
    if voxels and len(body.points):
        size = float(body.spacing) * math.ceil((len(body.points) / MOST_VOXELS) ** (1 / 3))
        corner = body.points.min(axis=0)
        cells = ((body.points - corner) / size + 0.1).clip(0, 255).astype(np.uint8)
        if size > body.spacing:
            cells = np.unique(cells, axis=0)
        person["voxels"] = {"corner": corner.tolist(), "size": size, "cells": b64encode(cells.tobytes()).decode()}
    return person


def _room_plan(rig: Rig, vision: Any) -> dict[str, Any]:
    cameras = []
    for camera in rig.cameras:
        assert camera.rvec is not None
        x, y, _ = cv2.Rodrigues(camera.rvec)[0][2].tolist()
        cameras.append({"name": camera.name, "at": position(camera).round(2).tolist(), "heading": math.atan2(y, x)})
    return {"cameras": cameras, "zone": vision.zone.round(2).tolist(), "marks": []}


def _corridor_plan(rig: Rig, vision: Any) -> dict[str, Any]:
    camera = rig.cameras[0]
    side = CORRIDOR_M * min(camera.width / 2 / float(camera.matrix[0, 0]), 1)
    return {
        "cameras": [{"name": camera.name, "at": [0, 0, float(vision.floor.camera_height)], "heading": 0}],
        "zone": [[0, 0], [CORRIDOR_M, side], [CORRIDOR_M, -side]],
        "marks": [{"label": "names from", "metres": MAX_NAME_DISTANCE_M}, {"label": "decides by", "metres": DOOR_M}],
    }
