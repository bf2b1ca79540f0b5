# This fails in ONNX Runtime, from `pip install onnxruntime==1.32.0`:
#   t4[0, 0, 0, 1] is 4.0, but should be 7.0
#
# <
#    ir_version: 8,
#    opset_import: ["" : 9]
# >
# graph (float[1,1,1] x1) => ( t4)
#    <float c3 =  {5.5}, float[2] c4 =  {7,4}>
# {
#    t4 = OneHot (x1, c3, c4)
# }
import ctypes

import numpy as np
import onnxruntime

ctypes.CDLL(None).mallopt(-6, 165)  # M_PERTURB: glibc fills new memory with 0x5a.

model = bytes.fromhex(
    "08083a630a180a0278310a0263330a0263341202743422064f6e65486f74120567726170682a0c1001420263334a"
    "040000b0402a1208021001420263344a080000e040000080405a180a02783112120a100801120c0a0208010a0208"
    "010a02080162040a02743442021009"
)
options = onnxruntime.SessionOptions()
options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
options.intra_op_num_threads = 2
session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
inputs = {
    'x1': np.array([-4.0], "float32").reshape((1, 1, 1)),
}
actual = session.run(['t4'], inputs)[0]
print(actual)
assert 6.9929999 <= actual.item(1) <= 7.0070001, actual.item(1)
