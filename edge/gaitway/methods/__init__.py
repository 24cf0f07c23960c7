"""The table of methods."""

from pkgutil import resolve_name
from typing import cast

from gaitway.errors import BadInput
from gaitway.methods.base import Method

DEFAULT = "metric"
METHODS = {
    "metric": "gaitway.methods.metric:METRIC",
    "gei": "gaitway.methods.energy:GEI",
    "geni": "gaitway.methods.energy:GENI",
    "gde": "gaitway.methods.energy:GDE",
    "pgde": "gaitway.methods.energy:PGDE",
    "dgde": "gaitway.methods.energy:DGDE",
    "pdgde": "gaitway.methods.energy:PDGDE",
    "fgde": "gaitway.methods.energy:FGDE",
    "angles": "gaitway.methods.angles:ANGLES",
}


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise BadInput(name, f"there is no such method; choose from {', '.join(METHODS)}")
    return cast(Method, resolve_name(METHODS[name]))
