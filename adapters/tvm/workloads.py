"""A workload as a TensorIR function, with one block for each definition."""

import keyword
import re
from collections.abc import Iterator

from adapters.protocol import Json, inexpressible
from adapters.tvm.expressions import DTYPES, constant, spelt

# A script's own names, and those that read as digits.
RESERVED = {"T", "tvm", "np", "ctypes", "sch", "main", "args", "actual", "range", "print", *"_lIO"}


class Names(dict[str, str]):
    """Gives each name a Python variable of its own."""

    def __missing__(self, name: str) -> str:
        variable = re.sub(r"\W", "_", name)
        while variable in RESERVED or keyword.iskeyword(variable) or variable in self.values():
            variable += "_"
        self[name] = variable
        return variable


def shape_of(tensor: Json) -> str:
    extents = [constant("index", extent) for extent in tensor["shape"]]
    return f"({', '.join(extents)}{',' if len(extents) == 1 else ''})"


def parameters_of(tensors: list[Json]) -> list[Json]:
    return [tensor for tensor in tensors if tensor["role"] != "let"]


def finds_index(tensor: Json) -> bool:
    return tensor.get("reducer") in ("argmax", "argmin")


def identity_of(reducer: str, type_name: str) -> str:
    if reducer in ("sum", "prod"):
        return constant(type_name, int(reducer == "prod"))
    if type_name == "bool":
        return constant(type_name, int("min" in reducer))
    return f'T.{"max" if "min" in reducer else "min"}_value("{DTYPES[type_name]}")'


def search(tensor: Json, at: str, term: str, names: Names) -> list[str]:
    """In the form that TVM's own argmax has. The first index wins a tie in any order."""
    index, best = names[tensor["name"]] + at, names[tensor["name"] + ".best"] + at
    place = names["v_" + tensor["reduction_axes"][0]["name"]]
    beats = ">" if tensor["reducer"] == "argmax" else "<"
    new_index, new_best = names["new.index"], names["new.best"]
    stays = f"T.Or({best} {beats} {term}, T.And({best} == {term}, {index} < {place}))"
    dtype = DTYPES[tensor["value"]["type"]]
    return [
        "with T.init():",
        f"    {index} = T.int64(0)",
        f"    {best} = {identity_of(tensor['reducer'], tensor['value']['type'])}",
        f"{new_index}: T.let[T.int64] = T.Select({stays}, {index}, {place})",
        f"{new_best}: T.let[T.{dtype}] = T.Select({best} {beats} {term}, {best}, {term})",
        f"{index} = {new_index}",
        f"{best} = {new_best}",
    ]


def stores_of(tensor: Json, names: Names) -> list[str]:
    axes = tensor["axes"] + tensor["reduction_axes"]
    variables = {axis["name"]: names["v_" + axis["name"]] for axis in axes}
    at = f"[{', '.join(variables[axis['name']] for axis in tensor['axes']) or '()'}]"
    element, reducer = names[tensor["name"]] + at, tensor["reducer"]
    term = spelt(tensor["value"], {**names, **variables})
    if reducer is None:
        return [f"{element} = {term}"]
    if finds_index(tensor):
        return search(tensor, at, term, names)
    op = {"sum": "+", "prod": "*", "maximum": "max", "minimum": "min"}[reducer]
    operands = [{"op": "var", "type": tensor["type"], "name": name} for name in "ab"]
    step = spelt(
        {"op": op, "type": tensor["type"], "operands": operands}, {"a": element, "b": term}
    )
    start = identity_of(reducer, tensor["type"])
    return ["with T.init():", f"    {element} = {start}", f"{element} = {step}"]


def nest_of(tensor: Json, names: Names) -> Iterator[str]:
    axes = tensor["axes"] + tensor["reduction_axes"]
    if any(axis["extent"] == 0 for axis in tensor["reduction_axes"]):
        raise inexpressible("an empty reduction never starts")
    block = [f'with T.sblock("{tensor["name"]}"):']
    if not axes:
        yield from [*block, f"    {names['v_unit']} = T.axis.spatial(T.int64(1), T.int64(0))"]
        yield from (f"    {line}" for line in stores_of(tensor, names))
        return
    loops = ", ".join(names[axis["name"]] for axis in axes)
    extents = ", ".join(constant("index", axis["extent"]) for axis in axes)
    kinds = "S" * len(tensor["axes"]) + "R" * len(tensor["reduction_axes"])
    stores = stores_of(tensor, names)
    words = re.findall(r"\w+", " ".join(stores))
    bound = ["v_" + axis["name"] for axis in axes]
    variables = ", ".join(names[name if names[name] in words else "_" + name] for name in bound)
    yield f"for {loops} in T.grid({extents}):"
    yield f"    {block[0]}"
    yield f'        {variables} = T.axis.remap("{kinds}", [{loops}])'
    yield from (f"        {line}" for line in stores)


def function_of(tensors: list[Json]) -> list[str]:
    names = Names()
    types = {t["name"]: f'{shape_of(t)}, "{DTYPES[t["type"]]}"' for t in tensors}
    parameters = [
        f"{names[t['name']]}: T.Buffer({types[t['name']]})" for t in parameters_of(tensors)
    ]
    body = ['T.func_attr({"tirx.noalias": True})']
    for tensor in tensors:
        name = tensor["name"]
        if tensor["role"] == "let":
            body.append(f"{names[name]} = T.sblock_alloc_buffer({types[name]})")
        if finds_index(tensor):
            best = f'{shape_of(tensor)}, "{DTYPES[tensor["value"]["type"]]}"'
            body.append(f"{names[name + '.best']} = T.sblock_alloc_buffer({best})")
    nests = [line for tensor in tensors if "value" in tensor for line in nest_of(tensor, names)]
    # A lone block would be taken for the root.
    root = ['with T.sblock("root"):', *(f"    {line}" for line in body[1:] + nests)]
    lines = [body[0], *root] if nests[0].startswith("with") else body + nests
    return [
        "@T.prim_func(s_tir=True)",
        f"def main({', '.join(parameters)}):",
        *(f"    {line}" for line in lines),
    ]
