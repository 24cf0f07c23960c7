"""ONNX graphs that are put together by hand."""

from collections.abc import Mapping, Sequence

import numpy as np
import onnx
from onnx import NodeProto, TensorProto, helper, numpy_helper

from gaitway.frames import Array

OPSET, IR_VERSION = 17, 8  # onnx's own defaults can be newer than the runtime accepts


def graph_of(
    nodes: Sequence[NodeProto], constants: Mapping[str, Array], takes: Sequence[int], gives: Sequence[int]
) -> bytes:
    """Its input is called `features`, and its output is the last node's. Both are float32, of these shapes."""
    graph = helper.make_graph(
        nodes,
        nodes[-1].output[0],
        [helper.make_tensor_value_info("features", TensorProto.FLOAT, takes)],
        [helper.make_tensor_value_info(nodes[-1].output[0], TensorProto.FLOAT, gives)],
        [
            numpy_helper.from_array(value.astype(np.float32 if value.dtype.kind == "f" else np.int64), name)
            for name, value in constants.items()
        ],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION)
    onnx.checker.check_model(model)
    return bytes(model.SerializeToString())
