"""`gaitway view`."""

import sys
from pathlib import Path
from typing import Annotated

import typer


def command(
    site: Annotated[Path, typer.Argument(help="The site that the recording was made at.")],
    recording: Annotated[Path, typer.Argument(help="A recording folder.")],
    model: Annotated[Path | None, typer.Option(help="Without one, visits are shown and nobody is named.")] = None,
    masks: Annotated[bool, typer.Option("--masks", help="A room's recording holds silhouettes.")] = False,
    host: Annotated[str, typer.Option(help="Anywhere but on loopback, the link carries a new token.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(help="By default, any free one.", min=0, max=65535)] = 0,
) -> None:
    """Play a recording in a browser as the unit saw it, with the reason for each outcome. It prints the link."""
    import secrets
    import signal
    from contextlib import closing, suppress
    from tempfile import TemporaryFile

    from gaitway.api import Recogniser
    from gaitway.page.recorded import LONGEST_S, Recorded
    from gaitway.page.server import Server
    from gaitway.page.settings import is_loopback

    token = None if is_loopback(host) else secrets.token_urlsafe(16)
    with TemporaryFile() as spool:
        recorded = Recorded(Recogniser(site, model, explain=True), recording, masks, spool)
        if recorded.cut_short:
            print(f"Only the first {LONGEST_S / 60:.0f} minutes are shown.", file=sys.stderr)
        with closing(Server(host, port, recorded.state, token)) as server, suppress(KeyboardInterrupt):
            print("Open this link, and press Ctrl-C when you have finished.", file=sys.stderr)
            print(server.url + (f"#{token}" if token else ""), flush=True)
            signal.pause()
