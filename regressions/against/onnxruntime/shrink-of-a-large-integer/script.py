# This fails in ONNX Runtime, from `pip install onnxruntime==1.32.0`:
#   t0[0, 0, 0, 2, 0] is 0, but should be 4294967295
#
# <
#    ir_version: 8,
#    opset_import: ["" : 26]
# >
# graph (uint32[1,1,1,3,1] x0) => ( t0) {
#    t0 = Shrink (x0)
# }
import ctypes

import numpy as np
import onnxruntime

ctypes.CDLL(None).mallopt(-6, 165)  # M_PERTURB: glibc fills new memory with 0x5a.

model = bytes.fromhex(
    "08083a410a100a027830120274302206536872696e6b120567726170685a200a027830121a0a18080c12140a0208"
    "010a0208010a0208010a0208030a02080162040a0274304202101a"
)
options = onnxruntime.SessionOptions()
options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
options.intra_op_num_threads = 2
session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
inputs = {
    'x0': np.array([0, 0, 4294967295], "uint32").reshape((1, 1, 1, 3, 1)),
}
actual = session.run(['t0'], inputs)[0]
print(actual)
assert actual.item(2) == 4294967295, actual.item(2)
