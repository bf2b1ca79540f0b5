# This fails in TVM, from `pip install apache-tvm==0.27.0.post1`:
#   InternalError: Check failed: (analyzer_->CanProveEqual(prim::IntegerAbs(source->scale), 1)) is
#   false:
import numpy as np
import tvm
from tvm.script import tirx as T


@T.prim_func(s_tir=True)
def main(A: T.Buffer((T.int64(1), T.int64(1), T.int64(1)), "float32"), B: T.Buffer((T.int64(1),), "float32")):
    T.func_attr({"tirx.noalias": True})
    for i in T.grid(T.int64(1)):
        with T.sblock("B"):
            v_i = T.axis.remap("S", [i])
            B[v_i] = A[T.int64(0), T.int64(0), (v_i * 2)]


sch = tvm.s_tir.Schedule(main, error_render_level="fast")
B = sch.get_sblock("B")
cache_read_0 = sch.cache_read(B, "A", 'shared', consumer_blocks=[B])
sch.reverse_compute_at(B, sch.get_loops(cache_read_0)[-3], preserve_unit_loops=True)
kernel = tvm.compile(sch.mod, "llvm")
args = [
    tvm.runtime.tensor(np.array([0.0], "float32").reshape((1, 1, 1))),  # A
    tvm.runtime.tensor(np.full((1,), 99, "float32")),  # B
]
kernel(*args)
