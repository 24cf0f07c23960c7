"""The `[field]` table of a unit's configuration."""

from typing import Annotated

from msgspec import Meta, Struct

from gaitway.events import doc


class FieldSettings(Struct, frozen=True):
    """Pushed models, and the walks that a unit keeps when a badge labels them."""

    key: Annotated[str | None, doc("The fleet's `unit.key`. Without it, the unit takes no pushed model.")] = None
    keep_walks: Annotated[int, Meta(ge=0, le=100), doc("The most walks kept of each person who agreed.")] = 16
    keep_days: Annotated[int, Meta(ge=1, le=3650), doc("How long each is kept.")] = 180
