"""`gaitway-trainer calibrate`."""

import re
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

from gaitway.errors import BadInput, GaitwayError


def command(
    site: Annotated[Path, typer.Argument(help="The room's site. It is created if need be.")],
    board: Annotated[Path | None, Option(help="The TOML file that describes the board.")] = None,
    wave: Annotated[Path | None, Option(help="A recording of the board carried through the views.")] = None,
    floor: Annotated[Path | None, Option(help="A recording of the board lying on the floor, at the origin.")] = None,
    sheet: Annotated[
        Path | None,
        Option("--print", help="Draw the board to this PDF or SVG. A missing board file is written: A0 ChArUco."),
    ] = None,
    source: Annotated[
        Path | None, Option("--import", help="A folder of OpenCV files, or an Anipose or Caliscope TOML file.")
    ] = None,
    keep_lenses: Annotated[bool, Option("--keep-lenses", help="With --wave, find only the poses.")] = False,
    fps: Annotated[float | None, Option(help="The cameras' frame rate.", min=0.1, max=1000)] = None,
    size: Annotated[str | None, Option(help="The image size, such as 1280x720, where an import lacks it.")] = None,
    unit: Annotated[Literal["m", "cm", "mm"] | None, Option(help="The unit of length of an import.")] = None,
) -> None:
    """Find where a room's cameras stand from recordings of a printed board, or import a calibration."""
    if not (sheet or wave or floor or source):
        raise GaitwayError("nothing to do: give --print, --wave, --floor or --import")
    if (sheet or wave or floor) and not board:
        raise GaitwayError("--print, --wave and --floor need --board BOARD.toml")
    sides = re.fullmatch(r"([0-9]{1,5}) *[xX×] *([0-9]{1,5})", size or "")
    if size and not sides:
        raise BadInput("--size", f"`{size}` is not a size such as 1280x720")

    from gaitway_trainer.calibration.board import DEFAULT, read_board
    from gaitway_trainer.calibration.drawing import print_board
    from gaitway_trainer.calibration.job import Job, solve
    from gaitway_trainer.calibration.reporting import report
    from gaitway_trainer.calibration.saving import save

    if sheet and board:
        if not board.exists():
            board.write_text(DEFAULT)
            print(f"Wrote {board}.")
        width, height = print_board(read_board(board), sheet)
        print(f"Wrote {sheet}, {width:.0f} by {height:.0f} mm. Print it at 100%, and fix it to something flat.")
    if wave or floor or source:
        pixels = (int(sides[1]), int(sides[2])) if sides else None
        job = Job(site, read_board(board) if board else None, wave, floor, source, keep_lenses, pixels, fps, unit)
        solution = solve(job)
        print("\n".join(report(site, solution, *save(site, solution))))
