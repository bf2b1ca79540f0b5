# This fails in TVM, from `pip install apache-tvm==0.27.0.post1`:
#   InternalError: Check failed: buffer->shape.size() == region.size() (3 vs. 4) : Buffer rank and
#   region dimension mismatch
import numpy as np
import tvm
from tvm.script import tirx as T


@T.prim_func(s_tir=True)
def main(A: T.Buffer((T.int64(1), T.int64(2)), "float32")):
    T.func_attr({"tirx.noalias": True})
    for i, j, r in T.grid(T.int64(1), T.int64(2), T.int64(1)):
        with T.sblock("A"):
            v_i, v_j, _v_r = T.axis.remap("SSR", [i, j, r])
            with T.init():
                A[v_i, v_j] = T.float32(0)
            A[v_i, v_j] = (A[v_i, v_j] + T.float32(1.0))


sch = tvm.s_tir.Schedule(main, error_render_level="fast")
A = sch.get_sblock("A")
rfactor_0 = sch.rfactor(sch.get_loops(A)[-1], 0)
rfactor_1 = sch.rfactor(sch.get_loops(A)[-1], 0)
sch.transform_layout(rfactor_1, ("write", 0), lambda i0, i1, i2: [i0, i1, i2, i1])
[rfactor_1] = sch.get_child_blocks(sch.loop_partition(sch.get_loops(rfactor_1)[-2], [None, 1])[0])
kernel = tvm.compile(sch.mod, "llvm")
args = [
    tvm.runtime.tensor(np.full((1, 2), 99, "float32")),  # A
]
kernel(*args)
