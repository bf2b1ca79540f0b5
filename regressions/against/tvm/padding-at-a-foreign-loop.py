# This fails in TVM, from `pip install apache-tvm==0.27.0.post1`:
#   InternalError: Check failed: (in_bound_filling_pos.defined()) is false:
import numpy as np
import tvm
from tvm.script import tirx as T


@T.prim_func(s_tir=True)
def main(A: T.Buffer((T.int64(1),), "float32")):
    T.func_attr({"tirx.noalias": True})
    B = T.sblock_alloc_buffer((), "float32")
    for i in T.grid(T.int64(1)):
        with T.sblock("A"):
            v_i = T.axis.remap("S", [i])
            A[v_i] = T.float32(0.0)
    with T.sblock("B"):
        v_unit = T.axis.spatial(T.int64(1), T.int64(0))
        B[()] = T.float32(0.0)


sch = tvm.s_tir.Schedule(main, error_render_level="fast")
B = sch.get_sblock("B")
A = sch.get_sblock("A")
sch.decompose_padding(B, sch.get_loops(A)[-1])
kernel = tvm.compile(sch.mod, "llvm")
args = [
    tvm.runtime.tensor(np.full((1,), 99, "float32")),  # A
]
kernel(*args)
