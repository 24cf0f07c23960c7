"""Depth cameras that follow GenICam's 3D features, such as Basler's blaze and LUCID's Helios."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np

from gaitway.cameras.base import CameraFault, Opener
from gaitway.cameras.clouds import lens_of
from gaitway.cameras.isolation import depth_camera
from gaitway.cameras.source import (
    TABLE,
    WAIT_S,
    DepthSettings,
    Lens,
    Picture,
    Text,
    millimetres,
    require,
)
from gaitway.events import doc
from gaitway.frames import Array
from gaitway.rig import Rig
from gaitway.site.userfiles import convert

# Best first. Those with x and y give the lens away.
FORMATS = "Coord3D_ABC32f", "Coord3D_ABC16", "Coord3D_ABCY16", "Coord3D_ABC32f_Planar", "Coord3D_C16"
MILLIMETRES = {"Millimeter": 1.0, "Inch": 25.4}
PINHOLE = "Scan3dFocalLength", "Scan3dFocalLength", "Scan3dPrincipalPointU", "Scan3dPrincipalPointV"


class Settings(DepthSettings):
    producer: Annotated[Text, doc("The vendor's GenTL producer, a `.cti` file.")]
    serial: Annotated[Text | None, doc("Needed only when there are several cameras.")] = None
    features: Annotated[dict[str, bool | int | float | str], doc("Further GenICam features, set in this order.")] = {}  # noqa: RUF012


def driver(table: Mapping[str, Any], folder: Path, rig: Rig | None) -> Opener:
    settings = convert(table, Settings, TABLE)
    require("genicam", "harvesters", "'.[genicam]'")
    return depth_camera(partial(GenICam, settings, folder.resolve()), settings, rig)


class Axis(NamedTuple):
    """From a pixel's value to millimetres."""

    scale: float = 1.0
    offset: float = 0.0
    invalid: float | None = None


class GenICam:
    def __init__(self, settings: Settings, folder: Path) -> None:
        from harvesters.core import Harvester

        self._harvester = Harvester()
        self._harvester.add_file(str(folder / settings.producer), check_existence=True, check_validity=True)
        self._harvester.update()
        serials = [device.serial_number for device in self._harvester.device_info_list]
        chosen = [n for n, serial in enumerate(serials) if settings.serial in (None, serial)]
        if len(chosen) != 1:
            raise CameraFault(
                f"the producer finds {', '.join(serials) or 'no camera'}; check the cable, or set `serial`"
            )
        self._stream = self._harvester.create(chosen[0])
        self._nodes = self._stream.remote_device.node_map
        if self._get("ComponentSelector"):
            self._set({"ComponentSelector": "Range", "ComponentEnable": True})
        offered = [name for name in FORMATS if name in self._nodes.PixelFormat.symbolics]
        if not offered:
            raise CameraFault(f"this is no depth camera: it offers none of {', '.join(FORMATS)}")
        self._set({"PixelFormat": offered[0]})
        self._set(settings.features)
        self._axes = [self._axis(letter) for letter in "ABC"]
        self.lens: Lens | None = None
        self._stream.start()

    def _get(self, name: str, default: Any = None) -> Any:
        from genicam import genapi

        node = getattr(self._nodes, name) if self._nodes.has_node(name) else None
        return node.value if node and genapi.is_readable(node) else default

    def _set(self, features: Mapping[str, object]) -> None:
        for name, value in features.items():
            try:
                if self._get(name) != value:
                    getattr(self._nodes, name).value = value
            except Exception as error:  # GenApi's errors, and Python's for a wrong name or type
                raise CameraFault(f"it refuses {name} = {value!r} ({error})") from error

    def _axis(self, letter: str) -> Axis:
        if self._get("Scan3dCoordinateSelector"):
            self._set({"Scan3dCoordinateSelector": f"Coordinate{letter}"})
        unit = self._get("Scan3dDistanceUnit", "Millimeter")
        if unit not in MILLIMETRES:
            raise CameraFault(f"it measures in {unit}; set Scan3dDistanceUnit to Millimeter in `features`")
        scale, offset = self._get("Scan3dCoordinateScale", 1.0), self._get("Scan3dCoordinateOffset", 0.0)
        invalid = self._get("Scan3dInvalidDataValue") if self._get("Scan3dInvalidDataFlag", True) else None
        return Axis(scale * MILLIMETRES[unit], offset * MILLIMETRES[unit], invalid)

    def grab(self) -> Picture | None:
        from genicam import gentl

        buffer = self._stream.try_fetch(timeout=WAIT_S)
        if buffer is None:
            return None
        with buffer:
            planes = planes_of(buffer.payload.components)
            depth = measure(planes["C"], self._axes[2])
            if self.lens is None and len(planes) == 3:
                self.lens = lens_of(np.dstack([*map(measure, (planes["A"], planes["B"]), self._axes), depth]))
            elif self.lens is None and None not in (pinhole := [self._get(name) for name in PINHOLE]):
                self.lens = Lens(*pinhole)
            try:
                stamp = buffer.timestamp_ns / 1e9 or None
            except gentl.GenericException:  # a producer need not give it
                stamp = None
        return Picture(stamp, millimetres(depth, 1))

    def close(self) -> None:
        self._stream.destroy()
        self._harvester.reset()


def planes_of(components: Sequence[Any]) -> dict[str, Array]:
    """By the letters in their format: A, B and C are x, y and z."""
    planes: dict[str, Array] = {}
    for component in components:
        kind, _, layout = component.data_format.partition("_")
        if kind == "Coord3D":
            values = component.data.reshape(component.height, component.width, -1)
            planes |= {letter: values[..., n] for n, letter in enumerate(layout) if letter in "ABC"}
    return planes


def measure(plane: Array, axis: Axis) -> Array:
    values = plane * np.float32(axis.scale) + np.float32(axis.offset)
    # A 16-bit value at its ceiling is no distance, whether or not the camera says so.
    missing = np.isnan(values) | (plane == axis.invalid) | (plane == 0xFFFF)
    return np.where(missing, 0, values)
