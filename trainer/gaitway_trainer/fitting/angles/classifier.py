"""PCA, LDA and an RBF SVM over signatures."""

import warnings
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from scipy.linalg import eigh
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import euclidean_distances
from sklearn.svm import SVC

from gaitway.frames import Array
from gaitway.methods.angles import signatures
from gaitway_trainer.fitting.graph import IR_VERSION, OPSET

with warnings.catch_warnings(action="ignore", category=UserWarning):  # it imports a flag that scikit-learn has retired
    from skl2onnx import convert_sklearn
    from skl2onnx.common.data_types import FloatTensorType

VARIANCE = 0.95
MOST_ROWS, LEAST_ROWS_A_WALK = 1400, 6  # neighbouring signatures share all but one descriptor, so few are needed
SHRINKAGE = 0.3  # LDA's: overlapping signatures are fewer samples than they seem
FOLDS = 3
TUNED_PEOPLE = 30
PENALTIES, WIDTHS = (1.0, 10.0), (1.0, 0.25, 4.0)  # C, and γ times the signatures' total variance; the first wins a tie


class Components:
    """The training signatures, on the principal components that hold 95% of their variance."""

    def __init__(self, walks: Sequence[Array], labels: Array) -> None:
        each = max(MOST_ROWS // len(walks), LEAST_ROWS_A_WALK)
        parts = [
            rows[np.linspace(0, len(rows) - 1, min(each, len(rows))).astype(int)] for rows in map(signatures, walks)
        ]
        turns = [np.count_nonzero(labels[:n] == label) for n, label in enumerate(labels)]
        lengths = list(map(len, parts))
        self.labels, self.turns = (
            np.repeat(labels, lengths),
            np.repeat(turns, lengths),
        )  # whose, and which of their walks
        rows = np.vstack(parts)
        self.mean = rows.mean(axis=0)
        rows -= self.mean
        wide = len(rows) < rows.shape[1]  # then the same components come from the smaller matrix
        values, vectors = eigh(rows @ rows.T if wide else rows.T @ rows, driver="evd")
        values, vectors = values[::-1], vectors[:, ::-1]
        kept = int(np.searchsorted(np.cumsum(values.clip(0)), VARIANCE * values.sum())) + 1
        self.axes = rows.T @ vectors[:, :kept] / np.sqrt(values[:kept] + 1e-12) if wide else vectors[:, :kept]
        self.rows = rows @ self.axes


class Classifier:
    def __init__(self, components: Components, lda: bool = True) -> None:
        rows, labels = components.rows, components.labels
        axes = discriminants(rows, labels) if lda else np.eye(rows.shape[1], dtype=np.float32)
        self.weights = components.axes @ axes  # PCA and LDA as one affine map: LDA exports only as a classifier
        self.bias = -components.mean @ self.weights
        penalty, width = tune(components, lda)
        rows = rows @ axes
        self.svm = SVC(C=penalty, gamma=width / spread(rows), class_weight="balanced", decision_function_shape="ovo")
        self.svm.fit(rows, labels)
        self.settings: dict[str, Any] = {
            "components": components.axes.shape[1],
            "dimensions": axes.shape[1],
            "C": penalty,
            "gamma": self.svm.gamma,
        }

    def predict(self, signatures: Array) -> Array:
        return np.asarray(self.svm.predict(signatures @ self.weights + self.bias))

    def export(self) -> bytes:
        """Signatures in; labels out, then a score for each pair of people."""
        columns, dimensions = self.weights.shape
        inputs = [("projected", FloatTensorType([None, dimensions]))]
        with warnings.catch_warnings(action="ignore", category=FutureWarning):  # it reads `probA_`, which is going
            model = convert_sklearn(self.svm, "angles", inputs, target_opset=OPSET, options={"zipmap": False})
        model.graph.input[0].CopyFrom(
            helper.make_tensor_value_info("signatures", onnx.TensorProto.FLOAT, [None, columns])
        )
        model.graph.node.insert(0, helper.make_node("Gemm", ["signatures", "weights", "bias"], ["projected"]))
        for name, values in (("weights", self.weights), ("bias", self.bias)):
            model.graph.initializer.append(numpy_helper.from_array(values.astype(np.float32), name))
        for opset in model.opset_import:  # skl2onnx asks for the oldest that its own nodes need
            opset.version = opset.version if opset.domain else OPSET
        model.ir_version = IR_VERSION
        onnx.checker.check_model(model)
        return bytes(model.SerializeToString())


def discriminants(rows: Array, labels: Array) -> Array:
    people = len(np.unique(labels))
    if len(rows) <= people:  # one signature each shows no variation within a person
        return np.eye(rows.shape[1], dtype=np.float32)
    lda = LinearDiscriminantAnalysis(solver="eigen", shrinkage=SHRINKAGE, priors=np.full(people, 1 / people))
    return np.asarray(lda.fit(rows, labels).scalings_[:, : people - 1], np.float32)


def spread(rows: Array) -> float:
    return float(rows.var(axis=0).sum()) or 1.0


def tune(components: Components, lda: bool) -> tuple[float, float]:
    """Whole walks are left out, of LDA too: signatures of one walk overlap, and would vouch for one another."""
    chosen = components.labels < TUNED_PEOPLE
    rows, labels, folds = components.rows[chosen], components.labels[chosen], components.turns[chosen] % FOLDS
    merits = dict.fromkeys(product(PENALTIES, WIDTHS), 0.0)
    for fold in range(FOLDS):
        taught = folds != fold
        tested = ~taught & np.isin(labels, labels[taught])
        if not tested.any() or len(np.unique(labels[taught])) < 2:
            continue
        points = rows @ discriminants(rows[taught], labels[taught]) if lda else rows
        squares = euclidean_distances(points, points[taught], squared=True) / spread(points[taught])
        for penalty, width in merits:
            kernel = np.exp(-width * squares)
            svm = SVC(C=penalty, kernel="precomputed", class_weight="balanced").fit(kernel[taught], labels[taught])
            merits[penalty, width] += by_class(svm.predict(kernel[tested]) == labels[tested], labels[tested])
    return max(merits, key=merits.__getitem__)


def by_class(right: Array, labels: Array) -> float:
    """The paper's measure: slow walkers and long paths give more windows, so each person counts once."""
    return float(np.mean([right[labels == label].mean() for label in np.unique(labels)]))
