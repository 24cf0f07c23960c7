"""How the live page and the field's features join the daemon without importing it."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol

from paho.mqtt.client import Client

from gaitway.events import Badge, Event, Health
from gaitway.frames import Frame
from gaitway.model import Model
from gaitway.pipeline import Pipeline
from gaitway.site import Site


class Host(Protocol):
    """The running unit. Any thread may use it."""

    @property
    def unit(self) -> str: ...
    @property
    def state(self) -> Path: ...
    @property
    def site(self) -> Site: ...
    @property
    def shadow(self) -> bool: ...
    @property
    def model_file(self) -> Path:
        """The daemon swaps to this file within a moment of its being replaced."""

    def credential(self, name: str) -> Path:
        """A file that the configuration names: one of systemd's credentials, or a path from the configuration."""

    def try_model(self, model: Model) -> None:
        """Runs a made-up walk through it, which may be slow. Raises `BadInput` if this unit cannot use it."""

    def report(self, part: str, problem: str | None) -> None:
        """Puts a problem in the log and in `health`, or clears it. It must hold no name."""

    def drop_visits(self, is_erased: Callable[[str], bool]) -> None:
        """Deletes the waiting visit records that name an erased person."""

    def client(self, suffix: str) -> Client:
        """A further MQTT client with the unit's login, after `connect_async`, so that bulk never delays a name."""


class Extension:
    """Made with the host and its own table of the configuration, and made anew when a reload changes either.

    Hooks run on the processing loop: be quick, and hand the disk and the network to a thread. An exception from one
    is reported and costs no visit; one from `barred` bars the person.
    """

    def on_frame(self, frame: Frame, pipeline: Pipeline, events: Sequence[Event]) -> None:
        """After the frame's events have gone out. If the camera stops, the last frame comes again, closing visits."""

    def on_model(self, model: Model | None) -> None:
        """At the start, and before the pipeline is given another."""

    def on_badge(self, badge: Badge) -> None:
        """Never a retained one, but it may be stale."""

    def on_health(self, health: Health) -> None:
        """About once a second, with or without frames."""

    def barred(self, person: str) -> bool:
        return False

    def health(self) -> dict[str, Any]:
        """Fields to set in `Health`, which is published soon after they change. Asked about once a second."""
        return {}

    def close(self) -> None:
        """Within a quarter of a second."""
