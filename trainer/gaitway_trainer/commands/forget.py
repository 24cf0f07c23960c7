from pathlib import Path
from typing import Annotated

import typer

from gaitway.commands.enrol import agrees
from gaitway_trainer.commands.train import Masks

Sites = Annotated[list[Path], typer.Argument(metavar="SITE...", help="Every site that has their walks.")]
Person = Annotated[str, typer.Argument(help="The name that they enrolled under.")]


def command(
    sites: Sites,
    person: Person,
    model: Annotated[Path, typer.Option("--model", metavar="MODEL", help="The model to refit without them.")],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")] = False,
    masks: Masks = False,
) -> None:
    """Erase someone's walks, features and roster row, and refit the model without them."""
    from gaitway.errors import GaitwayError
    from gaitway.field.names import checked
    from gaitway_trainer.fleet.forget import forget

    person = checked(person)
    done = forget(
        sites, person, model, masks, lambda walks: yes or agrees(f"Erase {person} and {walks} walks for good?")
    )
    if done is None:
        raise GaitwayError("nothing was erased")
    print(f"Erased {done.erasure.walks} walks; the record is {done.erasure.id}.")
    print(f"{model} now holds {done.people} people. Push it: each unit erases its own copies when it gets the model.")
    print("Reports, backups and other copies of the model are not touched: delete those that hold this person.")
    for path in done.elsewhere:
        print(f"Still to delete, as it is outside the sites that you named: {path}")
