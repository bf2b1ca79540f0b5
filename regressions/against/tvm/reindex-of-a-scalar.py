# This fails in TVM, from `pip install apache-tvm==0.27.0.post1`:
#   Segmentation fault
import numpy as np
import tvm
from tvm.script import tirx as T


@T.prim_func(s_tir=True)
def main(A: T.Buffer((), "int32"), B: T.Buffer((), "int32")):
    T.func_attr({"tirx.noalias": True})
    with T.sblock("root"):
        with T.sblock("B"):
            v_unit = T.axis.spatial(T.int64(1), T.int64(0))
            B[()] = A[()]


sch = tvm.s_tir.Schedule(main, error_render_level="fast")
B = sch.get_sblock("B")
reindex_0 = sch.reindex(B, "A")
kernel = tvm.compile(sch.mod, "llvm")
args = [
    tvm.runtime.tensor(np.array([0], "int32").reshape(())),  # A
    tvm.runtime.tensor(np.full((), 99, "int32")),  # B
]
kernel(*args)
