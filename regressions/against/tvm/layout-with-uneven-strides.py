# This fails in TVM, from `pip install apache-tvm==0.27.0.post1`:
#   InternalError: Check failed: (analyzer_->CanProveEqual(sum_expr->args[i - 1]->scale,
#   expected_scale)) is false:
import numpy as np
import tvm
from tvm.script import tirx as T


@T.prim_func(s_tir=True)
def main(B: T.Buffer((), "float32")):
    T.func_attr({"tirx.noalias": True})
    A = T.sblock_alloc_buffer((T.int64(5), T.int64(1), T.int64(1)), "float32")
    for i, j, k in T.grid(T.int64(5), T.int64(1), T.int64(1)):
        with T.sblock("A"):
            v_i, v_j, v_k = T.axis.remap("SSS", [i, j, k])
            A[v_i, v_j, v_k] = T.float32(0.0)
    with T.sblock("B"):
        v_unit = T.axis.spatial(T.int64(1), T.int64(0))
        B[()] = A[T.int64(0), T.int64(0), T.int64(0)]


sch = tvm.s_tir.Schedule(main, error_render_level="fast")
A = sch.get_sblock("A")
sch.transform_layout(A, ("write", 0), lambda i0, i1, i2: [((i1 * 4) + i0)])
kernel = tvm.compile(sch.mod, "llvm")
args = [
    tvm.runtime.tensor(np.full((), 99, "float32")),  # B
]
kernel(*args)
