# This fails in TVM, from `pip install apache-tvm==0.27.0.post1`:
#   InternalError: Check failed: (required.CanProveSinglePoint(analyzer_ref) &&
#   analyzer->CanProveEqual(provided.min(), required.min())) is false:
import numpy as np
import tvm
from tvm.script import tirx as T


@T.prim_func(s_tir=True)
def main(A: T.Buffer((T.int64(2), T.int64(1)), "int32"), B: T.Buffer((T.int64(2),), "int32")):
    T.func_attr({"tirx.noalias": True})
    for i in T.grid(T.int64(2)):
        with T.sblock("B"):
            v_i = T.axis.remap("S", [i])
            B[v_i] = A[T.int64(0), T.int64(0)]


sch = tvm.s_tir.Schedule(main, error_render_level="fast")
B = sch.get_sblock("B")
cache_read_0 = sch.cache_read(B, "A", 'shared', consumer_blocks=[B])
sch.reverse_compute_at(B, sch.get_loops(cache_read_0)[-1], preserve_unit_loops=True)
kernel = tvm.compile(sch.mod, "llvm")
args = [
    tvm.runtime.tensor(np.array([0, 0], "int32").reshape((2, 1))),  # A
    tvm.runtime.tensor(np.full((2,), 99, "int32")),  # B
]
kernel(*args)
