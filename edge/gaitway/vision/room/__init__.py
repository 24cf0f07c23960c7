"""A room's frames in, bodies out: silhouettes, carved into voxels."""

import math
from collections.abc import Sequence
from copy import copy
from itertools import product
from typing import Self

import cv2
import numpy as np

from gaitway.errors import BadInput
from gaitway.frames import Array, Frame
from gaitway.rig import Rig
from gaitway.vision.body import Body
from gaitway.vision.room.audit import Audit
from gaitway.vision.room.background import Background
from gaitway.vision.room.bodies import describe, has_head
from gaitway.vision.room.carving import carve, find_trunks, search_around
from gaitway.vision.room.crowd import share_out
from gaitway.vision.room.silhouettes import Floor, copy_masks, subtract
from gaitway.vision.room.space import QUORUM, VOXEL_M, Space
from gaitway.vision.room.tiles import grown, tiles_around, tiles_of_masks

GLANCE_ROWS, LEAST_GLIMPSE = 3, 3  # an empty room is sampled in every third row of tiles, until so many change
ADAPT_EVERY_S = 2.0  # each camera in turn
SPARED_S = 7.0  # where a person was last seen, in case a change of light hides them


class RoomVision:
    def __init__(self, rig: Rig, background: Sequence[Frame], voxel: float = VOXEL_M) -> None:
        self.space = Space(rig, voxel)
        self.zone = self.space.zone  # [N, 2] corners on the floor, in metres
        scenes = [self._checked(frame) for frame in background if frame.images[0].ndim == 3]
        views = self.space.views if scenes else []
        self._backgrounds = [Background(view, [images[n] for images in scenes]) for n, view in enumerate(views)]
        self._floor = Floor(self.space) if scenes else None
        self._learnt = self._backgrounds
        self._forget()

    def afresh(self) -> Self:
        fresh = copy(self)
        fresh._forget()
        return fresh

    def _forget(self) -> None:
        self._backgrounds = [background.afresh() for background in self._learnt]
        self._bodies: list[Body] = []
        self._spared: list[tuple[float, Body]] = []
        self._adapted, self._turn = math.inf, 0
        self._audit = Audit(self.space)

    def warm_up(self) -> None:
        """Compile or load every kernel now, rather than under the first walkers' feet."""
        vision, shown = self.afresh(), pillars(self.space)
        vision.see(Frame(0.0, shown))
        if self._backgrounds:
            scenes = (
                cv2.resize(each.colour, mask.shape[::-1]) for each, mask in zip(self._backgrounds, shown, strict=True)
            )
            shown = tuple(
                np.bitwise_xor(scene, mask[..., None] & 128) for scene, mask in zip(scenes, shown, strict=True)
            )
        for time in (0.0, ADAPT_EVERY_S):
            vision.see(Frame(time, shown))
        vision._audit.check(2 * ADAPT_EVERY_S, np.zeros((len(shown), *self.space.tile_shape), np.uint8), [])

    def see(self, frame: Frame) -> list[Body]:
        images = self._checked(frame)
        changed = self._changes(images)
        self._bodies = [] if changed is None else self._find(images, changed)
        if changed is not None:
            self._audit.check(frame.time, changed, self._bodies)
        if images[0].ndim == 3:
            self._adapt(frame.time, images)
        return self._bodies

    def _find(self, images: list[Array], changed: Array) -> list[Body]:
        space = self.space
        trunks = find_trunks(space, near := grown(changed))
        if not trunks.any():
            return []
        cells, windows, bands = search_around(space, trunks, grown(near))
        if self._floor and images[0].ndim == 3:
            sheet = subtract(self._floor, self._backgrounds, images, windows, bands)
        else:
            sheet = copy_masks(space, images, windows)
        hull = carve(space, cells, sheet)
        if hull is None:
            return []
        return describe(space, share_out(space, hull, sheet), sheet)

    def _changes(self, images: list[Array]) -> Array | None:
        """[cameras, rows, columns]: the tiles whose middle pixel has changed, or None if too few cameras see any."""
        if images[0].ndim == 2:
            changed = tiles_of_masks(self.space, images)
            return changed if changed.any() else None
        if not self._backgrounds:
            raise BadInput("background", "colour recordings need a colour recording of the empty room")
        changed = np.zeros((len(images), *self.space.tile_shape), np.uint8)
        cameras, spare = list(zip(self._backgrounds, images, changed, strict=True)), len(images) - QUORUM
        for background, image, tiles in [] if self._bodies else cameras:
            spare -= background.look(image, tiles, GLANCE_ROWS) < LEAST_GLIMPSE
            if spare < 0:
                return None
        for background, image, tiles in cameras:
            background.look(image, tiles)
        return changed

    def _adapt(self, time: float, images: list[Array]) -> None:
        self._adapted = min(self._adapted, time)
        if time - self._adapted < ADAPT_EVERY_S / len(images):
            return
        self._adapted, self._turn = time, (self._turn + 1) % len(images)
        self._spared = [(seen, body) for seen, body in self._spared if time - seen < SPARED_S]
        self._spared += [(time, body) for body in self._bodies if has_head(body)]
        view = self.space.views[self._turn]
        people = [tiles_around(view, body.position, body.height) for _, body in self._spared]
        self._backgrounds[self._turn].adapt(time, images[self._turn], people)

    def _checked(self, frame: Frame) -> list[Array]:
        """The kernels trust these sizes."""
        views = self.space.views
        if len(frame.images) != len(views):
            raise BadInput("calibration", f"it is for {len(views)} cameras, and there are {len(frame.images)} images")
        channels = (3,) if frame.images[0].ndim == 3 else ()
        for view, image in zip(views, frame.images, strict=True):
            if image.shape[:2] != (view.camera.height, view.camera.width):
                sizes = (
                    f"{view.camera.width}×{view.camera.height}, and the images are {image.shape[1]}×{image.shape[0]}"
                )
                raise view.misfit(f"it is for {sizes}")
            if image.shape[2:] != channels or image.dtype != np.uint8:
                raise BadInput(view.name, "the cameras must all give 8-bit colour images, or all give 8-bit masks")
        return [image if image.flags.carray else image.copy() for image in frame.images]


def pillars(space: Space) -> tuple[Array, ...]:
    """Masks of two things of a person's size, side by side in the middle of the zone."""
    masks = tuple(np.zeros((view.camera.height, view.camera.width), np.uint8) for view in space.views)
    for view, mask in zip(space.views, masks, strict=True):
        for side in (-0.5, 0.2):
            corners = np.array(list(product((side, side + 0.3), (-0.15, 0.15), (0.0, 1.7))))
            pixels, _, inside = view.project(corners + np.append(space.zone.mean(axis=0), 0))
            if inside.any():
                cv2.fillConvexPoly(mask, cv2.convexHull((pixels * view.step).astype(np.int32)), 255)
    return masks
