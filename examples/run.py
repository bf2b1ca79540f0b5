"""Runs an exported model once, from Python. It needs NumPy and nothing else.

tilesmith compile model.onnx -o model.so
python3 run.py model.so INPUT.npy... OUTPUT.npy...
"""

import ctypes as c
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

DL_CPU = 1
# By DLPack's type codes. NumPy has no bf16, so that is two opaque bytes.
NUMPY_KINDS = {0: "i", 1: "u", 2: "f", 4: "V", 6: "b"}
DL_CODES = {kind: code for code, kind in NUMPY_KINDS.items()}


class DLDataType(c.Structure):
    _fields_ = (("code", c.c_uint8), ("bits", c.c_uint8), ("lanes", c.c_uint16))


class DLTensor(c.Structure):
    _fields_ = (
        ("data", c.c_void_p),
        ("device_type", c.c_int32),
        ("device_id", c.c_int32),
        ("ndim", c.c_int32),
        ("dtype", DLDataType),
        ("shape", c.POINTER(c.c_int64)),
        ("strides", c.POINTER(c.c_int64)),
        ("byte_offset", c.c_uint64),
    )


class Error(c.Structure):
    _fields_ = (("message", c.c_char * 1024),)


class Port(c.Structure):
    _fields_ = (
        ("name", c.c_char_p),
        ("name_size", c.c_size_t),
        ("dtype", DLDataType),
        ("ndim", c.c_int32),
        ("shape", c.POINTER(c.c_int64)),
        ("pinned", c.c_void_p),
        ("seed", c.c_uint64),
    )


TENSORS = (c.POINTER(DLTensor), c.c_size_t)
RUN = c.CFUNCTYPE(c.c_int, c.c_void_p, *TENSORS, *TENSORS, c.POINTER(Error))


class Model(c.Structure):
    _fields_ = (
        ("abi_version", c.c_uint32),
        ("target", c.c_char_p),
        ("cpu", c.c_char_p),
        ("inputs", c.POINTER(Port)),
        ("input_count", c.c_size_t),
        ("outputs", c.POINTER(Port)),
        ("output_count", c.c_size_t),
        ("create", c.CFUNCTYPE(c.c_int, c.c_int, c.POINTER(c.c_void_p), c.POINTER(Error))),
        ("run", RUN),
        ("device", c.CFUNCTYPE(c.c_char_p, c.c_void_p)),
        ("destroy", c.CFUNCTYPE(None, c.c_void_p)),
        # Since version 2.
        ("sizes", c.c_void_p),
        ("size_count", c.c_size_t),
        ("input_details", c.c_void_p),
        ("output_details", c.c_void_p),
        ("run_and_keep", RUN),
    )


class TilesmithError(Exception):
    pass


def load(path: Path) -> Model:
    entry = c.CDLL(str(path.resolve())).tilesmith_model
    entry.restype = c.POINTER(Model)
    model: Model = entry().contents
    return model


def empty(port: Port | DLTensor) -> NDArray[Any]:
    dtype = f"{NUMPY_KINDS[port.dtype.code]}{port.dtype.bits // 8}"
    return np.empty(port.shape[: port.ndim], dtype)


def copy_of(kept: DLTensor) -> NDArray[Any]:
    array = empty(kept)
    if array.size > 0:
        steps = kept.strides[: kept.ndim] if kept.strides else []
        strides = [step * array.itemsize for step in steps] or None
        memory = memoryview((c.c_byte * array.nbytes).from_address(kept.data))
        array[...] = np.ndarray(array.shape, array.dtype, memory, strides=strides)
    return array


def tensor(array: NDArray[Any]) -> DLTensor:
    """A view of a dense array, which must outlive it."""
    if array.dtype.kind not in DL_CODES:
        raise TilesmithError(f"no tensor has the type {array.dtype}")
    return DLTensor(
        data=array.ctypes.data,
        device_type=DL_CPU,
        ndim=array.ndim,
        dtype=DLDataType(DL_CODES[array.dtype.kind], 8 * array.itemsize, 1),
        shape=(c.c_int64 * array.ndim)(*array.shape),
    )


class Context:
    """One for each Python thread. The interpreter's lock is released during a run."""

    def __init__(self, model: Model, threads: int = 0) -> None:
        self.model = model
        self.handle = c.c_void_p()
        self.call(model.create, threads, self.handle)

    def call(self, function: Any, *arguments: Any) -> None:
        error = Error()
        if function(*arguments, error) != 0:
            raise TilesmithError(error.message.decode(errors="replace"))

    def run(self, inputs: Sequence[NDArray[Any]]) -> list[NDArray[Any]]:
        dense = [np.require(array, array.dtype.newbyteorder("="), ["C", "A"]) for array in inputs]
        sources = (DLTensor * len(dense))(*map(tensor, dense))
        if self.model.abi_version >= 2 and self.model.size_count > 0:
            kept = (DLTensor * self.model.output_count)()
            self.call(self.model.run_and_keep, self.handle, sources, len(sources), kept, len(kept))
            return [copy_of(output) for output in kept]
        outputs = [empty(port) for port in self.model.outputs[: self.model.output_count]]
        results = (DLTensor * len(outputs))(*map(tensor, outputs))
        self.call(self.model.run, self.handle, sources, len(sources), results, len(results))
        return outputs

    def close(self) -> None:
        self.model.destroy(self.handle)
        self.handle = c.c_void_p()


def main(library: str, *files: str) -> None:
    model = load(Path(library))
    if len(files) != model.input_count + model.output_count:
        raise TilesmithError("name a file for each input, and then for each output")
    with closing(Context(model)) as context:
        outputs = context.run([np.load(file) for file in files[: model.input_count]])
    for file, output in zip(files[model.input_count :], outputs, strict=True):
        np.save(file, output)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    try:
        main(*sys.argv[1:])
    except (TilesmithError, OSError) as failure:
        sys.exit(f"error: {failure}")
