# This fails in TVM, from `pip install apache-tvm==0.27.0.post1`:
#   InternalError: Check failed: (outer->body.get() == inner) is false:
import numpy as np
import tvm
from tvm.script import tirx as T


@T.prim_func(s_tir=True)
def main(A: T.Buffer((), "int32"), C: T.Buffer((T.int64(1),), "float32")):
    T.func_attr({"tirx.noalias": True})
    with T.sblock("root"):
        B = T.sblock_alloc_buffer((), "float32")
        with T.sblock("B"):
            v_unit = T.axis.spatial(T.int64(1), T.int64(0))
            B[()] = T.Cast("float32", A[()])
        for i in T.grid(T.int64(1)):
            with T.sblock("C"):
                v_i = T.axis.remap("S", [i])
                C[v_i] = B[()]


sch = tvm.s_tir.Schedule(main, error_render_level="fast")
B = sch.get_sblock("B")
C = sch.get_sblock("C")
sch.reverse_compute_at(B, sch.get_loops(C)[-1], preserve_unit_loops=True)
reindex_1 = sch.reindex(B, "A")
kernel = tvm.compile(sch.mod, "llvm")
args = [
    tvm.runtime.tensor(np.array([0], "int32").reshape(())),  # A
    tvm.runtime.tensor(np.full((1,), 99, "float32")),  # C
]
kernel(*args)
