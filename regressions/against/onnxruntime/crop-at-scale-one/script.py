# This fails in ONNX Runtime, from `pip install onnxruntime==1.32.0`:
#   t3[0, 1, 0] is inf, but should be 0.0
#
# <
#    ir_version: 8,
#    opset_import: ["" : 17]
# >
# graph (float[1,2,1] x1) => ( t3)
#    <float[6] c1 =  {0,0.25,1,0.75,1.25,0}>
# {
#    c2 = Constant <value: tensor = float[3] {1,1,1}> ()
#    t3 = Resize <coordinate_transformation_mode: string = "tf_crop_and_resize"> (x1, c1, c2)
# }
import ctypes

import numpy as np
import onnxruntime

ctypes.CDLL(None).mallopt(-6, 165)  # M_PERTURB: glibc fills new memory with 0x5a.

model = bytes.fromhex(
    "08083ad0010a30120263322208436f6e7374616e742a200a0576616c75652a140803100142004a0c0000803f0000"
    "803f0000803fa001040a510a0278310a0263310a026332120274332206526573697a652a370a1e636f6f7264696e"
    "6174655f7472616e73666f726d6174696f6e5f6d6f6465221274665f63726f705f616e645f726573697a65a00103"
    "120567726170682a2208061001420263314a18000000000000803e0000803f0000403f0000a03f000000005a180a"
    "02783112120a100801120c0a0208010a0208020a02080162040a02743342021011"
)
options = onnxruntime.SessionOptions()
options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
options.intra_op_num_threads = 2
session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
inputs = {
    'x1': np.array([5.0, np.inf], "float32").reshape((1, 2, 1)),
}
actual = session.run(['t3'], inputs)[0]
print(actual)
assert -1e-07 <= actual.item(1) <= 1e-07, actual.item(1)
