# This fails in TVM, from `pip install apache-tvm==0.27.0.post1`:
#   TypeError: Check failed: (a_ty->dtype == b_ty->dtype) is false: mismatched types. int64 vs.
#   int32
import numpy as np
import tvm
from tvm.script import tirx as T


@T.prim_func(s_tir=True)
def main(B: T.Buffer((T.int64(2),), "float32")):
    T.func_attr({"tirx.noalias": True})
    A = T.sblock_alloc_buffer((T.int64(3),), "float32")
    for i in T.grid(T.int64(3)):
        with T.sblock("A"):
            v_i = T.axis.remap("S", [i])
            A[v_i] = T.float32(0.0)
    for i in T.grid(T.int64(2)):
        with T.sblock("B"):
            v_i = T.axis.remap("S", [i])
            B[v_i] = (A[v_i] + A[(v_i + 1)])


sch = tvm.s_tir.Schedule(main, error_render_level="fast")
A = sch.get_sblock("A")
B = sch.get_sblock("B")
sch.compute_at(A, sch.get_loops(B)[-1], preserve_unit_loops=True)
sch.rolling_buffer(A, 0)
kernel = tvm.compile(sch.mod, "llvm")
args = [
    tvm.runtime.tensor(np.full((2,), 99, "float32")),  # B
]
kernel(*args)
