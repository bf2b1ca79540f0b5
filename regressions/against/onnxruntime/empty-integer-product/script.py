# This fails in ONNX Runtime, from `pip install onnxruntime==1.32.0`:
#   t7[0, 0] is 1515870810, but should be 0
#
# <
#    ir_version: 8,
#    opset_import: ["" : 25]
# >
# graph (uint8[1,0] t6) => ( t7)
#    <uint8[0,7] c0 =  {}>
# {
#    t7 = MatMulInteger (t6, c0)
# }
import ctypes

import numpy as np
import onnxruntime

ctypes.CDLL(None).mallopt(-6, 165)  # M_PERTURB: glibc fills new memory with 0x5a.

model = bytes.fromhex(
    "08083a4e0a1b0a0274360a02633012027437220d4d61744d756c496e7465676572120567726170682a0c08000807"
    "1002420263304a005a140a027436120e0a0c080212080a0208010a02080062040a02743742021019"
)
options = onnxruntime.SessionOptions()
options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
options.intra_op_num_threads = 2
session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
inputs = {
    't6': np.array([], "uint8").reshape((1, 0)),
}
actual = session.run(['t7'], inputs)[0]
print(actual)
assert actual.item(0) == 0, actual.item(0)
