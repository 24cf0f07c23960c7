"""Sending a model to a fleet."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal, NamedTuple

from gaitway.errors import BadInput
from gaitway.field.envelope import Key, Parcel, seal, unseal
from gaitway.field.erasure import Erasure, merged, read_erasures, write_erasures
from gaitway.field.register import erased_in, register_of
from gaitway.field.status import Refused
from gaitway.model import Model
from gaitway_trainer.fleet.broker import Broker, UnitHealth
from gaitway_trainer.fleet.compare import compare
from gaitway_trainer.fleet.folder import Fleet

CLOCK_SLACK = timedelta(minutes=10)


class Delivery(NamedTuple):
    unit: str
    state: Literal["in use", "refused", "offline", "no answer"]
    why: str = ""


def push(
    path: Path,
    fleet: Fleet,
    say: Callable[[str], None],
    sites: Sequence[Path] = (),
    current_file: Path | None = None,
    force: bool = False,
    patience: float = 60,
) -> list[Delivery]:
    """`sites` have the held-out walks; by default they are those that the model was trained on."""
    model, data = Model.load(path), path.read_bytes()
    if Model(data, path).id != model.id:
        raise BadInput(path, "this file is being replaced; push it again")
    register = register_of(model.manifest)
    sites = sites or [site for site in map(Path, register.sites) if site.is_dir()]
    with Broker(fleet, fleet.key.topic(model.manifest.kind)) as broker:
        seen = broker.retained
    current, pushed_erasures = last_pushed(seen, fleet.key, say)
    current = Model.load(current_file, model.manifest.kind) if current_file else current
    erasures = merged([*pushed_erasures, *register.erasures, *read_erasures(*sites)])
    refuse_the_unsafe(path, model, current, erasures, sites)
    if current is None:
        say("The broker holds no earlier model to compare this one with.")
    elif {each.id for each in register.erasures} - {each.id for each in register_of(current.manifest).erasures}:
        say("This model erases someone, so it goes out whatever its accuracy.")
    elif current.id != model.id:
        comparison = compare(model, current, sites, erasures)
        say(comparison.summary)
        if comparison.worse and not force:
            raise BadInput(path, f"not pushed, because {' and '.join(comparison.worse)}; --force sends it anyway")
    with Broker(fleet, broker.topic) as broker:  # comparing can outlast a connection
        if broker.retained != seen:
            raise BadInput(path, "another trainer has just pushed a model; push again, to compare with that one")
        before = broker.units()
        broker.publish(seal(Parcel(data, erasures), fleet.key))
        say(f"Model {model.id} is on the broker.")

        def deliveries() -> list[Delivery]:
            return [
                delivery(unit, health, before.get(unit), broker.is_running(unit), model.id)
                for unit, health in broker.units().items()
            ]

        broker.wait(lambda: all(each.state != "no answer" for each in deliveries()), patience)
        return deliveries()


def last_pushed(envelope: bytes, key: Key, say: Callable[[str], None]) -> tuple[Model | None, list[Erasure]]:
    """The broker's copy is the current model, so the trainer keeps no old one that an erasure could miss."""
    if not envelope:
        return None, []
    try:
        parcel = unseal(envelope, key)
    except Refused as refusal:
        if refusal.why == "newer_format":
            raise BadInput("the broker's model", "a newer gaitway pushed it; upgrade this one") from refusal
        say("What the broker holds was not sealed with this key, and will be replaced.")
        return None, []
    try:
        return Model(parcel.model), parcel.erasures
    except BadInput:
        return None, parcel.erasures


def refuse_the_unsafe(
    path: Path, model: Model, current: Model | None, erasures: list[Erasure], sites: Sequence[Path]
) -> None:
    """No option overrides these: the units would refuse the model too, or refuse every one after it."""
    if erased_in(model.manifest, erasures):
        for site in sites:
            write_erasures(site, erasures)
        raise BadInput(path, "this model holds someone who has been erased; train again, which leaves them out")
    if model.manifest.created > datetime.now(UTC) + CLOCK_SLACK:
        raise BadInput(path, "this model is dated in the future; set the trainer's clock, and train again")
    if current and model.manifest.created < current.manifest.created:
        raise BadInput(path, f"this is older than model {current.id}, which the units have; to go back, train again")


def delivery(unit: str, health: UnitHealth, before: UnitHealth | None, running: bool, model: str) -> Delivery:
    offer = health.field.offer if health.field else None
    if health.model == model:
        return Delivery(unit, "in use")
    is_news = before is None or before.field is None or before.field.offer != offer
    if offer and offer.refused and (offer.model == model or (offer.model is None and is_news)):
        return Delivery(unit, "refused", offer.refused)
    return Delivery(unit, "no answer" if running else "offline")
