# This fails in TVM, from `pip install apache-tvm==0.27.0.post1`:
#   InternalError: Check failed: block_realize == old_block_realize_.get() (0x... vs. 0x...) :
import numpy as np
import tvm
from tvm.script import tirx as T


@T.prim_func(s_tir=True)
def main(B: T.Buffer((), "int32")):
    T.func_attr({"tirx.noalias": True})
    A = T.sblock_alloc_buffer((), "int32")
    for r in T.grid(T.int64(1)):
        with T.sblock("A"):
            v_r = T.axis.remap("R", [r])
            with T.init():
                A[()] = T.int32(0)
            A[()] = (A[()] + T.int32(1))
    with T.sblock("B"):
        v_unit = T.axis.spatial(T.int64(1), T.int64(0))
        B[()] = A[()]


sch = tvm.s_tir.Schedule(main, error_render_level="fast")
A = sch.get_sblock("A")
rfactor_0 = sch.rfactor(sch.get_loops(A)[-1], 0)
kernel = tvm.compile(sch.mod, "llvm")
args = [
    tvm.runtime.tensor(np.full((), 99, "int32")),  # B
]
kernel(*args)
