# This fails in TVM, from `pip install apache-tvm==0.27.0.post1`:
#   B[0] is 99, but should be 0
import ctypes

import numpy as np
import tvm
from tvm.script import tirx as T

ctypes.CDLL(None).mallopt(-6, 165)  # M_PERTURB: glibc fills new memory with 0x5a.


@T.prim_func(s_tir=True)
def main(A: T.Buffer((T.int64(1),), "int32"), B: T.Buffer((T.int64(1),), "int32")):
    T.func_attr({"tirx.noalias": True})
    for i in T.grid(T.int64(1)):
        with T.sblock("A"):
            v_i = T.axis.remap("S", [i])
            A[v_i] = T.int32(0)
    for i in T.grid(T.int64(1)):
        with T.sblock("B"):
            v_i = T.axis.remap("S", [i])
            B[v_i] = A[T.int64(0)]


sch = tvm.s_tir.Schedule(main, error_render_level="fast")
A = sch.get_sblock("A")
B = sch.get_sblock("B")
sch.merge(sch.get_loops(A)[-1], sch.get_loops(B)[-1])
reindex_1 = sch.reindex(B, sch.get(A).writes[0].source)
kernel = tvm.compile(sch.mod, "llvm")
args = [
    tvm.runtime.tensor(np.full((1,), 99, "int32")),  # A
    tvm.runtime.tensor(np.full((1,), 99, "int32")),  # B
]
kernel(*args)
actual = args[1].numpy()
print(actual)
assert actual.item(0) == 0, actual.item(0)
