# This fails in ONNX Runtime, from `pip install onnxruntime==1.32.0`:
#   t3[0, 0, 0] is inf, but should be 4132630000000000.0
#
# <
#    ir_version: 8,
#    opset_import: ["" : 28]
# >
# graph (uint64[1,1,1] x0) => ( t3) {
#    t2 = Cast <to: int = 1> (x0)
#    t3 = ReduceLogSumExp (t2)
# }
import ctypes

import numpy as np
import onnxruntime

ctypes.CDLL(None).mallopt(-6, 165)  # M_PERTURB: glibc fills new memory with 0x5a.

model = bytes.fromhex(
    "08083a5d0a190a027830120274322204436173742a090a02746f1801a001020a190a02743212027433220f526564"
    "7563654c6f6753756d457870120567726170685a180a02783012120a10080d120c0a0208010a0208010a02080162"
    "040a0274334202101c"
)
options = onnxruntime.SessionOptions()
options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
options.intra_op_num_threads = 2
session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
inputs = {
    'x0': np.array([4132629900682428], "uint64").reshape((1, 1, 1)),
}
actual = session.run(['t3'], inputs)[0]
print(actual)
assert 4128497250361934 <= actual.item(0) <= 4136762510122418, actual.item(0)
