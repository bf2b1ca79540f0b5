# This fails in TVM, from `pip install apache-tvm==0.27.0.post1`:
#   C[] is 99, but should be 0
import ctypes

import numpy as np
import tvm
from tvm.script import tirx as T

ctypes.CDLL(None).mallopt(-6, 165)  # M_PERTURB: glibc fills new memory with 0x5a.


@T.prim_func(s_tir=True)
def main(A: T.Buffer((), "int32"), C: T.Buffer((), "int32")):
    T.func_attr({"tirx.noalias": True})
    B = T.sblock_alloc_buffer((T.int64(2),), "int32")
    for i in T.grid(T.int64(2)):
        with T.sblock("B"):
            v_i = T.axis.remap("S", [i])
            B[v_i] = A[()]
    with T.sblock("C"):
        v_unit = T.axis.spatial(T.int64(1), T.int64(0))
        C[()] = B[T.int64(0)]


sch = tvm.s_tir.Schedule(main, error_render_level="fast")
B = sch.get_sblock("B")
C = sch.get_sblock("C")
[B] = sch.get_child_blocks(sch.loop_partition(sch.get_loops(B)[-1], [None, 1])[0])
cache_read_1 = sch.cache_read(C, sch.get(B).writes[0].source, 'shared', consumer_blocks=[C])
kernel = tvm.compile(sch.mod, "llvm")
args = [
    tvm.runtime.tensor(np.array([0], "int32").reshape(())),  # A
    tvm.runtime.tensor(np.full((), 99, "int32")),  # C
]
kernel(*args)
actual = args[1].numpy()
print(actual)
assert actual.item(0) == 0, actual.item(0)
