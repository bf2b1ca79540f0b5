# This fails in ONNX Runtime, from `pip install onnxruntime==1.32.0`:
#   [ONNXRuntimeError] : 1 : FAIL : Node (t2_q) Op (QuantizeLinear) [TypeInferenceError]
#   output_dtype INT8 does not match y_zero_point type UINT8.
#
# <
#    ir_version: 8,
#    opset_import: ["" : 26]
# >
# graph (int8[1,1,1,1] t0) => ( t2)
#    <float c0 =  {0.5}, int8 c1 =  {-41}>
# {
#    t1 = DequantizeLinear (t0, c0, c1)
#    t2 = Transpose (t1)
# }
import numpy as np
import onnxruntime

model = bytes.fromhex(
    "08083a7d0a220a0274300a0263300a02633112027431221044657175616e74697a654c696e6561720a130a027431"
    "1202743222095472616e73706f7365120567726170682a0c1001420263304a040000003f2a091003420263314a01"
    "d75a1c0a02743012160a14080312100a0208010a0208010a0208010a02080162040a0274324202101a"
)
options = onnxruntime.SessionOptions()
options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
options.intra_op_num_threads = 2
session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
inputs = {
    't0': np.array([-4], "int8").reshape((1, 1, 1, 1)),
}
session.run(None, inputs)
