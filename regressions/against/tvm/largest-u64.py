# This fails in TVM, from `pip install apache-tvm==0.27.0.post1`:
#   DiagnosticError: error: Mismatched type on argument #0 when calling:
#   `script.ir_builder.tirx.UInt64(0: Optional<ir.Expr>) -> ir.Expr`. Expected `Optional<ir.Expr>`
#   but got `ffi.BigInt`
import numpy as np
import tvm
from tvm.script import tirx as T


@T.prim_func(s_tir=True)
def main(A: T.Buffer((), "uint64")):
    T.func_attr({"tirx.noalias": True})
    with T.sblock("root"):
        with T.sblock("A"):
            v_unit = T.axis.spatial(T.int64(1), T.int64(0))
            A[()] = T.uint64(18446744073709551615)


sch = tvm.s_tir.Schedule(main, error_render_level="fast")
kernel = tvm.compile(sch.mod, "llvm")
args = [
    tvm.runtime.tensor(np.full((), 99, "uint64")),  # A
]
kernel(*args)
