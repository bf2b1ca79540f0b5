# This fails in TVM, from `pip install apache-tvm==0.27.0.post1`:
#   InternalError: Check failed: (args.size() == initial_indices_orig.size()) is false:
import numpy as np
import tvm
from tvm.script import tirx as T


@T.prim_func(s_tir=True)
def main(B: T.Buffer((), "float32")):
    T.func_attr({"tirx.noalias": True})
    with T.sblock("root"):
        A = T.sblock_alloc_buffer((), "float32")
        with T.sblock("A"):
            v_unit = T.axis.spatial(T.int64(1), T.int64(0))
            A[()] = T.float32(0.0)
        with T.sblock("B"):
            v_unit = T.axis.spatial(T.int64(1), T.int64(0))
            B[()] = A[()]


sch = tvm.s_tir.Schedule(main, error_render_level="fast")
A = sch.get_sblock("A")
sch.transform_layout(A, ("write", 0), lambda i0, i1, i2: [])
kernel = tvm.compile(sch.mod, "llvm")
args = [
    tvm.runtime.tensor(np.full((), 99, "float32")),  # B
]
kernel(*args)
