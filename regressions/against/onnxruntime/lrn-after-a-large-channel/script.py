# This fails in ONNX Runtime, from `pip install onnxruntime==1.32.0`:
#   y[0, 2, 0, 0] is inf, but should be between 0.72118664 and 0.72119683
#
# <
#    ir_version: 8,
#    opset_import: ["" : 13]
# >
# graph () => ( y)
#    <float[1,4,1,1] x =  {4e+09,128,1,1}>
# {
#    y = LRN <size: int = 3> (x)
# }
import ctypes

import onnxruntime

ctypes.CDLL(None).mallopt(-6, 165)  # M_PERTURB: glibc fills new memory with 0x5a.

model = bytes.fromhex(
    "08083a470a180a017812017922034c524e2a0b0a0473697a651803a00102120567726170682a1f08010804080108"
    "0110014201784a10286b6e4f000000430000803f0000803f62030a01794202100d"
)
options = onnxruntime.SessionOptions()
options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
options.intra_op_num_threads = 2
session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
inputs = {
}
actual = session.run(['y'], inputs)[0]
print(actual)
assert 0.7204653512405396 <= actual.item(2) <= 0.7219181271029472, actual.item(2)
