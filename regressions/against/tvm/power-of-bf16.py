# This fails in TVM, from `pip install apache-tvm==0.27.0.post1`:
#   DiagnosticError: error: Check failed: (IsFloatType(x.ty())) is false: power only applies to
#   float
import numpy as np
import tvm
from tvm.script import tirx as T


@T.prim_func(s_tir=True)
def main(A: T.Buffer((), "bfloat16")):
    T.func_attr({"tirx.noalias": True})
    with T.sblock("root"):
        with T.sblock("A"):
            v_unit = T.axis.spatial(T.int64(1), T.int64(0))
            A[()] = T.pow(T.bfloat16(0.0), T.bfloat16(0.0))


sch = tvm.s_tir.Schedule(main, error_render_level="fast")
kernel = tvm.compile(sch.mod, "llvm")
args = [
    tvm.runtime.tensor(np.full((), 99, "bfloat16")),  # A
]
kernel(*args)
