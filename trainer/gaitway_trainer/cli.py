"""The `gaitway-trainer` command. Each module in `commands` is one subcommand."""

import sys
from importlib.util import find_spec

from gaitway.cli import run
from gaitway.errors import BAD_INPUT


def main() -> None:
    if find_spec("skl2onnx") is None:
        print("error: gaitway-trainer needs its extra: run pip install '.[trainer]' in the checkout", file=sys.stderr)
        sys.exit(BAD_INPUT)
    run("gaitway_trainer.commands")
