"""The table of camera drivers."""

from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import cast

from gaitway.cameras.base import Driver
from gaitway.errors import BadInput

DRIVERS = {
    "genicam": "gaitway.cameras.drivers.genicam:driver",
    "ifm": "gaitway.cameras.drivers.ifm:driver",
    "orbbec": "gaitway.cameras.drivers.orbbec:driver",
    "realsense": "gaitway.cameras.drivers.realsense:driver",
    "rtsp": "gaitway.cameras.drivers.rtsp:driver",
    "v4l2": "gaitway.cameras.drivers.v4l2:driver",
    "replay": "gaitway.cameras.replay:driver",
    "simulator": "gaitway.cameras.simulated:driver",
}


def driver_named(name: str) -> Driver:
    """One of ours, or one that another package lists under the entry point `gaitway.cameras`."""
    drivers = DRIVERS if name in DRIVERS else {e.name: e.value for e in entry_points(group="gaitway.cameras")} | DRIVERS
    if name not in drivers:
        raise BadInput(name, f"there is no such camera driver; choose from {', '.join(drivers)}")
    return cast(Driver, resolve_name(drivers[name]))
