"""Putting a calibration into a site, without losing the one before."""

import tempfile
from itertools import count
from pathlib import Path

from gaitway.errors import BadInput
from gaitway.files import sync_folder
from gaitway.site.calibration import calibration_files, read_calibration, stands_on_floor, write_calibration
from gaitway.site.naming import by_camera
from gaitway_trainer.calibration.solving import Solution

CURRENT, PENDING, EARLIER = "calibration", "calibration-pending", "calibration-earlier"


def load(site: Path) -> Solution | None:
    """The site's latest lenses and poses, usable or not."""
    files = by_camera(calibration_files(site / PENDING) or calibration_files(site / CURRENT))
    cameras = [read_calibration(path, name) for name, path in files.items()]
    return Solution(cameras, all(map(stands_on_floor, files.values()))) if cameras else None


def save(site: Path, solution: Solution) -> tuple[Path, Path | None]:
    """Where it went, and where what was there is now. Poses that are not usable wait beside ones that are."""
    site.mkdir(parents=True, exist_ok=True)
    target = site / (PENDING if not solution.usable and _is_usable(site / CURRENT) else CURRENT)
    with tempfile.TemporaryDirectory(dir=site, prefix=".") as scratch:
        draft = Path(scratch) / CURRENT
        for camera in solution.cameras:
            write_calibration(draft, camera, solution.usable)
        _put_aside(site / PENDING)
        earlier = _put_aside(target)
        draft.replace(target)
    sync_folder(site)
    return target, earlier


def _is_usable(folder: Path) -> bool:
    files = calibration_files(folder)
    try:
        return any(read_calibration(path).rvec is not None and stands_on_floor(path) for path in files)
    except BadInput:
        return False


def _put_aside(folder: Path) -> Path | None:
    if not (folder.is_dir() and any(folder.iterdir())):
        return None
    (folder.parent / EARLIER).mkdir(exist_ok=True)
    return folder.rename(next(path for n in count(1) if not (path := folder.parent / EARLIER / str(n)).exists()))
