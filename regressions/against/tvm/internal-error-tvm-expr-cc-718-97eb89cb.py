# This fails in TVM, from `pip install apache-tvm==0.27.0.post1`:
#   TypeError: Check failed: (a_ty->dtype == b_ty->dtype) is false: mismatched types. int64 vs.
#   int32
import numpy as np
import tvm
from tvm.script import tirx as T


@T.prim_func(s_tir=True)
def main(Stencil2: T.Buffer((T.int64(2),), "float16")):
    T.func_attr({"tirx.noalias": True})
    Map = T.sblock_alloc_buffer((T.int64(4),), "float32")
    for i in T.grid(T.int64(4)):
        with T.sblock("Map"):
            v_i = T.axis.remap("S", [i])
            Map[v_i] = T.float32(0.0)
    for i in T.grid(T.int64(2)):
        with T.sblock("Stencil2"):
            v_i = T.axis.remap("S", [i])
            Stencil2[v_i] = (T.Cast("float16", Map[v_i]) + T.Cast("float16", Map[(v_i + 1)]))


sch = tvm.s_tir.Schedule(main, error_render_level="fast")
Map = sch.get_sblock("Map")
Stencil2 = sch.get_sblock("Stencil2")
cache_write_0 = sch.cache_write(Map, 0, 'shared')
sch.compute_at(cache_write_0, sch.get_loops(Stencil2)[-1], preserve_unit_loops=True)
sch.rolling_buffer(cache_write_0, 0)
kernel = tvm.compile(sch.mod, "llvm")
args = [
    tvm.runtime.tensor(np.full((2,), 99, "float16")),  # Stencil2
]
kernel(*args)
