"""Fitting, for each method in `gaitway.methods`."""

from pkgutil import resolve_name
from typing import cast

from gaitway.methods import METHODS, method_named
from gaitway_trainer.fitting.base import Fitter


def fitter_named(name: str) -> Fitter:
    """A method's fitter has the same module and attribute name here as the method has in `gaitway.methods`."""
    method_named(name)
    return cast(Fitter, resolve_name(METHODS[name].replace("gaitway.methods", __name__)))
