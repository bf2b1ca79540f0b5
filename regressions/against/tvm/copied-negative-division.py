# This fails in TVM, from `pip install apache-tvm==0.27.0.post1`:
#   InternalError: Check failed: (allow_override) is false: Binding of variable rmod as I.Range(0,
#   1) conflicts with previous binding as ir.Range(0x...)
import numpy as np
import tvm
from tvm.script import tirx as T


@T.prim_func(s_tir=True)
def main(A: T.Buffer((T.int64(4),), "int32")):
    T.func_attr({"tirx.noalias": True})
    for i in T.grid(T.int64(4)):
        with T.sblock("A"):
            v_i = T.axis.remap("S", [i])
            A[v_i] = T.Cast("int32", T.Select((v_i * 2) % -2 < T.int64(0), ((v_i * 2) % -2) - -2, ((v_i * 2) % -2)))


sch = tvm.s_tir.Schedule(main, error_render_level="fast")
A = sch.get_sblock("A")
[A] = sch.get_child_blocks(sch.loop_partition(sch.get_loops(A)[-1], [1, 1])[0])
kernel = tvm.compile(sch.mod, "llvm")
args = [
    tvm.runtime.tensor(np.full((4,), 99, "int32")),  # A
]
kernel(*args)
