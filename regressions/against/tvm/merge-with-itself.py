# This fails in TVM, from `pip install apache-tvm==0.27.0.post1`:
#   Segmentation fault
import numpy as np
import tvm
from tvm.script import tirx as T


@T.prim_func(s_tir=True)
def main(A: T.Buffer((T.int64(1),), "float32")):
    T.func_attr({"tirx.noalias": True})
    for i in T.grid(T.int64(1)):
        with T.sblock("A"):
            v_i = T.axis.remap("S", [i])
            A[v_i] = T.float32(0.0)


sch = tvm.s_tir.Schedule(main, error_render_level="fast")
A = sch.get_sblock("A")
sch.merge(sch.get_loops(A)[-1], sch.get_loops(A)[-1])
kernel = tvm.compile(sch.mod, "llvm")
args = [
    tvm.runtime.tensor(np.full((1,), 99, "float32")),  # A
]
kernel(*args)
