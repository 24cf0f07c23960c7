"""One physical camera, as a vendor's SDK gives it. `isolation` makes a unit's `Camera` of one or several."""

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Annotated, Literal, NamedTuple, Protocol

import msgspec
import numpy as np

from gaitway.cameras.timing import Learnt
from gaitway.errors import BadInput
from gaitway.events import doc
from gaitway.frames import Array
from gaitway.rig import Rig

TABLE = "[camera]"
WAIT_S = 1.0  # the longest that `grab` should wait

Pixels = Annotated[int, msgspec.Meta(ge=16, le=4096)]
Rate = Annotated[int, msgspec.Meta(ge=1, le=240)]
Port = Annotated[int, msgspec.Meta(ge=1, le=65535)]
Delay = Annotated[float, msgspec.Meta(ge=0, le=600)]
Text = Annotated[str, msgspec.Meta(min_length=1)]


class DepthSettings(msgspec.Struct, kw_only=True):
    rotate: Annotated[Literal[0, 90, 180, 270], doc("Degrees clockwise that set the picture upright.")] = 0


class RoomSettings(msgspec.Struct, kw_only=True):
    delays_ms: Annotated[list[Delay] | None, doc("Each camera's delay to start from; `commission` measures them.")] = (
        None
    )


class Lens(NamedTuple):
    """OpenCV's model."""

    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = (0.0,) * 5  # k1, k2, p1, p2, k3…


class Picture(NamedTuple):
    stamp: float | None  # seconds on the camera's own clock
    image: Array


class Source(Protocol):
    """Any exception that it raises is a fault of the camera."""

    lens: Lens | None  # by the first picture, if the camera knows it

    def grab(self) -> Picture | None: ...

    def close(self) -> None: ...


@dataclass(frozen=True)
class Plan:
    """All that it takes to open a unit's cameras, in a form that can be sent to another process."""

    sources: Mapping[str, Callable[[], Source]]  # by the camera's name
    rig: Rig | None
    rotate: int = 0
    learnt: Learnt = Learnt()  # noqa: RUF009


def require(driver: str, module: str, install: str, python: str = sys.executable) -> None:
    if find_spec(module) is None:
        commands = f"`sudo deploy/install.sh {driver}` for a service, or `{python} -m pip install {install}`"
        raise BadInput(TABLE, f"this driver needs {module}; in gaitway's source folder, run {commands}")


def millimetres(depth: Array, scale: float) -> Array:
    """A copy as uint16, with 0 for whatever is no distance or does not fit."""
    if depth.dtype == np.uint16 and abs(scale - 1) < 1e-6:
        return depth.copy()
    scaled = depth * np.float32(scale) + np.float32(0.5)
    return np.where((scaled >= 1) & (scaled < 65536), scaled, 0).astype(np.uint16)
