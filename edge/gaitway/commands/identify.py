"""`gaitway identify`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from gaitway.errors import BAD_INPUT


def command(
    site: Annotated[Path, typer.Argument(help="The site that the recordings were made at.")],
    recordings: Annotated[list[str], typer.Argument(help="Recording folders.")],
    model: Annotated[Path | None, typer.Option(help="Without one, visits are reported and nobody is named.")] = None,
    masks: Annotated[bool, typer.Option("--masks", help="A room's recordings hold silhouettes.")] = False,
    explain: Annotated[bool, typer.Option("--explain", help="Add each visit's height and best five matches.")] = False,
) -> None:
    """Print the events that a unit would publish for recordings, one JSON object a line."""
    from gaitway.playback import Playback, identify_all

    failed = False
    for result in identify_all(Playback(site, model, masks, explain), recordings):
        if isinstance(result, str):
            print(result, flush=True)
        else:
            print(f"error: {result}", file=sys.stderr)
            failed = True
    if failed:
        raise typer.Exit(BAD_INPUT)
