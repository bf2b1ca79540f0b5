# This fails in TVM, from `pip install apache-tvm==0.27.0.post1`:
#   InternalError: Check failed: (node.defined()) is false: Cannot dispatch a null expression
import numpy as np
import tvm
from tvm.script import tirx as T


@T.prim_func(s_tir=True)
def main(B: T.Buffer((T.int64(2),), "int32")):
    T.func_attr({"tirx.noalias": True})
    A = T.sblock_alloc_buffer((T.int64(1),), "int32")
    for i in T.grid(T.int64(1)):
        with T.sblock("A"):
            v_i = T.axis.remap("S", [i])
            A[v_i] = T.int32(0)
    for i in T.grid(T.int64(2)):
        with T.sblock("B"):
            v_i = T.axis.remap("S", [i])
            B[v_i] = A[T.int64(0)]


sch = tvm.s_tir.Schedule(main, error_render_level="fast")
B = sch.get_sblock("B")
sch.reverse_compute_inline(B)
kernel = tvm.compile(sch.mod, "llvm")
args = [
    tvm.runtime.tensor(np.full((2,), 99, "int32")),  # B
]
kernel(*args)
