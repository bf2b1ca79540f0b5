#include "graph/partition.h"

#include "graph/dependencies.h"
#include "graph/passes.h"
#include "onnx/import.h"
#include "onnx/testing.h"

namespace tilesmith {
namespace {

/// `nodes` may read the input `x`, and the consts `w` and `v`.
Partition parts_of(const std::string& nodes, const std::string& outputs = "float y") {
  const OnnxModel onnx =
      onnx_model("(float[1, 1, 4] x) => (" + outputs +
                 ") <float[1, 1, 3] w = {1, 2, 3}, float[1] v = {2}> {" + nodes + "}");
  return partition(fold_constants(without_dead_tensors(import_model(onnx).workload)));
}

std::vector<std::string> names_called(const Partition& parts) {
  std::vector<std::string> names;
  names.reserve(parts.calls.size());
  for (const TaskCall& call : parts.calls) names.push_back(parts.tasks[call.task].name);
  return names;
}

using TaskNames = std::vector<std::string>;

TEST(Partition, AResidualBlockIsOneTask) {
  const Partition parts = parts_of(
      "a = Conv<pads = [1, 1]>(x, w) b = BatchNormalization(a, v, v, v, v) c = Add(b, x) y = "
      "Relu(c)");
  ASSERT_EQ(parts.calls.size(), 1);
  EXPECT_EQ(to_string(parts.tasks[0].workload), to_string(parse_case(R"(
    input In0: f32[1, 1, 4]
    let T0[i0<1, i1<1, i2<6]: f32 = select(i2 >= 1 and i2 < 5, In0[i0, i1, i2 - 1], 0.0)
    const Const0: f32[1, 1, 3]
    let T1[i0<1, i1<1, i2<4]: f32 = sum(r0<1, r1<3; T0[i0, r0, i2 + r1] * Const0[i1, r0, r1])
    const Const1: f32[1]
    const Const2: f32[1]
    let T2[i0<1, i1<1, i2<4]: f32 = (T1[i0, i1, i2] - Const1[i1]) * Const2[i1] + Const1[i1]
    let T3[i0<1, i1<1, i2<4]: f32 = T2[i0, i1, i2] + In0[i0, i1, i2]
    output Out0[i0<1, i1<1, i2<4]: f32 = max(T3[i0, i1, i2], 0.0))")
                                                              .workload));
}

TEST(Partition, EqualTasksAreOne) {
  const Partition parts = parts_of(
      "a = Conv<pads = [1, 1]>(x, w) b = Relu(a) u = Neg(w) c = Conv<pads = [1, 1]>(b, u) y = "
      "Relu(c)");
  EXPECT_EQ(parts.tasks.size(), 1);
  ASSERT_EQ(parts.calls.size(), 2);
  EXPECT_NE(parts.calls[0].arguments.at("Const0"), parts.calls[1].arguments.at("Const0"));
}

TEST(Partition, AnEpilogueMayBranchIfItsBranchesMeet) {
  EXPECT_EQ(names_called(parts_of("a = Conv(x, w) s = Sigmoid(a) y = Mul(a, s)")),
            TaskNames{"Conv_0"});
}

TEST(Partition, AnEpilogueEndsAtATensorThatOthersNeed) {
  EXPECT_EQ(names_called(parts_of("a = Conv(x, w) y = Relu(a)", "float a, float y")),
            (TaskNames{"Conv_0", "Relu_0"}));
  EXPECT_EQ(names_called(parts_of("a = Conv(x, w) b = Relu(a) c = ReduceMax(a) y = Sub(b, c)")),
            (TaskNames{"Conv_0", "ReduceMax_0", "Sub_0"}));
}

TEST(Partition, WhatWorksOnRowsOneByOneIsOneTask) {
  const auto tasks_of = [](const std::string& nodes) {
    const OnnxModel onnx = onnx_model("(float[3, 4] x, float[4] g) => (float y) {" + nodes + "}");
    return partition(without_dead_tensors(import_model(onnx).workload)).calls.size();
  };
  EXPECT_EQ(tasks_of("y = Softmax(x)"), 1);
  EXPECT_EQ(tasks_of("a = Neg(x) y = LayerNormalization(a, g, g)"), 1);
  EXPECT_GT(tasks_of("y = Softmax<axis = 0>(x)"), 1);
}

TEST(Partition, ALongChainIsCut) {
  std::string nodes = "t0 = Neg(x)";
  for (int k = 1; k < 40; ++k) {
    nodes += " t" + std::to_string(k) + " = Neg(t" + std::to_string(k - 1) + ")";
  }
  EXPECT_EQ(parts_of(nodes, "float t39").calls.size(), 3);
}

}  // namespace
}  // namespace tilesmith
