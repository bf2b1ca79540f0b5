# This fails in ONNX Runtime, from `pip install onnxruntime==1.32.0`:
#   t5 is f32[1, 1, 1, 1], but should be f32[1, 1, 1]
#
# <
#    ir_version: 8,
#    opset_import: ["" : 8]
# >
# graph (float[1,1,1] x0) => ( t5)
#    <int64[5] c0 =  {1,1,-1,1,1}>
# {
#    t4 = Reshape (x0, c0)
#    t5 = Squeeze <axes: ints = [3, 1]> (t4)
# }
import numpy as np
import onnxruntime

model = bytes.fromhex(
    "08083a94010a150a0278300a026330120274342207526573686170650a200a02743412027435220753717565657a"
    "652a0d0a046178657340034001a00107120567726170682a3208051007420263304a280100000000000000010000"
    "0000000000ffffffffffffffff010000000000000001000000000000005a180a02783012120a100801120c0a0208"
    "010a0208010a02080162040a02743542021008"
)
options = onnxruntime.SessionOptions()
options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
options.intra_op_num_threads = 2
session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
inputs = {
    'x0': np.array([5.0], "float32").reshape((1, 1, 1)),
}
actual = session.run(['t5'], inputs)[0]
print(actual)
assert actual.shape == (1, 1, 1), actual.shape
