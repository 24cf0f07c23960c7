"""`gaitway run`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

LEAN = {"MALLOC_ARENA_MAX": "1"}  # each thread's own arena would keep megabytes of freed frames


def command(config: Annotated[Path, typer.Argument(metavar="CONFIG.toml", help="The unit's configuration.")]) -> None:
    """Watch the camera and publish events until stopped. SIGHUP reloads the configuration and the model."""
    # The daemon takes this process's place, which leaves the command line's libraries and their 20 MB behind.
    os.execve(sys.executable, [sys.executable, "-P", "-m", "gaitway.daemon", str(config)], LEAN | os.environ)
