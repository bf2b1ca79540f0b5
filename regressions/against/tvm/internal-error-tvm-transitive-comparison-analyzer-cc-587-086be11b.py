# This fails in TVM, from `pip install apache-tvm==0.27.0.post1`:
#   InternalError: Check failed: (allow_override) is false: Binding of variable rmod as I.Range(0,
#   1) conflicts with previous binding as ir.Range(0x...)
import numpy as np
import tvm
from tvm.script import tirx as T


@T.prim_func(s_tir=True)
def main(Index: T.Buffer((T.int64(4),), "int64")):
    T.func_attr({"tirx.noalias": True})
    for k in T.grid(T.int64(4)):
        with T.sblock("Index"):
            v_k = T.axis.remap("S", [k])
            Index[v_k] = T.Select((v_k * 2) % -2 < T.int64(0), ((v_k * 2) % -2) - -2, ((v_k * 2) % -2))


sch = tvm.s_tir.Schedule(main, error_render_level="fast")
Index = sch.get_sblock("Index")
[Index] = sch.get_child_blocks(sch.loop_partition(sch.get_loops(Index)[-1], [1, 1])[0])
kernel = tvm.compile(sch.mod, "llvm")
args = [
    tvm.runtime.tensor(np.full((4,), 99, "int64")),  # Index
]
kernel(*args)
