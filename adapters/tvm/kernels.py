"""Schedules a workload, builds it with LLVM, and runs it."""

import contextlib
import time

import numpy as np
import tvm

from adapters.arrays import TYPES, Array, as_source, assertion, from_wire, opening, to_wire
from adapters.protocol import Json, Tell, UnansweredError, inexpressible
from adapters.tvm.session import Session
from adapters.tvm.steps import Call, Translator
from adapters.tvm.workloads import function_of, parameters_of

IMPORTS = ["import numpy as np", "import tvm", "from tvm.script import tirx as T"]
BUILD = 'kernel = tvm.compile(sch.mod, "llvm")'
RUN = "kernel(*args)"
# An output that is never written keeps it.
POISON = 99


def arguments_of(request: Json) -> dict[str, Array]:
    return {
        tensor["name"]: np.full(tensor["shape"], POISON).astype(TYPES[tensor["type"]])
        if tensor["role"] == "output"
        else from_wire(request["inputs"][tensor["name"]])
        for tensor in parameters_of(request["tensors"])
    }


def translator_for(request: Json) -> Translator:
    translator = Translator(request["tensors"])
    # Tensors get the names that they have in the function.
    for tensor in parameters_of(request["tensors"]):
        translator.names[tensor["name"]]
    return translator


def fits(session: Session, call: Call) -> bool:
    """Return whether its loops have our extents too. Raises unless it can be made at all."""
    schedule = session.names["sch"]
    try:
        blocks = {name: schedule.get(session.names[name]) for name in call.blocks}
    except ValueError as error:
        raise inexpressible("its block is gone") from error
    for reader, text in call.reads:
        buffer = session.value(text)
        sources = [region.source for region in blocks[reader].reads]
        if not any(
            s.name == buffer if isinstance(buffer, str) else s.same_as(buffer) for s in sources
        ):
            raise inexpressible("its block does not read that buffer")
    is_alike = True
    for block, extents, needed in call.nests:
        loops = [schedule.get(loop) for loop in schedule.get_loops(session.names[block])]
        theirs = [getattr(loop.extent, "value", None) for loop in loops]
        is_inner_part = len(theirs) >= needed and theirs == extents[-len(theirs) :]
        if len(theirs) != len(extents) and not is_inner_part:
            raise inexpressible("its block has other loops")
        is_alike &= theirs == extents
    return is_alike


def run(request: Json, tell: Tell) -> Json:
    function = function_of(request["tensors"])
    translator = translator_for(request)
    calls = []
    for number, step in enumerate(request["steps"]):
        try:
            calls.append(translator.translate(step))
        except UnansweredError as end:
            end.reply["step"] = number
            raise
    arrays = arguments_of(request)

    start = time.perf_counter()
    session = Session()
    session.run(*IMPORTS, *function, *translator.opening())
    is_alike = True
    for number, call in enumerate(calls):
        tell(step=number)
        is_alike &= fits(session, call)
        session.run(call.line)
    tell(step=None)
    tensors = {name: tvm.runtime.tensor(array) for name, array in arrays.items()}
    session.names["args"] = tensors.values()
    session.run(BUILD, RUN)
    seconds = time.perf_counter() - start
    outputs = [tensor["name"] for tensor in request["tensors"] if tensor["role"] == "output"]
    return {
        "outputs": {name: to_wire(tensors[name].numpy()) for name in outputs},
        "same_loops": is_alike,
        "seconds": seconds,
    }


def script(request: Json, expected: Json | None) -> list[str]:
    translator = translator_for(request)
    steps = [translator.translate(step).line for step in request["steps"]]
    arrays = arguments_of(request)
    lines = [*opening(IMPORTS, expected), "", "", *function_of(request["tensors"]), "", ""]
    lines += [*translator.opening(), *steps, BUILD, "args = ["]
    for name, array in arrays.items():
        unwritten = f'np.full({array.shape}, {POISON}, "{array.dtype.name}")'
        values = as_source(array) if name in request["inputs"] else unwritten
        lines.append(f"    tvm.runtime.tensor({values}),  # {name}")
    lines += ["]", RUN]
    if expected:
        lines += assertion(f"args[{list(arrays).index(expected['output'])}].numpy()", expected)
    return lines


def warm_up() -> None:
    """Does once what each fork would otherwise do for itself: start LLVM, and read its symbols."""
    index = {"op": "var", "type": "index", "name": "i"}
    tensor = {
        **{"name": "A", "role": "output", "type": "i64", "shape": [2], "reducer": None},
        **{"axes": [{"name": "i", "extent": 2}], "reduction_axes": [], "value": index},
    }
    inline = {"primitive": "compute_inline", "arguments": {"stage": {"stage": "A"}}, "result": None}
    for steps in ([], [inline]):
        with contextlib.suppress(UnansweredError):
            run({"tensors": [tensor], "steps": steps, "inputs": {}}, lambda **_: None)
