"""Writing a recording in the form that `recording` reads."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import msgspec

from gaitway.errors import BadInput
from gaitway.frames import Frame
from gaitway.rig import Rig
from gaitway.site.recording import FORMAT, NOTE, TIMESTAMPS, Note


def write_recording(folder: Path, rig: Rig, frames: Iterable[Frame]) -> None:
    """Lossless images, their times, and a note that says whether they are masks."""
    folders = [folder] if rig.kind == "corridor" else [folder / camera.name for camera in rig.cameras]
    for each in (folder, *folders):
        each.mkdir(mode=0o700, parents=True, exist_ok=True)
    times, masks = [], False
    for n, frame in enumerate(frames):
        times.append(frame.time)
        masks = rig.kind == "room" and frame.images[0].ndim == 2
        for each, image in zip(folders, frame.images, strict=True):
            if not cv2.imwrite(str(path := each / f"{n:06}.png"), image):
                raise BadInput(path, "this image could not be written; is the disk full?")
    rows = [f"{n},{time - times[0]:.6f}\n" for n, time in enumerate(times)]
    (folder / TIMESTAMPS).write_text("frame,time_s\n" + "".join(rows))
    (folder / NOTE).write_bytes(msgspec.json.encode(Note(FORMAT, masks)))
