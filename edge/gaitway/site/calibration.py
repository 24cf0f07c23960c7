"""Calibration files: OpenCV FileStorage, as YAML or XML."""

import math
import re
from pathlib import Path

import cv2
import numpy as np

from gaitway.errors import BadInput
from gaitway.files import write_atomically
from gaitway.frames import Array
from gaitway.rig import Calibration, Rig
from gaitway.site.footage import check_size
from gaitway.site.naming import by_camera, entries
from gaitway.site.storage import Storage
from gaitway.site.timestamps import RATES
from gaitway.site.zone import ZONE, read_zone, write_zone

FORMAT = 1
SUFFIXES = {".yaml", ".yml", ".xml"}
CAMERAS = 3, 16
FARTHEST_CAMERA_M = 100.0
SAME_PLACE_M = 0.01
IMPORT = "convert it with `gaitway-trainer calibrate SITE --import`"
PINHOLE_MODELS = "", "none", "plumb_bob", "rational_polynomial", "radtan", "brown_conrady"


def read_calibration(path: Path, name: str | None = None) -> Calibration:
    store = Storage(path)
    if "gaitway_format" in store and store.number("gaitway_format") > FORMAT:
        raise BadInput(path, "a newer gaitway wrote this calibration; upgrade to read it")
    if "image_width" not in store and "camera_matrix" in store:
        raise BadInput(path, f"`image_width` is missing; if another program wrote this file, {IMPORT}")
    check_lens_model(store)
    size = round(store.number("image_width")), round(store.number("image_height"))
    lens = store.numbers("camera_matrix", 9).reshape(3, 3), store.numbers("distortion_coefficients", 5, 4, 8, 12, 14)
    pose = (store.numbers("rvec", 3), store.numbers("tvec", 3)) if "rvec" in store or "tvec" in store else (None, None)
    camera = Calibration(name or path.stem.lower(), *size, store.number("fps"), *lens, *pose)
    check_lens(path, camera)
    return camera


def check_lens(path: Path, camera: Calibration) -> None:
    check_size(path, camera.width, camera.height)
    if min(camera.width, camera.height) < 1:
        raise BadInput(path, "`image_width` and `image_height` must be positive")
    if not RATES[0] <= camera.fps <= RATES[1]:
        raise BadInput(path, f"`fps` is {camera.fps:g}; it must be from {RATES[0]:g} to {RATES[1]:g}")
    (fx, _, cx), (below, fy, cy), last = camera.matrix
    if below or not np.allclose(last, (0, 0, 1)) or not all(0.05 < f / camera.width < 50 for f in (fx, fy)):
        raise BadInput(path, "`camera_matrix` must be [fx 0 cx; 0 fy cy; 0 0 1], in pixels")
    if max(abs(cx / camera.width - 0.5), abs(cy / camera.height - 0.5)) > 0.22:
        centre = f"the optical centre of {camera.name}, ({cx:.0f}, {cy:.0f}), is far from the middle"
        raise BadInput(path, f"{centre} of {camera.width}×{camera.height}; was it calibrated at another resolution?")


def check_lens_model(store: Storage) -> None:
    """A fisheye model also has four coefficients, so nothing else would reveal it."""
    lens_model = store.get_text("distortion_model")
    if "fisheye_model" in store and store.number("fisheye_model"):  # from OpenCV's calibration sample
        lens_model = "fisheye"
    if lens_model.casefold() not in PINHOLE_MODELS:
        cause = f"the lens model is `{lens_model}`, and gaitway has only OpenCV's ordinary one (`plumb_bob`)"
        raise BadInput(store.path, f"{cause}; calibrate this camera again")


def stands_on_floor(path: Path) -> bool:
    """False for poses that are still relative to the first camera."""
    store = Storage(path)
    return "usable" not in store or bool(store.number("usable"))


def position(camera: Calibration) -> Array:
    assert camera.rvec is not None and camera.tvec is not None
    return np.asarray(-cv2.Rodrigues(camera.rvec)[0].T @ camera.tvec)


def write_calibration(folder: Path, camera: Calibration, usable: bool = True) -> None:
    store = cv2.FileStorage(".yaml", cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    store.write("gaitway_format", FORMAT)
    store.write("image_width", camera.width)
    store.write("image_height", camera.height)
    store.write("fps", camera.fps)
    store.write("camera_matrix", camera.matrix)
    store.write("distortion_coefficients", camera.distortion[None])
    if camera.rvec is not None and camera.tvec is not None:
        store.write("rvec", camera.rvec[:, None])
        store.write("tvec", camera.tvec[:, None])
    if not usable:
        store.writeComment("The pose is relative to the first camera. Calibrate again with --floor.")
        store.write("usable", 0)
    folder.mkdir(parents=True, exist_ok=True)
    write_atomically(folder / f"{camera.name}.yaml", store.releaseAndGetString().encode())


def write_rig(folder: Path, rig: Rig) -> None:
    """What `read_rig` reads."""
    for camera in rig.cameras:
        write_calibration(folder, camera)
    if rig.zone is not None:
        write_zone(folder.parent / ZONE, rig.zone)


def calibration_files(folder: Path) -> list[Path]:
    return [path for path in entries(folder) if path.suffix.lower() in SUFFIXES]


def read_rig(folder: Path) -> Rig:
    """From a site's `calibration` folder, and the zone beside it."""
    if not folder.is_dir():
        raise BadInput(folder, "this folder is missing; a site needs its calibration")
    files = calibration_files(folder)
    depth, room = [path for path in files if re.fullmatch("depth", path.stem, re.IGNORECASE)], by_camera(files)
    zone = folder.parent / ZONE
    if len(depth) == 1 and not room:
        if zone.exists():
            raise BadInput(zone, "only a room has a zone; a corridor unit watches all of its view")
        return Rig("corridor", (read_calibration(depth[0]),))
    if depth or not room:
        raise BadInput(folder, "this must hold either depth.yaml, or cam1.yaml, cam2.yaml and so on")
    if not CAMERAS[0] <= len(room) <= CAMERAS[1]:
        raise BadInput(folder, f"a room needs {CAMERAS[0]} to {CAMERAS[1]} cameras, and this has {len(room)}")
    cameras: list[Calibration] = []
    for name, path in room.items():
        camera = read_calibration(path, name)
        if not stands_on_floor(path):
            raise BadInput(path, f"the pose of {name} is not usable yet; run `gaitway-trainer calibrate` with --floor")
        check_pose(path, camera, cameras)
        cameras.append(camera)
    return Rig("room", tuple(cameras), read_zone(zone) if zone.exists() else None)


def check_pose(path: Path, camera: Calibration, others: list[Calibration]) -> None:
    if camera.rvec is None:
        raise BadInput(path, f"{camera.name} has no pose: a room needs `rvec` and `tvec`")
    place = position(camera)
    if (distance := math.hypot(*place)) > FARTHEST_CAMERA_M:
        raise BadInput(path, f"{camera.name} is {distance:.0f} m from the origin; if that is millimetres, {IMPORT}")
    if place[2] <= 0:
        raise BadInput(path, f"{camera.name} is not above the floor (z = {place[2]:.2f} m); if z points down, {IMPORT}")
    for other in others:
        if math.dist(place, position(other)) < SAME_PLACE_M:
            raise BadInput(path, f"{camera.name} stands exactly where {other.name} does; is this file a copy?")
        if not math.isclose(camera.fps, other.fps, rel_tol=0.01):
            raise BadInput(path, f"{camera.name} runs at {camera.fps:g} fps, but {other.name} at {other.fps:g}")
