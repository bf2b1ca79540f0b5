"""Arrays on the wire, in NumPy, and in a script."""

import textwrap
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from adapters.protocol import Json

Array = NDArray[Any]

TYPES = {
    "bool": "bool",
    "bf16": np.dtype(ml_dtypes.bfloat16).name,
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
}


def from_wire(array: Json) -> Array:
    return np.frombuffer(bytearray.fromhex(array["hex"]), TYPES[array["type"]]).reshape(
        array["shape"]
    )


def to_wire(array: Array) -> Json:
    name = next(name for name, dtype in TYPES.items() if dtype == array.dtype.name)
    return {"type": name, "shape": array.shape, "hex": array.tobytes().hex()}


def as_source(array: Array) -> str:
    """An expression that needs `np`, and for bfloat16 that `ml_dtypes` has been imported."""
    values = ", ".join(str(value) for value in array.flat)
    if array.dtype.name == "bfloat16":
        values = ", ".join(repr(float(value)) for value in array.flat)
    values = values.replace("inf", "np.inf").replace("nan", "np.nan")
    reshaping = "" if array.ndim == 1 else f".reshape({array.shape})"
    lines = "\n    ".join(textwrap.wrap(values, 80))
    return f'np.array([{lines}], "{array.dtype.name}"){reshaping}'


def opening(imports: list[str], expected: Json | None) -> list[str]:
    """A wrong value may come of memory that was never written, which is often 0 by luck."""
    if not expected or "between" not in expected:
        return imports
    poison = "ctypes.CDLL(None).mallopt(-6, 165)  # M_PERTURB: glibc fills new memory with 0x5a."
    return ["import ctypes", "", *imports, "", poison]


def assertion(values: str, expected: Json) -> list[str]:
    """Lines that fail unless the array `values` is as expected."""
    lines = [f"actual = {values}", "print(actual)"]
    if "between" not in expected:
        return [*lines, f"assert actual.shape == {tuple(expected['shape'])}, actual.shape"]
    low, high = (end.replace("inf", "np.inf") for end in expected["between"])
    element = f"actual.item({expected['offset']})"
    test = f"{element} == {low}" if low == high else f"{low} <= {element} <= {high}"
    return [*lines, f"assert {test}, {element}"]


def heading(compiler: str, requirement: str, detail: str) -> list[str]:
    said = textwrap.wrap(detail.partition("\n")[0][:400], 94)
    return [
        f"# This fails in {compiler}, from `pip install {requirement}`:",
        *(f"#   {line}" for line in said),
    ]
