# This fails in TVM, from `pip install apache-tvm==0.27.0.post1`:
#   Sum[] is 15.282722, but should be between 28.65508 and 28.655128
import numpy as np
import tvm
from tvm.script import tirx as T


@T.prim_func(s_tir=True)
def main(Exp: T.Buffer((), "float32"), Sum: T.Buffer((), "float32")):
    T.func_attr({"tirx.noalias": True})
    for r in T.grid(T.int64(15)):
        with T.sblock("Sum"):
            v_r = T.axis.remap("R", [r])
            with T.init():
                Sum[()] = T.float32(0)
            Sum[()] = (Sum[()] + Exp[()])


sch = tvm.s_tir.Schedule(main, error_render_level="fast")
Sum = sch.get_sblock("Sum")
[Sum] = sch.get_child_blocks(sch.loop_partition(sch.get_loops(Sum)[-1], [None, 8])[0])
kernel = tvm.compile(sch.mod, "llvm")
args = [
    tvm.runtime.tensor(np.array([1.9103403], "float32").reshape(())),  # Exp
    tvm.runtime.tensor(np.full((), 99, "float32")),  # Sum
]
kernel(*args)
actual = args[1].numpy()
print(actual)
assert 28.655080719605508 <= actual.item(0) <= 28.655128554686485, actual.item(0)
