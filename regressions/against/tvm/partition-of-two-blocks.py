# This fails in TVM, from `pip install apache-tvm==0.27.0.post1`:
#   Segmentation fault
import numpy as np
import tvm
from tvm.script import tirx as T


@T.prim_func(s_tir=True)
def main(B: T.Buffer((T.int64(1), T.int64(1), T.int64(1)), "float32")):
    T.func_attr({"tirx.noalias": True})
    A = T.sblock_alloc_buffer((T.int64(1), T.int64(1), T.int64(1)), "float32")
    for i, j, k in T.grid(T.int64(1), T.int64(1), T.int64(1)):
        with T.sblock("A"):
            v_i, v_j, v_k = T.axis.remap("SSS", [i, j, k])
            A[v_i, v_j, v_k] = T.float32(0.0)
    for i, j, k in T.grid(T.int64(1), T.int64(1), T.int64(1)):
        with T.sblock("B"):
            v_i, v_j, v_k = T.axis.remap("SSS", [i, j, k])
            B[v_i, v_j, v_k] = A[T.int64(0), T.int64(0), T.int64(0)]


sch = tvm.s_tir.Schedule(main, error_render_level="fast")
A = sch.get_sblock("A")
B = sch.get_sblock("B")
sch.merge(sch.get_loops(A)[-1], sch.get_loops(B)[-1])
[A, B] = sch.get_child_blocks(sch.loop_partition(sch.get_loops(A)[-1], [None])[0])
kernel = tvm.compile(sch.mod, "llvm")
args = [
    tvm.runtime.tensor(np.full((1, 1, 1), 99, "float32")),  # B
]
kernel(*args)
