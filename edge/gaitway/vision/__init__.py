"""Frames in, bodies out."""

from collections.abc import Sequence

from gaitway.frames import Frame
from gaitway.rig import Rig
from gaitway.vision.body import Vision


def vision_for(rig: Rig, background: Sequence[Frame]) -> Vision:
    """A room that is shown only masks needs no background."""
    if rig.kind == "corridor":
        from gaitway.vision.corridor import CorridorVision

        return CorridorVision(rig.cameras[0], background)
    from gaitway.vision.room import RoomVision

    return RoomVision(rig, background)
