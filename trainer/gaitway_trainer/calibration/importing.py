"""Calibrations that other programs wrote: OpenCV files, and Anipose's or Caliscope's TOML."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from gaitway.errors import BadInput
from gaitway.frames import Array
from gaitway.rig import Calibration
from gaitway.site.calibration import calibration_files, check_lens, check_lens_model, position
from gaitway.site.naming import CAMERA, by_camera
from gaitway.site.storage import Storage
from gaitway.site.userfiles import fold, read_toml
from gaitway_trainer.calibration.bundle import pose_from, posed
from gaitway_trainer.calibration.solving import LOWEST_CAMERA_M, Solution

EXPECTED_INPUT = "give a folder of cam1.xml, cam2.xml…, or a TOML calibration"
UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001}
SPAN_M = 30.0  # between the farthest cameras: no more than this is metres
SPAN_MM = 1500.0  # and no less than this is millimetres

SPELLINGS = {
    "camera matrix": ("camera_matrix", "matrix", "intrinsic_matrix", "intrinsics", "intrinsic", "k", "mtx"),
    "distortion": (
        "distortion_coefficients", "distortion_coeffs", "dist_coeffs", "distortions", "distortion", "dist", "d"
    ),
    "rotation": ("rvec", "rotation_vector", "rotation_matrix", "rotation", "r"),
    "translation": ("tvec", "translation_vector", "translation", "t"),
    "size": ("size", "image_size", "resolution"),
    "width": ("image_width", "width"),
    "height": ("image_height", "height"),
    "fps": ("fps",),
}  # fmt: skip


class Source(NamedTuple):
    """One camera's entry in such a file."""

    path: Path
    label: str  # what it is called there
    numbers: Callable[..., Array | None]  # by key and the sizes allowed; None where the key is absent


def import_rig(path: Path, sizes: Callable[[str], tuple[int, int]], fps: float | None, unit: str | None) -> Solution:
    """`sizes` and `fps` stand in for what the files do not say. An unknown rate is left at 0."""
    if path.is_file() and path.suffix.lower() in (".yaml", ".yml", ".xml", ".json"):
        raise BadInput(path, f"only Anipose's and Caliscope's calibrations are read from one file; {EXPECTED_INPUT}")
    sources = _from_folder(path) if path.is_dir() else _from_toml(path)
    if not sources:
        raise BadInput(path, f"this holds no cameras: {EXPECTED_INPUT}")
    cameras = [_camera(name, source, sizes, fps) for name, source in sources.items()]
    notes = [f"{name} is {source.label}." for name, source in sources.items() if Path(source.label).stem != name]
    if any(camera.rvec is None for camera in cameras):
        cameras = [replace(camera, rvec=None, tvec=None) for camera in cameras]
        return Solution(cameras, False, notes=[*notes, "Only the lenses were imported: a camera has no pose."])
    places = np.array([position(camera) for camera in cameras])
    unit = unit or _unit(path, float(np.linalg.norm(places[:, None] - places, axis=2).max()))
    down = bool((places[:, 2] < 0).all())
    poses = np.array(
        [pose_from(c.rvec, c.tvec * UNITS[unit]) for c in cameras if c.rvec is not None and c.tvec is not None]
    )
    poses = poses @ np.diag([1, -1, -1, 1] if down else [1, 1, 1, 1])
    notes.append(f"Lengths were read as {unit}" + (", and z was turned to point up." if down else "."))
    return Solution(list(map(posed, cameras, poses)), _on_floor(poses), notes=notes)


def _unit(path: Path, span: float) -> str:
    if SPAN_M < span < SPAN_MM:
        raise BadInput(path, f"the cameras are up to {span:.0f} apart, which could be cm or mm; say which with --unit")
    return "m" if span <= SPAN_M else "mm"


def _on_floor(poses: Array) -> bool:
    """Whether z = 0 can be the floor: cameras are above it, level or on their side, and not all overhead."""
    up, heights = poses[:, :3, 2], np.linalg.inv(poses)[:, 2, 3]
    level = np.median(np.abs(up[:, :2]).min(axis=1)) < 0.15
    return bool((heights > LOWEST_CAMERA_M).all() and level and -0.95 < up[:, 2].max() < 0.3)


def _camera(name: str, source: Source, sizes: Callable[[str], tuple[int, int]], fps: float | None) -> Calibration:
    def find(what: str, *counts: int) -> Array | None:
        return next((found for key in SPELLINGS[what] if (found := source.numbers(key, *counts)) is not None), None)

    def need(what: str, *counts: int) -> Array:
        if (found := find(what, *counts)) is None:
            keys = ", ".join(SPELLINGS[what])
            raise BadInput(source.path, f"{source.label} has no {what}; it may be called {keys}")
        return found

    lens = need("camera matrix", 9).reshape(3, 3), need("distortion", 4, 5, 8, 12, 14)
    size = find("size", 2) if find("width", 1) is None else np.concatenate([need("width", 1), need("height", 1)])
    width, height = sizes(name) if size is None else size.round().astype(int).tolist()
    rate = find("fps", 1)
    camera = Calibration(name, width, height, (fps or 0.0) if rate is None else float(rate[0]), *lens)
    check_lens(source.path, replace(camera, fps=camera.fps or 1.0))
    if (rotation := find("rotation", 3, 9)) is None:
        return camera
    if len(rotation) == 9:
        matrix = rotation.reshape(3, 3)
        if not np.allclose(matrix @ matrix.T, np.eye(3), atol=1e-3) or np.linalg.det(matrix) < 0:
            raise BadInput(source.path, f"the rotation of {source.label} is not a rotation matrix")
        rotation = cv2.Rodrigues(matrix)[0].ravel()
    return replace(camera, rvec=rotation, tvec=need("translation", 3))


def _from_folder(folder: Path) -> dict[str, Source]:
    def source(path: Path) -> Source:
        check_lens_model(store := Storage(path))
        return Source(path, path.name, lambda key, *counts: store.numbers(key, *counts) if key in store else None)

    return {name: source(path) for name, path in by_camera(calibration_files(folder)).items()}


def _from_toml(path: Path) -> dict[str, Source]:
    """Anipose has `[cam_0]`, and Caliscope `[cameras.0]` or `[cam_0]`."""
    file = {fold(key): value for key, value in read_toml(path, dict).items()}
    nested = file.get("cameras")
    tables = {f"cam_{key}": table for key, table in nested.items()} if isinstance(nested, dict) else file
    entries = {
        key: {fold(field): value for field, value in table.items()}
        for key, table in tables.items()
        if isinstance(table, dict) and key != "metadata" and any(fold(field) == "matrix" for field in table)
    }
    # Anipose numbers its tables from 0 whatever the cameras are called, and the videos carry the names.
    own = {key: re.sub("^(?=[0-9])", "cam", str(table.get("name", ""))) for key, table in entries.items()}
    names = own if all(map(CAMERA.fullmatch, own.values())) else {key: key for key in entries}
    if not all(map(CAMERA.fullmatch, names.values())) or len(set(names.values())) < len(names):
        names = {key: f"cam{n}" for n, key in enumerate(entries, 1)}
    keys = {path / name: key for key, name in names.items()}
    ordered = {name: keys[found] for name, found in by_camera(keys).items()}
    return {name: _entry(path, key, entries[key]) for name, key in ordered.items() if not entries[key].get("ignore")}


def _entry(path: Path, heading: str, table: dict[str, Any]) -> Source:
    label = f"[{heading}]" + (f" ({table['name']})" if "name" in table else "")
    if table.get("fisheye"):
        raise BadInput(path, f"{label} has a fisheye lens model, which gaitway lacks; calibrate with --wave")

    def numbers(key: str, *counts: int) -> Array | None:
        if table.get(key, "null") == "null":  # how Caliscope writes what it has not found yet
            return None
        complaint = BadInput(path, f"`{key}` of {label} must be {' or '.join(map(str, counts))} numbers")
        try:
            values = np.array(table[key], float).ravel()
        except (ValueError, TypeError, OverflowError) as error:
            raise complaint from error
        if len(values) not in counts or not (abs(values) < 1e12).all():
            raise complaint
        return values

    return Source(path, label, numbers)
