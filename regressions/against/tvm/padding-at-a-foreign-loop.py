# This fails in TVM, from `pip install apache-tvm==0.27.0.post1`:
#   InternalError: Check failed: (in_bound_filling_pos.defined()) is false:
import numpy as np
import tvm
from tvm.script import tirx as T


@T.prim_func(s_tir=True)
def main(A: T.Buffer((), "float32"), B: T.Buffer((T.int64(1),), "float32")):
    T.func_attr({"tirx.noalias": True})
    C = T.sblock_alloc_buffer((), "float32")
    D = T.sblock_alloc_buffer((), "float32")
    for i in T.grid(T.int64(1)):
        with T.sblock("B"):
            v_i = T.axis.remap("S", [i])
            B[v_i] = T.pow((T.min(T.abs((A[()] + T.if_then_else((T.Cast("float32", v_i) == T.float32(-2.0)), T.Cast("float32", v_i), T.float32(4.0)))), T.float32(4.0)) + T.float32(0.5)), T.float32(-2.0))
    with T.sblock("C"):
        v_unit = T.axis.spatial(T.int64(1), T.int64(0))
        C[()] = T.max(A[()], T.float32(0.0))
    with T.sblock("D"):
        v_unit = T.axis.spatial(T.int64(1), T.int64(0))
        D[()] = T.max(C[()], T.float32(0.0))


sch = tvm.s_tir.Schedule(main, error_render_level="fast")
D = sch.get_sblock("D")
B = sch.get_sblock("B")
sch.decompose_padding(D, sch.get_loops(B)[-1])
kernel = tvm.compile(sch.mod, "llvm")
args = [
    tvm.runtime.tensor(np.array([0.0], "float32").reshape(())),  # A
    tvm.runtime.tensor(np.full((1,), 99, "float32")),  # B
]
kernel(*args)
