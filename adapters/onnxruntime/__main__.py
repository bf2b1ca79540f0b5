"""Serves requests for ONNX Runtime."""

import re
import textwrap

import onnx
import onnxruntime

from adapters.arrays import as_source, assertion, from_wire, heading, opening, to_wire
from adapters.onnxruntime.judge import judge
from adapters.onnxruntime.readers import prepare
from adapters.protocol import Json, Tell, inexpressible, refused, serve

LEVELS = {"unoptimized": "ORT_DISABLE_ALL", "optimized": "ORT_ENABLE_ALL"}


def loading(variant: str) -> list[str]:
    """Lines that make `session` of the bytes `model`. A finding's script has the same."""
    return [
        "options = onnxruntime.SessionOptions()",
        f"options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.{LEVELS[variant]}",
        "options.intra_op_num_threads = 2",
        'session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])',
    ]


def reason_for(message: str) -> str:
    """The end of a message, without the case's names and numbers."""
    end = re.split(r"Status Message: |\) const |was false\. ", message.strip())[-1]
    return re.sub(r"'[^']*'|\([^()]*\)|\{[^{}]*\}|-?\d+", "_", end.partition("\n")[0])[-100:]


def run(request: Json, _: Tell) -> Json:
    inputs = {name: from_wire(array) for name, array in request["inputs"].items()}
    if any(array.dtype.name == "bfloat16" for array in inputs.values()):
        raise inexpressible("its Python interface takes no bfloat16")
    names = {"onnxruntime": onnxruntime, "model": bytes.fromhex(request["hex"])}
    try:
        exec("\n".join(loading(request["variant"])), names)
        session = names["session"]
        results = session.run(None, inputs)
    except Exception as error:
        message = str(error)
        if "NOT_IMPLEMENTED" in message or "No corresponding Numpy type" in message:
            raise inexpressible("it has no kernel for the type") from error
        raise refused(reason_for(message), message[:1000]) from error
    ports = [port.name for port in session.get_outputs()]
    return {"outputs": {name: to_wire(array) for name, array in zip(ports, results, strict=True)}}


def script(request: Json, _: Tell) -> Json:
    case, expected = request["of"], request["expected"]
    graph = onnx.printer.to_text(onnx.load_from_string(bytes.fromhex(case["hex"])))
    numpy = ["import numpy as np"] if case["inputs"] or "inf" in str(expected) else []
    lines = [
        *heading("ONNX Runtime", f"onnxruntime=={onnxruntime.__version__}", request["detail"]),
        "#",
        *(f"# {line}"[:200].rstrip() for line in graph.splitlines()),
        *opening([*numpy, "import onnxruntime"], expected),
        "",
        "model = bytes.fromhex(",
        *(f'    "{line}"' for line in textwrap.wrap(case["hex"], 92)),
        ")",
        *loading(case["variant"]),
        "inputs = {",
        *(f"    {name!r}: {as_source(from_wire(a))}," for name, a in case["inputs"].items()),
        "}",
    ]
    if expected:
        lines += assertion(f"session.run([{expected['output']!r}], inputs)[0]", expected)
    else:
        lines.append("session.run(None, inputs)")
    return {"script": "\n".join([*lines, ""])}


prepare()
serve(
    {
        "name": "onnxruntime",
        "version": onnxruntime.__version__,
        "variants": [*LEVELS],
        "undefined": ["division by zero", "overflow", "nan", "infinity"],
    },
    {"model": run, "script": script, "judge": judge},
)
