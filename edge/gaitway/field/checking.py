"""For `gaitway check`: `health` says that a record is bad, but may not say why."""

from pathlib import Path

from gaitway.field import keeping, purging, records, rollout
from gaitway.field.consent import consent_in
from gaitway.field.gate import Gate
from gaitway.field.names import enrolled
from gaitway.model import Model


def check_records(site: Path, state: Path, model: Model | None) -> None:
    """Raises `BadInput` for the first record that would stop a unit from naming, learning or taking a model."""
    Gate(site, state, model).check()
    records.load(state / rollout.FILE, rollout.Newest)
    records.load(state / purging.FILE, purging.Purged)
    for _, folder in (*enrolled(site), *enrolled(state / keeping.FOLDER)):
        consent_in(folder)
        keeping.kept_in(folder)
