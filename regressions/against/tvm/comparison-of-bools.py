# This fails in TVM, from `pip install apache-tvm==0.27.0.post1`:
#   InternalError: LLVM module verification failed with the following errors:
import numpy as np
import tvm
from tvm.script import tirx as T


@T.prim_func(s_tir=True)
def main(A: T.Buffer((T.int64(2),), "int32")):
    T.func_attr({"tirx.noalias": True})
    for i in T.grid(T.int64(2)):
        with T.sblock("A"):
            v_i = T.axis.remap("S", [i])
            A[v_i] = T.Cast("int32", ((v_i != T.int64(0)) == T.bool(False)))


sch = tvm.s_tir.Schedule(main, error_render_level="fast")
kernel = tvm.compile(sch.mod, "llvm")
args = [
    tvm.runtime.tensor(np.full((2,), 99, "int32")),  # A
]
kernel(*args)
