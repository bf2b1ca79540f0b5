# This fails in TVM, from `pip install apache-tvm==0.27.0.post1`:
#   KeyError: 'key is not in Map'
import numpy as np
import tvm
from tvm.script import tirx as T


@T.prim_func(s_tir=True)
def main(A: T.Buffer((T.int64(1), T.int64(1), T.int64(1), T.int64(2), T.int64(1)), "int32"), B: T.Buffer((T.int64(1), T.int64(1), T.int64(1), T.int64(2), T.int64(1)), "int32")):
    T.func_attr({"tirx.noalias": True})
    for i, j, k, l_, m in T.grid(T.int64(1), T.int64(1), T.int64(1), T.int64(2), T.int64(1)):
        with T.sblock("B"):
            v_i, v_j, v_k, v_l, v_m = T.axis.remap("SSSSS", [i, j, k, l_, m])
            B[v_i, v_j, v_k, v_l, v_m] = A[v_i, v_j, v_k, v_l, v_m]


sch = tvm.s_tir.Schedule(main, error_render_level="fast")
B = sch.get_sblock("B")
reindex_0 = sch.reindex(B, "A")
sch.transform_layout(reindex_0, ("write", 0), lambda i0, i1, i2, i3, i4: [])
kernel = tvm.compile(sch.mod, "llvm")
args = [
    tvm.runtime.tensor(np.array([0, 0], "int32").reshape((1, 1, 1, 2, 1))),  # A
    tvm.runtime.tensor(np.full((1, 1, 1, 2, 1), 99, "int32")),  # B
]
kernel(*args)
