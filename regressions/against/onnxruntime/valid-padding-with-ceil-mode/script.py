# This fails in ONNX Runtime, from `pip install onnxruntime==1.32.0`:
#   t1 is f32[1, 1, 1, 3], but should be f32[1, 1, 1, 2]
#
# <
#    ir_version: 8,
#    opset_import: ["" : 16]
# >
# graph (float[1,1,2,8] x0) => ( t1) {
#    t1 = MaxPool <auto_pad: string = "VALID", ceil_mode: int = 1, kernel_shape: ints = [2, 5], strides: ints = [2, 2]> (x0)
# }
import numpy as np
import onnxruntime

model = bytes.fromhex(
    "08083a8f010a620a0278301202743122074d6178506f6f6c2a140a086175746f5f706164220556414c4944a00103"
    "2a100a096365696c5f6d6f64651801a001022a150a0c6b65726e656c5f736861706540024005a001072a100a0773"
    "74726964657340024002a00107120567726170685a1c0a02783012160a14080112100a0208010a0208010a020802"
    "0a02080862040a02743142021010"
)
options = onnxruntime.SessionOptions()
options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
options.intra_op_num_threads = 2
session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
inputs = {
    'x0': np.array([-1.0098634, 1.3563457, 1.1147035, -0.1307566, -0.8001414, -0.86989945,
    -1.0447844, 1.230018, 0.3503755, 0.6664735, 1.6093038, -0.77288854, 0.47127312,
    -1.8538666, 0.25592157, -0.45412055], "float32").reshape((1, 1, 2, 8)),
}
actual = session.run(['t1'], inputs)[0]
print(actual)
assert actual.shape == (1, 1, 1, 2), actual.shape
