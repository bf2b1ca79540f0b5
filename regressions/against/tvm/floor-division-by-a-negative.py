# This fails in TVM, from `pip install apache-tvm==0.27.0.post1`:
#   A[1] is 0, but should be -1
import ctypes

import numpy as np
import tvm
from tvm.script import tirx as T

ctypes.CDLL(None).mallopt(-6, 165)  # M_PERTURB: glibc fills new memory with 0x5a.


@T.prim_func(s_tir=True)
def main(A: T.Buffer((T.int64(3),), "int32")):
    T.func_attr({"tirx.noalias": True})
    for i in T.grid(T.int64(3)):
        with T.sblock("A"):
            v_i = T.axis.remap("S", [i])
            A[v_i] = T.Cast("int32", ((v_i % 2) // -2))


sch = tvm.s_tir.Schedule(main, error_render_level="fast")
kernel = tvm.compile(sch.mod, "llvm")
args = [
    tvm.runtime.tensor(np.full((3,), 99, "int32")),  # A
]
kernel(*args)
actual = args[0].numpy()
print(actual)
assert actual.item(1) == -1, actual.item(1)
