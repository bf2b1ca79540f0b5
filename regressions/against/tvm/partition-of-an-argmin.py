# This fails in TVM, from `pip install apache-tvm==0.27.0.post1`:
#   InternalError: Check failed: (prim::ExprDeepEqual()(it->second, info)) is false: Trying to
#   update var 'new_index' with a different value: original=T.Select(A_best[T.int64(0)] < 0 or
#   A_best[T.int64(0)] == 0 and A[T.int64(0)] < T.int64(0), A[T.int64(0)], T.int64(0)),
#   new=T.Select(A_best[T.int64(1)] < 0 or A_best[T.int64(1)] == 0 and A[T.int64(1)] < T.int64(0),
#   A[T.int64(1)], T.int64(0))
import numpy as np
import tvm
from tvm.script import tirx as T


@T.prim_func(s_tir=True)
def main(A: T.Buffer((T.int64(2),), "int64")):
    T.func_attr({"tirx.noalias": True})
    A_best = T.sblock_alloc_buffer((T.int64(2),), "int32")
    for i, r in T.grid(T.int64(2), T.int64(1)):
        with T.sblock("A"):
            v_i, v_r = T.axis.remap("SR", [i, r])
            with T.init():
                A[v_i] = T.int64(0)
                A_best[v_i] = T.max_value("int32")
            new_index: T.let[T.int64] = T.Select(T.Or(A_best[v_i] < T.int32(0), T.And(A_best[v_i] == T.int32(0), A[v_i] < v_r)), A[v_i], v_r)
            new_best: T.let[T.int32] = T.Select(A_best[v_i] < T.int32(0), A_best[v_i], T.int32(0))
            A[v_i] = new_index
            A_best[v_i] = new_best


sch = tvm.s_tir.Schedule(main, error_render_level="fast")
A = sch.get_sblock("A")
[A] = sch.get_child_blocks(sch.loop_partition(sch.get_loops(A)[-2], [None, 1])[0])
kernel = tvm.compile(sch.mod, "llvm")
args = [
    tvm.runtime.tensor(np.full((2,), 99, "int64")),  # A
]
kernel(*args)
