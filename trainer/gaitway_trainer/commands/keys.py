from pathlib import Path
from typing import Annotated

import typer


def command(
    folder: Annotated[Path, typer.Argument(metavar="FLEET", help="The folder to keep them in.")],
    name: Annotated[str, typer.Option(help="Tells this fleet's models from others on the same broker.")] = "building",
) -> None:
    """Make the keys that sign and encrypt a fleet's models."""
    from gaitway_trainer.fleet.folder import SETTINGS, TRAINER_KEY, UNIT_KEY, create

    create(folder, name)
    print(f'Copy {folder / UNIT_KEY} to each unit, and name it in the configuration: [field] key = "{UNIT_KEY}"')
    print(f"Keep {folder / TRAINER_KEY} here: whoever has it can choose who the doors recognise.")
    print(f"Put the broker's address in {folder / SETTINGS}.")
