"""The kinds of case on which the two readers differ, and which of them is then set aside.

Each is settled by the specification's words, or else by what PyTorch computes. A difference of no
kind in this list is a finding, blamed on `readers`.
"""

from adapters.onnxruntime.settled import (
    attention,
    drawn,
    floats,
    integers,
    loops,
    resize,
    sampling,
    selection,
    windows,
)

__all__ = [
    "attention",
    "drawn",
    "floats",
    "integers",
    "loops",
    "resize",
    "sampling",
    "selection",
    "windows",
]
