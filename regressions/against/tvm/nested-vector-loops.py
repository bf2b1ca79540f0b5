# This fails in TVM, from `pip install apache-tvm==0.27.0.post1`:
#   InternalError: Check failed: (op->kind != ForKind::kVectorized) is false: VectorizeLoop before
#   LiftStorageAlloc
import numpy as np
import tvm
from tvm.script import tirx as T


@T.prim_func(s_tir=True)
def main(A: T.Buffer((T.int64(2), T.int64(2)), "float32")):
    T.func_attr({"tirx.noalias": True})
    for i, j in T.grid(T.int64(2), T.int64(2)):
        with T.sblock("A"):
            v_i, v_j = T.axis.remap("SS", [i, j])
            A[v_i, v_j] = T.float32(0.0)


sch = tvm.s_tir.Schedule(main, error_render_level="fast")
A = sch.get_sblock("A")
sch.vectorize(sch.get_loops(A)[-2])
sch.vectorize(sch.get_loops(A)[-1])
kernel = tvm.compile(sch.mod, "llvm")
args = [
    tvm.runtime.tensor(np.full((2, 2), 99, "float32")),  # A
]
kernel(*args)
