"""Taking a pushed model. Each step may be cut short by a power cut, and is safe to do again."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from gaitway.errors import BadInput
from gaitway.field import records
from gaitway.field.consent import Moment
from gaitway.field.envelope import Key, unseal
from gaitway.field.erasure import read_erasures, write_erasures
from gaitway.field.register import erased_in, register_of
from gaitway.field.status import Refused
from gaitway.files import write_atomically
from gaitway.model import Model
from gaitway.rig import Kind

FILE = "rollout.json"


class Newest(records.Record, kw_only=True):
    """Kept apart from the model, so that losing or replacing that file does not open the way to a replayed one."""

    created: Moment


@dataclass(frozen=True)
class Installer:
    key: Key
    kind: Kind
    state: Path
    path: Path  # of the model file
    try_model: Callable[[Model], None]  # raises `BadInput`

    def install(self, envelope: bytes, in_use: Model | None) -> Model:
        """Returns the model that is now in the file. Raises `Refused`."""
        parcel, model = unseal(envelope, self.key), None
        try:
            write_erasures(self.state, parcel.erasures)  # they hold even if the model is refused
            model = opened(parcel.model)
            self._vet(model, in_use)
            if records.load(self.state / FILE, Newest) != (newest := Newest(created=model.manifest.created)):
                records.save(self.state / FILE, newest)
            if not holds(self.path, parcel.model):  # the broker sends it again at every connection
                write_atomically(self.path.resolve(), parcel.model)
        except (OSError, BadInput) as error:
            raise Refused("cannot_store", model.id if model else None) from error
        return model

    def _vet(self, model: Model, in_use: Model | None) -> None:
        manifest, erasures = model.manifest, read_erasures(self.state)
        if manifest.kind != self.kind:
            raise Refused("wrong_kind", model.id)
        dates = [newest.created] if (newest := records.load(self.state / FILE, Newest)) else []
        if in_use and not erased_in(in_use.manifest, erasures):  # one that holds an erased person must give way
            dates.append(in_use.manifest.created)
        if any(manifest.created < date for date in dates):
            raise Refused("older", model.id)
        if erased_in(manifest, erasures):
            raise Refused("holds_erased", model.id)
        if in_use is None or in_use.id != model.id:
            try:
                self.try_model(model)
            except BadInput as error:
                raise Refused("damaged", model.id) from error


def opened(data: bytes) -> Model:
    try:
        model = Model(data)
        register_of(model.manifest)
    except BadInput as error:
        raise Refused("newer_format" if "newer gaitway" in error.cause else "damaged") from error
    return model


def holds(path: Path, data: bytes) -> bool:
    return path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data
