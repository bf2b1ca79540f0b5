# This fails in ONNX Runtime, from `pip install onnxruntime==1.32.0`:
#   t7 is f32[1, 6], but should be f32[3, 3]
#
# <
#    ir_version: 8,
#    opset_import: ["" : 28]
# >
# graph (float[1,1] x1) => ( t7)
#    <int64[2] c1 =  {6,3}>
# {
#    t7 = Resize <axes: ints = [1, -2], keep_aspect_ratio_policy: string = "not_larger"> (x1, "", "", c1)
# }
import numpy as np
import onnxruntime

model = bytes.fromhex(
    "08083a9c010a5b0a0278310a000a000a026331120274372206526573697a652a160a0461786573400140feffffff"
    "ffffffffff01a001072a290a186b6565705f6173706563745f726174696f5f706f6c696379220a6e6f745f6c6172"
    "676572a00103120567726170682a1a08021007420263314a10060000000000000003000000000000005a140a0278"
    "31120e0a0c080112080a0208010a02080162040a0274374202101c"
)
options = onnxruntime.SessionOptions()
options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
options.intra_op_num_threads = 2
session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
inputs = {
    'x1': np.array([0.2880584], "float32").reshape((1, 1)),
}
actual = session.run(['t7'], inputs)[0]
print(actual)
assert actual.shape == (3, 3), actual.shape
