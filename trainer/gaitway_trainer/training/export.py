"""The model file: checked against its fit, and written by one trainer at a time."""

import fcntl
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from gaitway.errors import BadInput, GaitwayError
from gaitway.frames import Array
from gaitway.model import MOST_BYTES, Manifest, Model, pack
from gaitway_trainer.fitting.base import Example, Fit

MOST_CHECKED = 64  # walks
TOLERANCE = 2e-3  # of the scores' size: the graphs work in float32


def export(manifest: Manifest, fit: Fit, examples: Sequence[Example]) -> bytes:
    """Refuses a file that a unit would run to any other result than the fit's."""
    data = pack(manifest, fit.export())
    if len(data) > MOST_BYTES:
        raise GaitwayError(f"the model would be over {MOST_BYTES >> 20} MB; train fewer people, or another method")
    model = Model(data)
    for example in examples[:: len(examples) // MOST_CHECKED + 1]:
        for look in (example.looks[0], example.looks[-1]):
            ran, fitted = model.match(look), fit.match(look)
            if ran is None or not agree(np.append(*ran), np.append(*fitted)):
                raise GaitwayError(f"onnxruntime disagrees with the `{manifest.method}` fit, so no model was written")
    return data


def agree(ran: Array, fitted: Array) -> bool:
    size = np.abs(fitted[np.isfinite(fitted)]).max(initial=1.0)
    return ran.shape == fitted.shape and np.allclose(ran, fitted, rtol=0, atol=TOLERANCE * size)


@contextmanager
def sole_writer(model: Path) -> Iterator[None]:
    """Of two trainers, the slower could bring back a person whom the other had erased."""
    if model.is_dir():
        raise BadInput(model, "this is a folder; name a file for the model, such as model.zip")
    path = model.resolve().with_name(f".{model.resolve().name}.lock")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        lock = path.open("w")
    except OSError as error:
        raise BadInput(model, f"the model cannot be written here: {error.strerror}") from error
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            ours = os.path.samestat(os.fstat(lock.fileno()), path.stat())  # its last holder may just have removed it
        except (BlockingIOError, FileNotFoundError):
            ours = False
        if not ours:
            raise BadInput(model, "another trainer is writing this model; wait until it has finished")
        try:
            yield
        finally:
            path.unlink(missing_ok=True)
