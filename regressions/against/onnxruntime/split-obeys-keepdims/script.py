# This fails in ONNX Runtime, from `pip install onnxruntime==1.32.0`:
#   t1 is f32[2], but should be f32[2, 1]
#
# <
#    ir_version: 8,
#    opset_import: ["" : 19]
# >
# graph () => ( t1)
#    <float[2,4] c0 =  {-1,-1,-1,1,5,1,-6,-1}, int64 c1 =  {1}, int64 c2 =  {-4}>
# {
#    t0 = SplitToSequence <axis: int = 1, keepdims: int = 0> (c0, c1)
#    t1 = SequenceAt (t0, c2)
# }
import onnxruntime

model = bytes.fromhex(
    "08083ab6010a3b0a0263300a02633112027430220f53706c6974546f53657175656e63652a0b0a04617869731801"
    "a001022a0f0a086b65657064696d731800a001020a180a0274300a02633212027431220a53657175656e63654174"
    "120567726170682a2c080208041001420263304a20000080bf000080bf000080bf0000803f0000a0400000803f00"
    "00c0c0000080bf2a101007420263314a0801000000000000002a101007420263324a08fcffffffffffffff62040a"
    "02743142021013"
)
options = onnxruntime.SessionOptions()
options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
options.intra_op_num_threads = 2
session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
inputs = {
}
actual = session.run(['t1'], inputs)[0]
print(actual)
assert actual.shape == (2, 1), actual.shape
