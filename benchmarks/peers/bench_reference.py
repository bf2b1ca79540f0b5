"""The outputs that a case should give, and the shapes that follow from them."""

from pathlib import Path

import onnx
import onnxruntime
from model_folder import Arrays


def reference_outputs(model: Path | bytes, inputs: Arrays) -> Arrays:
    """Those of ONNX Runtime with every optimization off."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model, options)
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(names, inputs), strict=True))


def declarations(arrays: Arrays) -> list[onnx.ValueInfoProto]:
    element_type = onnx.helper.np_dtype_to_tensor_dtype
    return [
        onnx.helper.make_tensor_value_info(name, element_type(x.dtype), x.shape)
        for name, x in arrays.items()
    ]


def fix_shapes(model: onnx.ModelProto, inputs: Arrays, outputs: Arrays) -> None:
    """In the file, so that every contender knows the same."""
    graph = model.graph
    for ports, arrays in ((graph.input, inputs), (graph.output, outputs)):
        fixed = declarations({port.name: arrays[port.name] for port in ports})
        del ports[:]
        ports.extend(fixed)
    # They name the open sizes.
    del graph.value_info[:]
