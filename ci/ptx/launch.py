"""Runs a PTX kernel in Tilesmith's interpreter, on NumPy's arrays."""

import json
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

INTERPRETER = Path(__file__).parents[2] / "build/bin/bench-ptx"

Array = np.ndarray[Any, Any]


class KernelFaultError(Exception):
    """The interpreter objects to the kernel, or cannot follow it."""


@dataclass(frozen=True)
class Output:
    """A tensor that the kernel must write whole, and may not read before it has."""

    shape: tuple[int, ...]
    dtype: Any = np.float32


@dataclass(frozen=True)
class Updated:
    """A tensor that the kernel reads and writes."""

    values: Array


Argument = Array | Output | Updated | int | float


@dataclass(frozen=True)
class Kernel:
    ptx: str
    entry: str
    threads: Sequence[int]
    shared_bytes: int = 0

    def run(self, blocks: Sequence[int], *arguments: Argument) -> tuple[list[Array], Any]:
        """The tensors that it wrote, and its counts."""
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "kernel.ptx").write_text(self.ptx)
            words = [word_for(each, folder / f"arg{i}.npy") for i, each in enumerate(arguments)]
            shape = [str(n) for axes in (blocks, self.threads) for n in [*axes, 1, 1][:3]]
            command = [INTERPRETER, folder / "kernel.ptx", self.entry, *shape]
            ran = subprocess.run(
                [*map(str, command), str(self.shared_bytes), *words],
                capture_output=True,
                text=True,
                check=False,
            )
            if ran.returncode != 0:
                raise KernelFaultError(ran.stderr)
            written = [word.split("=", 1)[1] for word in words if word.startswith(("out", "both"))]
            return [np.load(path) for path in written], json.loads(ran.stdout)


def word_for(argument: Argument, path: Path) -> str:
    if isinstance(argument, int | float):
        return repr(argument)
    if isinstance(argument, Output):
        role, values = "out", np.zeros(argument.shape, argument.dtype)
    elif isinstance(argument, Updated):
        role, values = "both", argument.values
    else:
        role, values = "in", argument
    np.save(path, values)
    return f"{role}={path}"
