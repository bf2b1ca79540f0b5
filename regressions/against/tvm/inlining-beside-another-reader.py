# This fails in TVM, from `pip install apache-tvm==0.27.0.post1`:
#   InternalError: Check failed: (it != flat_map_.end()) is false: Buffer A is used before its
#   definition (AllocBuffer/DeclBuffer/PrimFunc param)
import numpy as np
import tvm
from tvm.script import tirx as T


@T.prim_func(s_tir=True)
def main(C: T.Buffer((), "int32")):
    T.func_attr({"tirx.noalias": True})
    A = T.sblock_alloc_buffer((T.int64(1),), "int32")
    B = T.sblock_alloc_buffer((), "int32")
    for i in T.grid(T.int64(1)):
        with T.sblock("A"):
            v_i = T.axis.remap("S", [i])
            A[v_i] = T.int32(0)
    with T.sblock("B"):
        v_unit = T.axis.spatial(T.int64(1), T.int64(0))
        B[()] = A[T.int64(0)]
    with T.sblock("C"):
        v_unit = T.axis.spatial(T.int64(1), T.int64(0))
        C[()] = A[T.int64(0)]


sch = tvm.s_tir.Schedule(main, error_render_level="fast")
B = sch.get_sblock("B")
sch.reverse_compute_inline(B)
kernel = tvm.compile(sch.mod, "llvm")
args = [
    tvm.runtime.tensor(np.full((), 99, "int32")),  # C
]
kernel(*args)
