"""The `gaitway` program's entry point. It imports nothing slow, so that an early signal cannot end a starting unit."""

import sys

from gaitway.daemon.signals import hold_signals


def main() -> None:
    if sys.argv[1:2] == ["run"]:
        hold_signals()
    from gaitway.cli import run

    run("gaitway.commands")
