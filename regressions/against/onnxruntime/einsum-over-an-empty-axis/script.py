# This fails in ONNX Runtime, from `pip install onnxruntime==1.32.0`:
#   Floating point exception
#
# <
#    ir_version: 8,
#    opset_import: ["" : 14]
# >
# graph (float[2,0] x0, float[1,1] x1) => ( t0)
#    <float[2,0,70,3] c0 =  {}>
# {
#    t0 = Einsum <equation: string = "kiBj, Ai, Ak -> kBj"> (c0, x0, x1)
# }
import numpy as np
import onnxruntime

model = bytes.fromhex(
    "08083a89010a3c0a0263300a0278300a02783112027430220645696e73756d2a220a086571756174696f6e22136b"
    "69426a2c2041692c20416b202d3e206b426aa00103120567726170682a1008020800084608031001420263304a00"
    "5a140a027830120e0a0c080112080a0208020a0208005a140a027831120e0a0c080112080a0208010a0208016204"
    "0a0274304202100e"
)
options = onnxruntime.SessionOptions()
options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
options.intra_op_num_threads = 2
session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
inputs = {
    'x0': np.array([], "float32").reshape((2, 0)),
    'x1': np.array([5.0], "float32").reshape((1, 1)),
}
session.run(None, inputs)
