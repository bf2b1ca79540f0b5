# This fails in TVM, from `pip install apache-tvm==0.27.0.post1`:
#   InternalError: Check failed: (ffi::StructuralEqual()(value->ty, var->ty)) is false:
import numpy as np
import tvm
from tvm.script import tirx as T


@T.prim_func(s_tir=True)
def main(A: T.Buffer((), "int64")):
    T.func_attr({"tirx.noalias": True})
    A_best = T.sblock_alloc_buffer((), "bfloat16")
    for r in T.grid(T.int64(1)):
        with T.sblock("A"):
            v_r = T.axis.remap("R", [r])
            with T.init():
                A[()] = T.int64(0)
                A_best[()] = T.min_value("bfloat16")
            new_index: T.let[T.int64] = T.Select(T.Or(A_best[()] > T.bfloat16(0.0), T.And(A_best[()] == T.bfloat16(0.0), A[()] < v_r)), A[()], v_r)
            new_best: T.let[T.bfloat16] = T.Select(A_best[()] > T.bfloat16(0.0), A_best[()], T.bfloat16(0.0))
            A[()] = new_index
            A_best[()] = new_best


sch = tvm.s_tir.Schedule(main, error_render_level="fast")
kernel = tvm.compile(sch.mod, "llvm")
args = [
    tvm.runtime.tensor(np.full((), 99, "int64")),  # A
]
kernel(*args)
