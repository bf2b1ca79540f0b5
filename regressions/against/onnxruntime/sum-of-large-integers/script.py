# This fails in ONNX Runtime, from `pip install onnxruntime==1.32.0`:
#   t0[0, 2] is 9223372036854775807, but should be 9223372036854775806
#
# <
#    ir_version: 8,
#    opset_import: ["" : 14]
# >
# graph (int64[2,3] x0) => ( t0)
#    <int64[1] c0 =  {0}>
# {
#    t0 = ReduceSum (x0, c0)
# }
import ctypes

import numpy as np
import onnxruntime

ctypes.CDLL(None).mallopt(-6, 165)  # M_PERTURB: glibc fills new memory with 0x5a.

model = bytes.fromhex(
    "08083a500a170a0278300a02633012027430220952656475636553756d120567726170682a120801100742026330"
    "4a0800000000000000005a140a027830120e0a0c080712080a0208020a02080362040a0274304202100e"
)
options = onnxruntime.SessionOptions()
options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
options.intra_op_num_threads = 2
session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
inputs = {
    'x0': np.array([5, 2, 9223372036854775807, -5, 0, -1], "int64").reshape((2, 3)),
}
actual = session.run(['t0'], inputs)[0]
print(actual)
assert actual.item(2) == 9223372036854775806, actual.item(2)
