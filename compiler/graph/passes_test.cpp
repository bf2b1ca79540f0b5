#include "graph/passes.h"

#include "onnx/import.h"
#include "onnx/testing.h"

namespace tilesmith {
namespace {

/// With a node for each pass to work on.
OnnxModel small_network() {
  return onnx_model(R"((float[1, 1, 6] x) => (float y)
      <float[8, 1, 2] w = {1, 2, 3, 4, 5, 6, 7, 8, -1, -2, -3, -4, -5, -6, -7, -8},
       float[8] v = {1, 2, 3, 4, -1, -2, -3, -4}, float[8] s = {4, 4, 4, 4, 16, 16, 16, 16}> {
    dead = Exp(x)
    a = Conv(x, w, v)
    b = BatchNormalization<epsilon = 0.0>(a, v, s, v, s)
    c = Relu(b)
    d = Relu(b)
    e = Add(c, d)
    p = MaxPool<kernel_shape = [2]>(e)
    y = ReduceSum<keepdims = 0>(p)
  })");
}

std::string tasks_without(const std::set<std::string, std::less<>>& skipped) {
  Model model = import_model(small_network());
  std::string text;
  for (const Task& task : optimize(model, {.skipped = skipped}).tasks)
    text += to_string(task.workload) + "\n";
  return text + (model.shares_memory ? "shared" : "apart");
}

TEST(GraphPasses, TogetherLeaveOneTaskForEachReduction) {
  EXPECT_EQ(tasks_without({}), R"(input In0: f32[1, 1, 6]
const Const0: f32[8, 1, 2]
let T0[i0<1, i2<5, i1<8]: f32 = sum(r0<1, r1<2; In0[i0, r0, i2 + r1] * Const0[i1, r0, r1])
const Const1: f32[8]
let T1[i0<1, i2<5, i1<8]: f32 = T0[i0, i2, i1] + Const1[i1]
let T2[i0<1, i2<5, i1<8]: f32 = max(T1[i0, i2, i1], 0.0)
output Out0[i0<1, i2<5, i1<8]: f32 = T2[i0, i2, i1] + T2[i0, i2, i1]

input In0: f32[1, 5, 8]
output Out0[i0<1, i2<4, i1<8]: f32 = maximum(r0<2; In0[i0, i2 + r0, i1])

input In0: f32[1, 4, 8]
output Out0[]: f32 = sum(r0<1, r1<8, r2<4; In0[r0, r2, r1])

shared)");
}

TEST(GraphPasses, EachCanBeTurnedOff) {
  const Arrays inputs = {{"x", array_of("f32[1, 1, 6] = [1, -2, 3, 0, 5, -1]")}};
  const std::string expected = text_of(outputs_of(small_network(), inputs).at("y"));
  ThreadPool pool(1);
  for (const GraphPass& pass : graph_passes()) {
    // These do nothing to so small a network without a database, and are tested with one.
    if (pass.name == "layout-planning" || pass.name == "winograd") continue;
    // These need larger networks, and are tested with chains.
    if (pass.name == "chaining" || pass.name == "movements" || pass.name == "flat-groups") continue;
    if (pass.name == "online-softmax") continue;
    // These work on open sizes, and are tested with them.
    if (pass.name == "tied-weights" || pass.name == "cache-layout") continue;
    // These work on quantized models, and are tested with them.
    if (pass.name == "integer-products" || pass.name == "late-widening") continue;
    const GraphOptions options = {.skipped = {std::string(pass.name)}};
    EXPECT_NE(tasks_without(options.skipped), tasks_without({})) << pass.name;
    EXPECT_EQ(text_of(run_model(import_model(small_network()), inputs, pool, options).at("y")),
              expected)
        << pass.name;
  }
}

TEST(BatchNormFolding, LeavesASumThatOthersRead) {
  const Workload model = import_model(onnx_model(R"((float[1, 1, 3] x) => (float a, float y)
      <float[1, 1, 1] w = {2}, float[1] v = {3}> { a = Conv(x, w) y = BatchNormalization(a, v, v, v, v) })"))
                             .workload;
  EXPECT_EQ(to_string(fold_batch_norms(model)), to_string(model));
}

TEST(ConstantFolding, KeepsQuantizedWeightsQuantized) {
  Workload model = parse_case(R"(
    input X: f32[64]
    const W: i8[32, 64]
    const S: f32[32]
    let V[j<32, k<64]: f32 = f32(W[j, k]) * S[j]
    let T[k<64, j<32]: f32 = V[j, k]
    output Y[j<32]: f32 = sum(k<64; X[k] * T[k, j]))")
                       .workload;
  for (Tensor& tensor : model.tensors) {
    if (tensor.role == Role::Const) tensor.values = Array(tensor.type, tensor.shape);
  }
  const Workload folded = fold_constants(model);
  EXPECT_EQ(folded.tensors.size(), 4);
  EXPECT_EQ(to_string(folded.tensors.back().definition->value), "X[k] * (f32(W[j, k]) * S[j])");
}

TEST(GraphPasses, LeaveAScanItsAxesAndMergeEqualOnes) {
  const auto [model, inputs] = model_with_values(parse_case(R"(
    input X: f32[2, 6]
    const W: f32[8, 2, 2]
    let C[f<8, x<5]: f32 = sum(c<2, r<2; X[c, x + r] * W[f, c, r])
    let A[f<8, x<5]: f32 = scan(f; select(f > 0, A[f - 1, 4 - x], 0.0) + C[f, x])
    let B[f<8, x<5]: f32 = scan(f; select(f > 0, B[f - 1, 4 - x], 0.0) + C[f, x])
    output Y[f<8, x<5]: f32 = A[f, x] + B[f, x])")
                                                     .workload);
  EXPECT_EQ(merge_common_tensors(model.workload).find("B"), nullptr);
  const Workload moved = move_channels_last(model.workload);
  EXPECT_EQ(moved.find("C")->shape, (Shape{5, 8}));
  EXPECT_EQ(moved.find("A")->shape, (Shape{8, 5}));
  ThreadPool pool(1);
  EXPECT_EQ(
      text_of(run_model(model, inputs, pool).at("Y")),
      text_of(run_model(model, inputs, pool, {.skipped = {"common-nodes", "fusion", "layout"}})
                  .at("Y")));
}

TEST(ConstantFolding, FoldsAScanOfQuantizedWeights) {
  Workload model = parse_case(R"(
    input X: i32[300]
    const W: i8[300]
    let S[t<300]: i32 = scan(t; select(t > 0, S[t - 1], 1) + i32(W[t]))
    output Y[t<300]: i32 = X[t] + S[t])")
                       .workload;
  model.tensors[1].values = Array(Type::I8, {300});
  EXPECT_EQ(fold_constants(model).find("S")->values.value().int_at(299), 1);
}

TEST(CommonNodes, TellsZerosOfEitherSignApart) {
  const Workload model = parse_case(R"(
    const A: f32[] = [0.0]
    const B: f32[] = [-0.0]
    const C: f32[] = [0.0]
    output Y[]: f32 = A[] / B[] / C[])")
                             .workload;
  EXPECT_EQ(to_string(merge_common_tensors(model).tensors.back().definition->value),
            "A[] / B[] / A[]");
}

}  // namespace
}  // namespace tilesmith
