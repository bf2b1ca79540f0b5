# This fails in TVM, from `pip install apache-tvm==0.27.0.post1`:
#   B[0] is 99.0, but should be 0.0
import ctypes

import numpy as np
import tvm
from tvm.script import tirx as T

ctypes.CDLL(None).mallopt(-6, 165)  # M_PERTURB: glibc fills new memory with 0x5a.


@T.prim_func(s_tir=True)
def main(B: T.Buffer((T.int64(2),), "float32")):
    T.func_attr({"tirx.noalias": True})
    A = T.sblock_alloc_buffer((T.int64(2),), "float32")
    for i in T.grid(T.int64(2)):
        with T.sblock("A"):
            v_i = T.axis.remap("S", [i])
            A[v_i] = T.float32(0.0)
    for i in T.grid(T.int64(2)):
        with T.sblock("B"):
            v_i = T.axis.remap("S", [i])
            B[v_i] = A[T.int64(1)]


sch = tvm.s_tir.Schedule(main, error_render_level="fast")
A = sch.get_sblock("A")
B = sch.get_sblock("B")
sch.merge(sch.get_loops(A)[-1], sch.get_loops(B)[-1])
kernel = tvm.compile(sch.mod, "llvm")
args = [
    tvm.runtime.tensor(np.full((2,), 99, "float32")),  # B
]
kernel(*args)
actual = args[0].numpy()
print(actual)
assert -0 <= actual.item(0) <= 0, actual.item(0)
