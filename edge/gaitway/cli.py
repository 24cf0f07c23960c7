"""The command line of both programs. Each module in their `commands` is one subcommand."""

import sys
from importlib import import_module
from pkgutil import iter_modules
from typing import Annotated

import typer

from gaitway.errors import BAD_INPUT, GaitwayError


def print_version(is_requested: bool) -> None:
    if is_requested:
        from importlib.metadata import version

        print(f"gaitway {version('gaitway')}")
        raise typer.Exit


def accept_common_options(
    _version: Annotated[
        bool, typer.Option("--version", callback=print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    pass


def application(package: str) -> typer.Typer:
    """Each module of `package` has a function `command`, which imports what is slow only when it runs."""
    commands = import_module(package)
    app = typer.Typer(
        help=commands.__doc__,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,  # they could show templates and names
        rich_markup_mode=None,
    )
    app.callback()(accept_common_options)
    for module in iter_modules(commands.__path__):
        app.command(module.name)(import_module(f"{package}.{module.name}").command)
    return app


def run(package: str) -> None:
    try:
        application(package)()
    except (GaitwayError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT)
