# This fails in TVM, from `pip install apache-tvm==0.27.0.post1`:
#   InternalError: Check failed: lanes > 1 (1 vs. 1) :
import numpy as np
import tvm
from tvm.script import tirx as T


@T.prim_func(s_tir=True)
def main(A: T.Buffer((T.int64(1),), "int32")):
    T.func_attr({"tirx.noalias": True})
    for i in T.grid(T.int64(1)):
        with T.sblock("A"):
            v_i = T.axis.remap("S", [i])
            A[v_i] = T.int32(0)


sch = tvm.s_tir.Schedule(main, error_render_level="fast")
A = sch.get_sblock("A")
sch.vectorize(sch.get_loops(A)[-1])
sch.annotate(sch.get_loops(A)[-1], 'prefetch_bytes', 64)
kernel = tvm.compile(sch.mod, "llvm")
args = [
    tvm.runtime.tensor(np.full((1,), 99, "int32")),  # A
]
kernel(*args)
