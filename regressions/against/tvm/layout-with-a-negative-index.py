# This fails in TVM, from `pip install apache-tvm==0.27.0.post1`:
#   InternalError: Check failed: (value >= 0) is false: cannot make uint from negative value -1
import numpy as np
import tvm
from tvm.script import tirx as T


@T.prim_func(s_tir=True)
def main(A: T.Buffer((T.int64(1), T.int64(1), T.int64(1)), "int32")):
    T.func_attr({"tirx.noalias": True})
    for i, j, k in T.grid(T.int64(1), T.int64(1), T.int64(1)):
        with T.sblock("A"):
            v_i, v_j, v_k = T.axis.remap("SSS", [i, j, k])
            A[v_i, v_j, v_k] = T.int32(0)


sch = tvm.s_tir.Schedule(main, error_render_level="fast")
A = sch.get_sblock("A")
reindex_0 = sch.reindex(A, ("write", 0))
sch.transform_layout(A, ("write", 0), lambda i0, i1, i2: [(T.int64(0) - i0)])
kernel = tvm.compile(sch.mod, "llvm")
args = [
    tvm.runtime.tensor(np.full((1, 1, 1), 99, "int32")),  # A
]
kernel(*args)
