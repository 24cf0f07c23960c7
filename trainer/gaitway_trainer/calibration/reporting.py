"""What `calibrate` says when it has a solution."""

from collections.abc import Iterator
from pathlib import Path

from gaitway.errors import BadInput
from gaitway.frames import Array
from gaitway.site.calibration import position
from gaitway.site.naming import subfolders
from gaitway.site.zone import ZONE, read_zone
from gaitway.vision.room.space import find_zone
from gaitway.vision.room.view import View
from gaitway_trainer.calibration.drawing import area_of, draw_plan
from gaitway_trainer.calibration.saving import CURRENT
from gaitway_trainer.calibration.solving import Solution

PLAN = "calibration.png"


def report(site: Path, solution: Solution, folder: Path, earlier: Path | None) -> Iterator[str]:
    """Lines to print. It also draws the plan."""
    yield from _table(solution)
    yield from solution.notes
    for camera, quality in zip(solution.cameras, solution.qualities, strict=False):
        yield from (f"To improve {camera.name}: {advice}." for advice in quality.advice)
    zone: Array | None = None
    if solution.usable:
        try:
            narrowed = read_zone(site / ZONE) if (site / ZONE).exists() else None
            zone = find_zone([View(camera) for camera in solution.cameras], narrowed)
            yield f"The zone covers {area_of(zone):.1f} m²."
        except BadInput as error:
            yield f"A unit cannot run here yet: {error}."
    yield f"Wrote {folder}."
    if solution.cameras[0].rvec is not None:
        plan = site / PLAN if folder.name == CURRENT else folder.with_suffix(".png")
        draw_plan(solution.cameras, zone, solution.usable, plan)
        yield f"Check the cameras against {plan}."
    if earlier:
        yield f"What was there is now {earlier}."
        walks = [walk for who in subfolders(site / "enrol") for walk in subfolders(who)]
        if count := sum(not (walk / CURRENT).is_dir() for walk in walks):
            yield f"{count} enrolled walks have no calibration of their own: if a camera has moved, give them that one."
        if (site / ZONE).exists():
            yield f"If the board lay somewhere new, correct {site / ZONE}."
    if not solution.usable:
        kept = "" if folder.name == CURRENT else f", so {site / CURRENT} is unchanged"
        yield f"The poses are not usable yet{kept}. Record the board lying on the floor, and run this with --floor."


def _table(solution: Solution) -> Iterator[str]:
    measured = "  views  error px  doubt cm" if solution.qualities else ""
    yield f"camera  focal px     x m     y m     z m{measured}"
    for n, camera in enumerate(solution.cameras):
        line = f"{camera.name:6}  {camera.matrix[0, 0]:8.1f}"
        if camera.rvec is not None:
            line += "".join(f"{value:z8.3f}" for value in position(camera))
        if solution.qualities:
            quality = solution.qualities[n]
            line += f"{quality.views:7}{quality.error:10.2f}{100 * quality.doubt_m:10.1f}"
        yield line
