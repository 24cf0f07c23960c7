"""The board to print, and a plan of the cameras and their zone."""

from pathlib import Path

import cv2
import numpy as np
from matplotlib.figure import Figure

from gaitway.errors import BadInput
from gaitway.frames import Array
from gaitway.rig import Calibration
from gaitway.site.calibration import position
from gaitway_trainer.calibration.board import Board

MM_PER_INCH = 25.4
PRINT_PIXELS = 4200  # along the longer side
MARGIN = 0.3  # of a square


def print_board(board: Board, path: Path) -> tuple[float, float]:
    """Returns the sheet's size in millimetres."""
    if path.suffix.lower() not in {".pdf", ".svg"}:
        raise BadInput(path, "a board is printed from a .pdf or .svg file, which keeps its size")
    square = PRINT_PIXELS // max(board.columns, board.rows)
    picture = board.picture(square, round(MARGIN * square))
    height, width = np.array(picture.shape) * board.square_mm / square
    figure = Figure((width / MM_PER_INCH, height / MM_PER_INCH))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.imshow(picture, cmap="gray", vmin=0, vmax=255, interpolation="none")
    axes.axis("off")
    pitch = "from marker to marker" if board.kind == "aruco" else "squares"
    caption = f"{board.kind} {board.columns}×{board.rows}, {board.square_mm:g} mm {pitch}. Print at 100%."
    figure.text(0.5, 0.02 * board.square_mm / height, caption, ha="center", va="bottom", color="0.6", size=width / 50)
    figure.savefig(path)
    return width, height


def draw_plan(cameras: list[Calibration], zone: Array | None, usable: bool, path: Path) -> None:
    figure = Figure((11, 5.5), layout="constrained")
    above, side = figure.subplots(1, 2)
    places = np.array([position(camera) for camera in cameras])
    reach = 0.12 * np.ptp(places, axis=0).max()
    for camera, place in zip(cameras, places, strict=True):
        assert camera.rvec is not None
        corners = np.array([[0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1], [0, 0, 1]]) * (camera.width, camera.height, 1)
        rim = place + reach * corners @ np.linalg.inv(camera.matrix).T @ cv2.Rodrigues(camera.rvec)[0]
        outline = np.array([point for n in range(4) for point in (place, rim[n], rim[n + 1])])
        for axes, shown in ((above, [0, 1]), (side, [0, 2])):
            (line,) = axes.plot(*outline[:, shown].T, linewidth=1)
            axes.plot(*place[shown], "o", color=line.get_color())
            axes.annotate(camera.name, place[shown], xytext=(6, 6), textcoords="offset points")
    if usable:
        above.plot(0, 0, "k+", label="origin")
        side.axhline(0, color="k", linewidth=1)
        if zone is not None:
            above.fill(*zone.T, color="tab:green", alpha=0.2, label=f"zone, {area_of(zone):.1f} m²")
            side.fill_between([zone[:, 0].min(), zone[:, 0].max()], 0, 1.85, color="tab:green", alpha=0.2)
        figure.legend(loc="outside lower center", ncols=2, frameon=False)
    else:
        figure.suptitle("Not usable yet: the floor is unknown")
    for axes, title, upwards in ((above, "From above", "y"), (side, "From the side", "z")):
        axes.set(title=title if usable else "", xlabel="x (m)", ylabel=f"{upwards} (m)")
        axes.set_aspect("equal", "datalim")
        axes.margins(0.12)
        axes.grid(alpha=0.3)
    figure.savefig(path, dpi=100)


def area_of(zone: Array) -> float:
    return cv2.contourArea(zone.astype(np.float32))
