from pathlib import Path
from typing import Annotated

import typer

from gaitway_trainer.commands.forget import Person, Sites


def command(
    sites: Sites, person: Person, out: Annotated[Path, typer.Option(metavar="FILE.zip", help="The file to write.")]
) -> None:
    """Copy one person's walks, consent and roster entry into a zip file."""
    from gaitway.field.names import checked
    from gaitway_trainer.fleet.export import export_person

    print(f"Wrote {out}: {export_person(sites, checked(person), out)} walks.")
