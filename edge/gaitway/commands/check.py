"""`gaitway check`."""

from pathlib import Path
from typing import Annotated

import typer

from gaitway.errors import BAD_INPUT


def command(config: Annotated[Path, typer.Argument(metavar="CONFIG.toml", help="The unit's configuration.")]) -> None:
    """Test the configuration, calibration, cameras, model, broker and clock. Exits with 2 if any fails."""
    from gaitway.daemon.checks import Checks
    from gaitway.daemon.config import Config

    colours = {"ok": "green", "warning": "yellow", "failed": "red", "skipped": None}
    failed = False
    for part, grade, text in Checks(Config.load(config)):
        typer.echo(f"{typer.style(f'{grade:8}', fg=colours[grade])} {part:14} {text}")
        failed |= grade == "failed"
    if failed:
        raise typer.Exit(BAD_INPUT)
