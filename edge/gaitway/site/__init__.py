"""A site on disk: its calibration, its background and its enrolled walks."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from gaitway.errors import BadInput
from gaitway.frames import Frame
from gaitway.site.calibration import read_rig
from gaitway.site.footage import IMAGES
from gaitway.site.naming import CAMERA, entries, subfolders
from gaitway.site.recording import holds_masks, read_background
from gaitway.vision import vision_for
from gaitway.vision.body import Vision

__all__ = ["Site", "Walk", "subfolders"]


@dataclass(frozen=True)
class Walk:
    person: str
    folder: Path
    site: Path  # whose calibration and background it was recorded with: the walk's own folder, if it kept them

    @property
    def label(self) -> str:
        """`bags` for a folder named `5-bags`."""
        named = re.fullmatch(r"\d+-(.+)", self.folder.name)
        return named[1] if named else ""


class Site:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.rig = read_rig(folder / "calibration")

    def background(self) -> list[Frame]:
        """A sample of the empty scene, of bounded size."""
        folder = self.folder / "background"
        if not folder.is_dir():
            unless = ", unless its recordings are silhouettes (--masks)" if self.rig.kind == "room" else ""
            raise BadInput(folder, f"this folder is missing; a site needs a recording of the empty scene{unless}")
        return read_background(folder, self.rig)

    def vision(self, masks: bool = False) -> Vision:
        """Slow to make: take `afresh()` copies of it for further recordings."""
        if masks and self.rig.kind == "corridor":
            raise BadInput(self.folder, "this is a corridor, which needs depth; --masks is for rooms")
        background = [] if masks or holds_masks(self.folder / "background") else self.background()
        try:
            return vision_for(self.rig, background)
        except BadInput as error:  # vision opens nothing, so it names only a part of the site
            raise BadInput(self.folder / str(error.source), error.cause) from error

    def walks(self) -> list[Walk]:
        """In an order that does not depend on how the file system spells accents."""
        walks = []
        for who in subfolders(self.folder / "enrol"):
            if any(is_footage(path) for path in entries(who)):
                raise BadInput(who, f"each walk needs a folder of its own, such as {who.name}/1/")
            person = unicodedata.normalize("NFC", who.name).strip()
            walks += [
                Walk(person, walk, walk if (walk / "calibration").is_dir() else self.folder) for walk in subfolders(who)
            ]
        return sorted(walks, key=lambda walk: walk.person)


def is_footage(path: Path) -> bool:
    return bool(CAMERA.fullmatch(path.stem) or (path.suffix.lower() in IMAGES and path.stem.isdecimal()))
