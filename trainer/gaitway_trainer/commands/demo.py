import signal
from pathlib import Path
from typing import Annotated, Literal

import typer


def command(
    kind: Annotated[Literal["corridor", "room"], typer.Argument(help="The kind of unit.")] = "corridor",
    method: Annotated[str | None, typer.Option(metavar="NAME", help="In place of the default method.")] = None,
    picture: Annotated[
        Path | None, typer.Option(metavar="FILE.png", help="By default gaitway-demo-<kind>.png, in this folder.")
    ] = None,
    keep: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Leave the site, model and configuration in a new folder.")
    ] = None,
) -> None:
    """Enrol simulated people, train, run a unit and show what it publishes. Needs no camera, data or broker."""
    from gaitway_trainer.demo import demonstrate

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # or the unit would outlive the demo
    demonstrate(kind, method, picture or Path(f"gaitway-demo-{kind}.png"), keep)
