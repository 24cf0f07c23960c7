from typing import Annotated

import typer

from gaitway.commands.enrol import ConfigFile


def command(
    config_file: ConfigFile,
    person: Annotated[str, typer.Argument(help="The name that they enrolled under.")],
    lift: Annotated[bool, typer.Option("--lift", help="End the block.")] = False,
) -> None:
    """Stop this unit from naming someone, at once and with no retraining."""
    from gaitway.daemon.config import Config
    from gaitway.errors import BadInput
    from gaitway.field import blocks
    from gaitway.field.names import checked, enrolled, folded, suggestion

    config, person = Config.load(config_file), checked(person)
    states = config.find_state_directories()
    if lift:
        if not (blocking_states := [state for state in states if blocks.is_blocked(state, person)]):
            raise BadInput(person, f"this name is not blocked at {config.unit}")
        for state in blocking_states:
            blocks.lift(state, person)
        print(f"{config.unit} may name {person} again.")
        return
    for state in states:  # first: nothing that follows may hold it up
        blocks.block(state, person)
    known = list(dict(enrolled(config.site)))
    if folded(person) not in map(folded, known):
        from gaitway.model import Model

        known += Model.load(config.model).people if config.model.exists() else []
    if folded(person) not in map(folded, known):
        raise BadInput(
            person, f"this name is now blocked, but {config.unit} knows nobody by it{suggestion(person, known)}"
        )
    print(f"{config.unit} no longer names {person}. Other units do, until they are blocked there too.")
