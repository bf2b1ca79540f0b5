# This fails in ONNX Runtime, from `pip install onnxruntime==1.32.0`:
#   t0 is f32[1, 1, 0], but should be f32[1, 1, 2]
#
# <
#    ir_version: 8,
#    opset_import: ["" : 10]
# >
# graph (float[1,1,2] x0) => ( t0) {
#    t0 = MaxPool <auto_pad: string = "SAME_LOWER", dilations: ints = [2], kernel_shape: ints = [3]> (x0)
# }
import numpy as np
import onnxruntime

model = bytes.fromhex(
    "08083a7c0a530a0278301202743022074d6178506f6f6c2a190a086175746f5f706164220a53414d455f4c4f5745"
    "52a001032a100a0964696c6174696f6e734002a001072a130a0c6b65726e656c5f73686170654003a00107120567"
    "726170685a180a02783012120a100801120c0a0208010a0208010a02080262040a0274304202100a"
)
options = onnxruntime.SessionOptions()
options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
options.intra_op_num_threads = 2
session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
inputs = {
    'x0': np.array([-1.0098634, 1.3563457], "float32").reshape((1, 1, 2)),
}
actual = session.run(['t0'], inputs)[0]
print(actual)
assert actual.shape == (1, 1, 2), actual.shape
