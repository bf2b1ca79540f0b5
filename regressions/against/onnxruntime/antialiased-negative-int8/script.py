# This fails in ONNX Runtime, from `pip install onnxruntime==1.32.0`:
#   y[0, 0] is 0, but should be -7
#
# <
#    ir_version: 8,
#    opset_import: ["" : 19]
# >
# graph () => ( y)
#    <float[2] s =  {1,2}, int8[1,1] x =  {-7}>
# {
#    y = Resize <antialias: int = 1, mode: string = "cubic"> (x, "", s)
# }
import ctypes

import onnxruntime

ctypes.CDLL(None).mallopt(-6, 165)  # M_PERTURB: glibc fills new memory with 0x5a.

model = bytes.fromhex(
    "08083a660a370a01780a000a01731201792206526573697a652a100a09616e7469616c6961731801a001022a100a"
    "046d6f646522056375626963a00103120567726170682a11080210014201734a080000803f000000402a0c080108"
    "0110034201784a01f962030a017942021013"
)
options = onnxruntime.SessionOptions()
options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
options.intra_op_num_threads = 2
session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
inputs = {
}
actual = session.run(['y'], inputs)[0]
print(actual)
assert actual.item(0) == -7, actual.item(0)
