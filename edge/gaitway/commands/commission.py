from pathlib import Path
from typing import Annotated

import typer


def command(
    config_file: Annotated[
        Path, typer.Argument(metavar="CONFIG.toml", help="The configuration to complete, or to write with --driver.")
    ],
    driver: Annotated[
        str | None, typer.Option(metavar="NAME", help="orbbec, ifm, genicam, realsense, v4l2, rtsp, simulator…")
    ] = None,
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A key of [camera]. Give it for each key.")
    ] = None,
    unit: Annotated[
        str | None, typer.Option(metavar="NAME", help="By default the file's name, or for unit.toml the host's.")
    ] = None,
    board: Annotated[
        Path | None, typer.Option(metavar="BOARD.toml", help="Record this board, and calibrate a room's cameras.")
    ] = None,
    wait: Annotated[float, typer.Option(min=1, metavar="SECONDS", help="How long to wait at each step.")] = 90,
) -> None:
    """Take a unit from connected cameras to a configuration, step by step. Stop the service first."""
    from gaitway.commissioning import commission
    from gaitway.commissioning.draft import Draft
    from gaitway.commissioning.installer import Installer

    commission(Draft(config_file, unit, driver, settings or []), board, Installer(wait))
