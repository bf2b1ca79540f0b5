# This fails in ONNX Runtime, from `pip install onnxruntime==1.32.0`:
#   t4[0] is 1.8899996, but should be between 2.6999998 and 2.7
#
# <
#    ir_version: 8,
#    opset_import: ["" : 17]
# >
# graph (float[1,1,1,1,1] x2) => ( t4)
#    <float[1] c0 =  {7}, float[1] c1 =  {-1}, float[1] c2 =  {3}, float[1] c3 =  {3}>
# {
#    t2, t3, t4 = BatchNormalization <training_mode: int = 1> (x2, c0, c1, c2, c3)
# }
import ctypes

import numpy as np
import onnxruntime

ctypes.CDLL(None).mallopt(-6, 165)  # M_PERTURB: glibc fills new memory with 0x5a.

model = bytes.fromhex(
    "08083abb010a4a0a0278320a0263300a0263310a0263320a02633312027432120274331202743422124261746368"
    "4e6f726d616c697a6174696f6e2a140a0d747261696e696e675f6d6f64651801a00102120567726170682a0e0801"
    "1001420263304a040000e0402a0e08011001420263314a04000080bf2a0e08011001420263324a04000040402a0e"
    "08011001420263334a04000040405a200a027832121a0a18080112140a0208010a0208010a0208010a0208010a02"
    "080162040a02743442021011"
)
options = onnxruntime.SessionOptions()
options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
options.intra_op_num_threads = 2
session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
inputs = {
    'x2': np.array([-6.0], "float32").reshape((1, 1, 1, 1, 1)),
}
actual = session.run(['t4'], inputs)[0]
print(actual)
assert 2.697299709455872 <= actual.item(0) <= 2.702700147731399, actual.item(0)
