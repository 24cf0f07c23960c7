"""Storing a walk: one person's cut-outs on empty frames, with the calibration and background that they need."""

import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path

import numpy as np

from gaitway.field import records
from gaitway.field.consent import Moment
from gaitway.field.names import folder_of
from gaitway.files import sync_folder
from gaitway.frames import Array, Frame
from gaitway.rig import Rig
from gaitway.site import Site, subfolders
from gaitway.site.calibration import write_rig
from gaitway.site.writing import write_recording
from gaitway.vision.body import Cutout, Sighting

FILE = "walk.json"
DRAFT = ".draft-"


class Stamp(records.Record, kw_only=True):
    recorded: Moment


def recorded_at(walk: Path) -> datetime | None:
    stamp = records.load(walk / FILE, Stamp)
    return stamp.recorded if stamp else None


def frames_of(sightings: Sequence[Sighting], rig: Rig) -> Iterator[Frame]:
    """A half-hidden body is left out, as a unit leaves it out: without what hid it, it would pass for whole."""
    dtype = np.uint16 if rig.kind == "corridor" else np.uint8
    for time, body in sightings:
        images = tuple(np.zeros((camera.height, camera.width), dtype) for camera in rig.cameras)
        if not body.hidden:
            for image, cutout in zip(images, body.cutouts, strict=True):
                paste(cutout, image)
        yield Frame(time, images)


def paste(cutout: Cutout, image: Array) -> None:
    """Each pixel fills the block that it stood for, so that thinning the image out again gives the same pixels."""
    pixels = cutout.pixels.repeat(cutout.step, 0).repeat(cutout.step, 1)
    box = image[cutout.top :, cutout.left :][: pixels.shape[0], : pixels.shape[1]]
    box[:] = pixels[: box.shape[0], : box.shape[1]]


class WalkStore:
    """Writes walks seen at `site` into `folder`, which is laid out as a site."""

    def __init__(self, site: Site, folder: Path) -> None:
        self.site, self.folder = site, folder
        self._latest: Path | None = None

    def add(self, person: str, label: str, sightings: Sequence[Sighting], recorded: datetime) -> Path:
        """The walk appears whole or not at all."""
        home = folder_of(self.folder, person)
        draft = home / f"{DRAFT}{secrets.token_hex(4)}"
        records.make_private(draft)
        try:
            write_recording(draft, self.site.rig, frames_of(sightings, self.site.rig))
            self._add_scene(draft)
            records.save(draft / FILE, Stamp(recorded=recorded))
            seal_up(draft)
            # The time keeps apart the walks that rsync gathers from several units.
            number, taken = int(f"{recorded:%Y%m%d%H%M%S}"), {walk.name for walk in subfolders(home)}
            while f"{number}-{label}" in taken:
                number += 1
            self._latest = draft.rename(home / f"{number}-{label}")
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        sync_folder(home)
        return self._latest

    def _add_scene(self, draft: Path) -> None:
        write_rig(draft / "calibration", self.site.rig)
        if self.site.rig.kind == "room":  # masks need no background, and a room's is a colour picture
            return
        if self._latest:  # walks share it by hard links, but not with the site, whose files may be written over
            try:
                shutil.copytree(self._latest / "background", draft / "background", copy_function=os.link)
                return
            except OSError:  # that walk has been removed, or the disk has no hard links
                shutil.rmtree(draft / "background", ignore_errors=True)
        write_recording(draft / "background", self.site.rig, self.site.background())


def seal_up(folder: Path) -> None:
    """Private, and on the disk."""
    for path in (*folder.rglob("*"), folder):
        path.chmod(0o700 if path.is_dir() else 0o600)
        sync_folder(path)
    records.hand_over(folder)


def remove_drafts(site: Path) -> None:
    """What a power cut left half written."""
    for draft in (site / "enrol").glob(f"*/{DRAFT}*"):
        records.remove(draft)
