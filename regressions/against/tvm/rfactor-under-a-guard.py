# This fails in TVM, from `pip install apache-tvm==0.27.0.post1`:
#   A[] is 99, but should be 1
import ctypes

import numpy as np
import tvm
from tvm.script import tirx as T

ctypes.CDLL(None).mallopt(-6, 165)  # M_PERTURB: glibc fills new memory with 0x5a.


@T.prim_func(s_tir=True)
def main(A: T.Buffer((), "int32")):
    T.func_attr({"tirx.noalias": True})
    for r in T.grid(T.int64(1)):
        with T.sblock("A"):
            v_r = T.axis.remap("R", [r])
            with T.init():
                A[()] = T.int32(0)
            A[()] = (A[()] + T.int32(1))


sch = tvm.s_tir.Schedule(main, error_render_level="fast")
A = sch.get_sblock("A")
sch.split(sch.get_loops(A)[-1], [2])
rfactor_1 = sch.rfactor(sch.get_loops(A)[-1], 0)
kernel = tvm.compile(sch.mod, "llvm")
args = [
    tvm.runtime.tensor(np.full((), 99, "int32")),  # A
]
kernel(*args)
actual = args[0].numpy()
print(actual)
assert actual.item(0) == 1, actual.item(0)
