"""The model file: a zip of ONNX graphs and JSON, with no code in it."""

import hashlib
import io
import math
import zipfile
import zlib
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import onnxruntime

from gaitway.errors import BadInput
from gaitway.frames import Array
from gaitway.methods import method_named
from gaitway.methods.base import Graph, Match
from gaitway.rig import Kind

FORMAT = 1
MANIFEST = "model.json"
MOST_BYTES = 512 * 2**20  # unpacked


class Versioned(msgspec.Struct):
    format: int


class Manifest(Versioned, kw_only=True):
    method: str
    kind: Kind
    created: datetime
    people: list[str]  # in the order of the scores
    threshold: float  # the least evidence that gives a name
    confidence: tuple[float, float]  # slope and intercept from evidence to the log-odds that the name is right
    settings: dict[str, Any]  # the method's own, such as fusion weights
    specimen: tuple[int, int] = (0, 0)  # the shape of one walk's features, to try the model on
    measured: dict[str, Any] = {}  # the error that training expects
    register: dict[str, Any] = {}  # who may be named, and until when: see `gaitway.field.register`


def pack(manifest: Manifest, graphs: Mapping[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr(MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)))
        for name, graph in graphs.items():
            archive.writestr(f"{name}.onnx", graph)
    return packed.getvalue()


def open_graph(data: bytes) -> Graph:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # idle threads spin
    options.enable_cpu_mem_arena = False
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL  # there is nothing to fuse
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(data, options, providers=["CPUExecutionProvider"])
    name = session.get_inputs()[0].name
    return lambda rows: session.run(None, {name: np.asarray(rows, np.float32)})


class Model:
    def __init__(self, data: bytes, source: object = "model") -> None:
        self.id = hashlib.sha256(data).hexdigest()[:12]
        self.manifest, graphs = unpack(data, source)
        self.people = self.manifest.people
        try:
            self.method = method_named(self.manifest.method)
            self.graphs = {name: open_graph(graph) for name, graph in graphs.items()}
            match = self.match(np.ones(self.manifest.specimen, np.float32)) if all(self.manifest.specimen) else None
            if match and len(match.scores) != len(self.people):
                raise ValueError(f"it scores {len(match.scores)} people, and lists {len(self.people)}")
        except Exception as error:  # onnxruntime's errors share no base class
            raise BadInput(source, f"the model does not work ({error}); train it again") from error

    @classmethod
    def load(cls, path: Path, kind: Kind | None = None) -> "Model":
        """Refuses a model for another `kind` of unit."""
        try:
            if path.stat().st_size > MOST_BYTES:
                raise BadInput(path, f"a model may be at most {MOST_BYTES >> 20} MB")
            model = cls(path.read_bytes(), path)
        except OSError as error:
            raise BadInput(path, f"the model cannot be read: {error.strerror}") from error
        if kind and model.manifest.kind != kind:
            raise BadInput(path, f"this is a model for a {model.manifest.kind}, and the site is a {kind}")
        return model

    def match(self, features: Array) -> Match | None:
        """None where there is nothing to go by: a classifier gives even NaN a label."""
        if not self.people or not np.isfinite(features).all():
            return None
        match = self.method.match(self.graphs, self.manifest.settings, features)
        return None if math.isnan(match.evidence) or np.isnan(match.scores).any() else match

    def confidence(self, evidence: float) -> float:
        slope, intercept = self.manifest.confidence
        return 0.5 + 0.5 * math.tanh((slope * evidence + intercept) / 2)


def unpack(data: bytes, source: object) -> tuple[Manifest, dict[str, bytes]]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MOST_BYTES:
                raise BadInput(source, f"a model may unpack to at most {MOST_BYTES >> 20} MB")
            text = archive.read(MANIFEST)
            version = msgspec.json.decode(text, type=Versioned).format
            if version > FORMAT:
                raise BadInput(source, f"the model has format {version}, from a newer gaitway; upgrade this one")
            graphs = {name[:-5]: archive.read(name) for name in archive.namelist() if name.endswith(".onnx")}
            return msgspec.json.decode(text, type=Manifest), graphs
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError, RuntimeError, msgspec.DecodeError) as error:
        raise BadInput(source, f"this is not a whole gaitway model ({error}); copy or train it again") from error
