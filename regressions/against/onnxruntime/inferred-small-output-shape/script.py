# This fails in ONNX Runtime, from `pip install onnxruntime==1.32.0`:
#   t9 is i64[3], but should be i64[4]
#
# <
#    ir_version: 8,
#    opset_import: ["" : 21]
# >
# graph (float[1,1,1,1] c5, float[1,1,2,3] c0) => ( t9) {
#    t8 = ConvTranspose <output_shape: ints = [4, 2], strides: ints = [2, 1]> (c0, c5)
#    t9 = Shape (t8)
# }
import numpy as np
import onnxruntime

model = bytes.fromhex(
    "08083aa0010a440a0263300a02633512027438220d436f6e765472616e73706f73652a150a0c6f75747075745f73"
    "6861706540044002a001072a100a077374726964657340024001a001070a0f0a0274381202743922055368617065"
    "120567726170685a1c0a02633512160a14080112100a0208010a0208010a0208010a0208015a1c0a02633012160a"
    "14080112100a0208010a0208010a0208020a02080362040a02743942021015"
)
options = onnxruntime.SessionOptions()
options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
options.intra_op_num_threads = 2
session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
inputs = {
    'c0': np.array([1.0, -4.0, 7.0, -1.0, 6.0, -1.0], "float32").reshape((1, 1, 2, 3)),
    'c5': np.array([1.0], "float32").reshape((1, 1, 1, 1)),
}
actual = session.run(['t9'], inputs)[0]
print(actual)
assert actual.shape == (4,), actual.shape
