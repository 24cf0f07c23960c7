import sys
from pathlib import Path
from typing import Annotated

import typer

ConfigFile = Annotated[Path, typer.Argument(metavar="CONFIG.toml", help="The unit's configuration.")]


def command(
    config_file: ConfigFile,
    person: Annotated[str, typer.Argument(help="The name that `identity` will give. Use the same one at every door.")],
    walks: Annotated[
        int, typer.Option(min=0, max=50, help="How many good walks to store; 0 records consent only.")
    ] = 4,
    consent: Annotated[
        bool, typer.Option("--consent", help="They have read the notice and agreed: do not ask.")
    ] = False,
    keep_walks: Annotated[
        bool | None, typer.Option(help="Whether they let doors keep walks that their badge labels.", show_default=False)
    ] = None,
    wait: Annotated[float, typer.Option(min=1, metavar="SECONDS", help="How long to wait for each walk.")] = 60,
    method: Annotated[str | None, typer.Option(metavar="NAME", help="Judge walks for it, not for the model's.")] = None,
) -> None:
    """Record someone's consent and walks. The unit may be in service."""
    from gaitway.daemon.config import Config
    from gaitway.errors import GaitwayError
    from gaitway.field import consent as consents
    from gaitway.field.blocks import is_blocked
    from gaitway.field.guide import desk_at, guide
    from gaitway.field.names import checked, spelt_as_enrolled
    from gaitway.site import Site

    config = Config.load(config_file)
    site = Site(config.site)
    person = spelt_as_enrolled(site.folder, checked(person))
    if not consent:
        print(consents.WORDING)
        if not agrees(f"Does {person} agree?"):
            raise GaitwayError("nobody is enrolled without their consent, so nothing was recorded")
    if keep_walks is None and not consent:
        print(consents.KEEPING)
        keep_walks = agrees(f"Does {person} agree to that too?")
    consents.record(site.folder, person, config.unit, keep_walks)
    print("Consent is recorded.", flush=True)
    if not walks:
        return
    with desk_at(site, config.state, config.model, lambda: config.camera(site.rig), person, method) as desk:

        def was_them() -> bool:
            """A unit in service sees everyone, and cannot yet know this person from a passer-by."""
            if not sys.stdin.isatty():
                return True
            confirmed = typer.confirm(f"That was a good walk. Was it {person}?", default=None)
            desk.begin()
            return confirmed

        guide(desk, site.rig.kind, walks, wait, lambda text: print(text, flush=True), was_them)
    print(f"{person} is enrolled, and will be recognised once a model has been trained with these walks.")
    if is_blocked(config.state, person):
        print(f"{person} is blocked at this unit; `gaitway block --lift` ends that.")


def agrees(question: str) -> bool:
    """No answer is no."""
    print(question, "[y/N]", end=" ", flush=True)
    return sys.stdin.readline().strip().casefold() in ("y", "yes")
