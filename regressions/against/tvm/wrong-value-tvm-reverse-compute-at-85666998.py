# This fails in TVM, from `pip install apache-tvm==0.27.0.post1`:
#   Pack[0, 0, 0] is 3.0, but should be between 0.9921875 and 1.0078125
import numpy as np
import tvm
from tvm.script import tirx as T


@T.prim_func(s_tir=True)
def main(X4: T.Buffer((T.int64(17), T.int64(3)), "bfloat16"), Pack: T.Buffer((T.int64(2), T.int64(4), T.int64(4)), "float32")):
    T.func_attr({"tirx.noalias": True})
    Transpose = T.sblock_alloc_buffer((T.int64(17), T.int64(3)), "bfloat16")
    for i, j in T.grid(T.int64(17), T.int64(3)):
        with T.sblock("Transpose"):
            v_i, v_j = T.axis.remap("SS", [i, j])
            Transpose[v_i, v_j] = (X4[v_i, v_j] - T.bfloat16(1.0011717677116394e-07))
    for i, j, r in T.grid(T.int64(2), T.int64(4), T.int64(4)):
        with T.sblock("Pack"):
            v_i, v_j, v_r = T.axis.remap("SSS", [i, j, r])
            Pack[v_i, v_j, v_r] = T.Cast("float32", Transpose[v_i, v_i])


sch = tvm.s_tir.Schedule(main, error_render_level="fast")
Pack = sch.get_sblock("Pack")
Transpose = sch.get_sblock("Transpose")
sch.reverse_compute_at(Pack, sch.get_loops(Transpose)[-1], preserve_unit_loops=True)
kernel = tvm.compile(sch.mod, "llvm")
args = [
    tvm.runtime.tensor(np.array([1.0, 1.0, -1.0, 1.0, -3.0, -2.0, 2139095040.0, 3.0, 3.0, 2.0, 3.0, 1.0, -3.0,
    2.0, 0.0, -3.0, -1.0, -2.0, -1.0, 1.0, 3.0, 1.0, 1.0, 0.0, 2.0, 1.0, -1.0, 1.0,
    3.0, -3.0, -2.0, 2.0, 3.0, 2.0, 0.0, 0.0, 3.0, 0.0, -1.0, -3.0, 2.0, 1.0, -1.0,
    2.0, -1.0, -2.0, -3.0, -2.0, 2.0, -2.0, 2.0], "bfloat16").reshape((17, 3))),  # X4
    tvm.runtime.tensor(np.full((2, 4, 4), 99, "float32")),  # Pack
]
kernel(*args)
actual = args[1].numpy()
print(actual)
assert 0.9921875 <= actual.item(0) <= 1.0078125, actual.item(0)
