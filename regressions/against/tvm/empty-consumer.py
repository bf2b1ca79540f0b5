# This fails in TVM, from `pip install apache-tvm==0.27.0.post1`:
#   InternalError: Check failed: (!info.dom.IsNothing()) is false:
import numpy as np
import tvm
from tvm.script import tirx as T


@T.prim_func(s_tir=True)
def main(A: T.Buffer((T.int64(0),), "float32")):
    T.func_attr({"tirx.noalias": True})
    for i, r in T.grid(T.int64(0), T.int64(1)):
        with T.sblock("A"):
            v_i, _v_r = T.axis.remap("SR", [i, r])
            with T.init():
                A[v_i] = T.float32(0)
            A[v_i] = (A[v_i] + T.float32(1.0))


sch = tvm.s_tir.Schedule(main, error_render_level="fast")
A = sch.get_sblock("A")
rfactor_0 = sch.rfactor(sch.get_loops(A)[-1], 0)
sch.reverse_compute_at(A, sch.get_loops(rfactor_0)[-1], preserve_unit_loops=True)
kernel = tvm.compile(sch.mod, "llvm")
args = [
    tvm.runtime.tensor(np.full((0,), 99, "float32")),  # A
]
kernel(*args)
