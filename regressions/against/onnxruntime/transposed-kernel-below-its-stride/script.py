# This fails in ONNX Runtime, from `pip install onnxruntime==1.32.0`:
#   t1 is f32[1, 1, 1], but should be f32[1, 1, 3]
#
# <
#    ir_version: 8,
#    opset_import: ["" : 24]
# >
# graph (float[1,1,1] x1, float[1,1,1] c0) => ( t1) {
#    t1 = ConvTranspose <auto_pad: string = "SAME_UPPER", strides: ints = [3]> (x1, c0)
# }
import numpy as np
import onnxruntime

model = bytes.fromhex(
    "08083a89010a460a0278310a02633012027431220d436f6e765472616e73706f73652a190a086175746f5f706164"
    "220a53414d455f5550504552a001032a0e0a07737472696465734003a00107120567726170685a180a0278311212"
    "0a100801120c0a0208010a0208010a0208015a180a02633012120a100801120c0a0208010a0208010a0208016204"
    "0a02743142021018"
)
options = onnxruntime.SessionOptions()
options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
options.intra_op_num_threads = 2
session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
inputs = {
    'c0': np.array([1.0], "float32").reshape((1, 1, 1)),
    'x1': np.array([-4.0], "float32").reshape((1, 1, 1)),
}
actual = session.run(['t1'], inputs)[0]
print(actual)
assert actual.shape == (1, 1, 3), actual.shape
