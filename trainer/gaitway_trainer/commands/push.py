from pathlib import Path
from typing import Annotated

import typer

EXPLAINED = {"offline": "it takes the model when it is back", "no answer": "it may still be trying the model"}


def command(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="The model file to send.")],
    fleet: Annotated[Path, typer.Argument(metavar="FLEET", help="The folder that `keys` made.")],
    site: Annotated[
        list[Path] | None, typer.Option(help="Where the held-out walks are; by default the model's own sites.")
    ] = None,
    current: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="Compare with this, not with the one last pushed.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Send it even if it is worse.")] = False,
    wait: Annotated[float, typer.Option(min=0, metavar="SECONDS", help="How long units have to answer.")] = 60,
) -> None:
    """Send a model to the units, signed and encrypted, unless it is worse than theirs."""
    from gaitway_trainer.fleet.folder import Fleet
    from gaitway_trainer.fleet.push import push

    deliveries = push(model, Fleet.load(fleet), print, site or (), current, force, wait)
    for unit, state, why in deliveries:
        detail = why or EXPLAINED.get(state)
        print(f"{unit}: {state}" + (f" ({detail})" if detail else ""))
    if not deliveries:
        print("No unit with this fleet's key has reported to the broker yet. Each takes the model when it connects.")
    if any(each.state in ("refused", "no answer") for each in deliveries):
        raise typer.Exit(1)
