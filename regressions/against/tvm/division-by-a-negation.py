# This fails in TVM, from `pip install apache-tvm==0.27.0.post1`:
#   InternalError: Check failed: y != 0 (0 vs. 0) :
import numpy as np
import tvm
from tvm.script import tirx as T


@T.prim_func(s_tir=True)
def main(B: T.Buffer((T.int64(1),), "uint8")):
    T.func_attr({"tirx.noalias": True})
    with T.sblock("root"):
        A = T.sblock_alloc_buffer((), "float32")
        with T.sblock("A"):
            v_unit = T.axis.spatial(T.int64(1), T.int64(0))
            A[()] = T.float32(0.0)
        for i in T.grid(T.int64(1)):
            with T.sblock("B"):
                v_i = T.axis.remap("S", [i])
                B[v_i] = T.if_then_else((T.uint8(0) - T.Cast("uint8", A[()])) == T.uint8(0), T.uint8(0), (T.Cast("uint8", A[()]) // (T.uint8(0) - T.Cast("uint8", A[()]))))


sch = tvm.s_tir.Schedule(main, error_render_level="fast")
B = sch.get_sblock("B")
A = sch.get_sblock("A")
reindex_0 = sch.reindex(B, sch.get(A).writes[0].source)
kernel = tvm.compile(sch.mod, "llvm")
args = [
    tvm.runtime.tensor(np.full((1,), 99, "uint8")),  # B
]
kernel(*args)
