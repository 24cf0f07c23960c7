"""The guided way from connected cameras to a site and a configuration. A view that is refused changes neither."""

import tempfile
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from gaitway.cameras.base import Camera, Sync, Synchronizing
from gaitway.cameras.timing import WALK_OVER_S
from gaitway.commissioning.blind_spots import describe_blind_spots
from gaitway.commissioning.board import calibrate
from gaitway.commissioning.draft import Draft
from gaitway.commissioning.installer import NO_PICTURES, Installer
from gaitway.commissioning.scene import install, keep_old_scene, still_scene
from gaitway.commissioning.survey import Survey, first_walk, survey_corridor, survey_room
from gaitway.daemon.config import Config
from gaitway.daemon.rehearsal import Rehearsal
from gaitway.errors import BadInput, GaitwayError
from gaitway.field.records import make_private
from gaitway.frames import Frame
from gaitway.rig import Rig
from gaitway.site.calibration import read_rig, write_rig
from gaitway.site.writing import write_recording
from gaitway.vision import vision_for
from gaitway.vision.body import Vision
from gaitway.vision.corridor import CorridorVision
from gaitway.vision.room import RoomVision

SAME_RATE = 0.05
LEAST_FPS = 5  # any fewer cannot show a step
NO_WALK = "nobody was seen walking; check that the view takes in the floor and a whole person, 2 to 4 m away"
WALKS = {
    "corridor": "Go to the far end, beyond the camera's range, and walk to the door at your usual pace.",
    "room": "Walk right across the room the way that people will, and out of view.",
}


def commission(draft: Draft, board: Path | None, installer: Installer) -> None:
    config, site = draft.config, draft.config.site
    if board:
        if not board.is_file():
            raise BadInput(board, "there is no such file; `gaitway-trainer calibrate --print` makes a board")
        with closing(config.camera(None)()) as camera:
            if len(next(installer.watch(camera, NO_PICTURES)).images) == 1:
                raise BadInput(board, "a corridor needs no board")
            calibrate(camera, site, board, installer)
    known = read_rig(site / "calibration") if (site / "calibration").exists() else None
    installer.tell("Opening the cameras…")
    with closing(open_cameras(config, known)) as camera:
        rig = rig_of(camera, known, site, installer)
        installer.tell("Getting ready, which takes a minute the first time…")
        Rehearsal(rig.kind)  # or compiling would make the unit miss the walk
        installer.instruct("The empty scene is recorded next. Leave doors and lights as they usually are.", leave=True)
        background, fps = still_scene(installer.watch(camera, "something in view never stopped moving"))
        if fps < LEAST_FPS:
            raise GaitwayError(f"only {fps:g} frames a second arrive; raise the rate, or lower the resolution")
        if abs(fps / rig.fps - 1) > SAME_RATE:
            rig = replace(rig, cameras=tuple(replace(each, fps=fps) for each in rig.cameras))
        vision = vision_for(rig, background)
        installer.tell(f"The empty scene is recorded, at {fps:g} frames a second. {describe(vision)}")
        time_cameras(camera, installer)
        while not walk_once(camera, rig, vision, background[0], installer).enough:
            if not installer.agrees("Walk again, with the cameras where they are?"):
                raise GaitwayError("the view is too short to name anyone in; change it as above, and commission again")
        if sync_of(camera):  # that walk tells of the delays too, once it is over
            until = time.monotonic() + 2 * WALK_OVER_S
            next(frame for frame in installer.watch(camera, NO_PICTURES) if frame.time > until)
        sync = sync_of(camera)
    save_scene(site, rig, background, new_rig=rig is not known)
    draft.save([each.delay_ms for each in sync.cameras] if sync else None)
    installer.tell(
        f"\n{draft.file} and {site} are written, with `shadow = true`: the unit will publish no names yet.\n"
        f"Next: gaitway enrol {draft.file} PERSON"
    )


def open_cameras(config: Config, known: Rig | None) -> Camera:
    """A depth camera may be a new one, so it is not held to the old calibration unless its driver needs that."""
    try:
        opener = config.camera(known if known and known.kind == "room" else None)
    except BadInput:
        opener = config.camera(known)
    return opener()


def rig_of(camera: Camera, known: Rig | None, site: Path, installer: Installer) -> Rig:
    images, own = next(installer.watch(camera, NO_PICTURES)).images, camera.intrinsics()
    if known and (known.kind == "corridor") != (len(images) == 1):
        raise BadInput(site, f"this site is a {known.kind}, and the driver is for the other kind of unit")
    if len(images) > 1:
        if known or (own and all(each.rvec is not None for each in own)):
            return known or Rig("room", own or ())
        raise BadInput(site, "a room's cameras must be calibrated first; print a board, and give --board BOARD.toml")
    if own:
        return Rig("corridor", own)
    if known is None or (known.cameras[0].height, known.cameras[0].width) != images[0].shape:
        size = f"{images[0].shape[1]}×{images[0].shape[0]}"
        raise BadInput(
            site / "calibration/depth.yaml",
            f"the camera does not tell its lens, so write this file for {size}, or reset the camera's own extrinsics",
        )
    return known


def describe(vision: Vision) -> str:
    if isinstance(vision, CorridorVision):
        roll, pitch = np.degrees(np.arcsin(-vision.floor.rotation[2, ::2]))
        tilt = f"{abs(pitch):.0f}° {'down' if pitch > 0 else 'up'}, {abs(roll):.0f}° off level"
        return f"The camera is {vision.floor.camera_height:.2f} m above the floor and looks {tilt}."
    assert isinstance(vision, RoomVision)
    length, breadth = np.ptp(vision.zone, axis=0)
    return f"The cameras share {length:.1f} by {breadth:.1f} m of floor."


def sync_of(camera: Camera) -> Sync | None:
    return camera.sync() if isinstance(camera, Synchronizing) else None


def time_cameras(camera: Camera, installer: Installer) -> None:
    """Bodies cannot be carved until the cameras' delays are known."""
    if sync_of(camera) is None:
        return
    installer.instruct("To time the cameras, walk right across the room and out of view, alone.", leave=True)
    missed = "no walk was seen on which the cameras agree; if one has been moved, commission again with --board"
    for _ in installer.watch(camera, missed):
        sync = sync_of(camera)
        assert sync
        if sync.swapped:
            raise GaitwayError(f"{sync.doubt}; put them back, or list them in the other order")
        if sync.walks:
            delays = ", ".join(f"{each.camera} {each.delay_ms:.0f} ms" for each in sync.cameras)
            installer.tell(f"Delays: {delays}.")
            return


def walk_once(camera: Camera, rig: Rig, vision: Vision, empty: Frame, installer: Installer) -> Survey:
    installer.instruct(WALKS[rig.kind], leave=rig.kind == "room")
    walk = first_walk(installer.watch(camera, NO_WALK), vision.afresh(), rig.kind)
    if isinstance(vision, CorridorVision):
        survey = survey_corridor(walk, rig.cameras[0], vision.floor, empty)
    else:
        assert isinstance(vision, RoomVision)
        survey = survey_room(walk, rig.cameras, vision.zone)
    installer.tell(str(survey))
    if survey.advice:
        heading = "That is enough, and this would be better:" if survey.enough else "That is too short."
        installer.tell("\n  - ".join([heading, *survey.advice]))
    if survey.enough and isinstance(vision, CorridorVision):
        installer.tell("\n".join(describe_blind_spots(vision)))
    return survey


def save_scene(site: Path, rig: Rig, background: list[Frame], new_rig: bool) -> None:
    make_private(site)
    keep_old_scene(site)
    with tempfile.TemporaryDirectory(dir=site, prefix=".commissioning-") as scratch:
        write_recording(Path(scratch, "background"), rig, background)
        if new_rig:
            write_rig(Path(scratch, "calibration"), rig)
            install(Path(scratch, "calibration"), site)
        install(Path(scratch, "background"), site)
