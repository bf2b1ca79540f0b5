// The model oracles on a loop, and on plans of it that are spoilt.

#include <gtest/gtest.h>

#include <algorithm>

#include "graph/compile_tasks.h"
#include "graph/model_inputs.h"
#include "graph/planner.h"
#include "onnx/testing.h"
#include "oracle/check/models/check_model.h"
#include "oracle/check/models/model_path.h"
#include "oracle/equivalence/model.h"

namespace tilesmith::oracle {
namespace {

/// Each trip reads `w`, which was made before, and the loop goes on while a sum stays below 1.
class PlannedLoop : public testing::Test {
 protected:
  Equivalence verdict() const {
    return verify_between(history, model, parts, modules, plan, {.sizes = usual_sizes(model)});
  }

  Plan::Exit& last_exit() {
    return *std::ranges::find_if(plan.calls.rbegin(), plan.calls.rend(),
                                 [](const Plan::Call& call) { return call.exit.has_value(); })
                ->exit;
  }

  static Arrays inputs(const std::string& x) {
    return {{"m", array_of("i64[] = [3]")},
            {"go", array_of("bool[] = [true]")},
            {"x", array_of("f32[2, 2] = " + x)}};
  }

  OnnxModel onnx =
      onnx_model(R"((int64 m, bool go, float[2, 2] x) => (float y, float z, float rows) {
    one = Constant <value = float {1.0}> ()
    w = MatMul(x, x)
    y, z, rows = Loop <body = b (int64 i, bool c, float[2, 2] p, float[2, 2] q)
                              => (bool on, float r, float p, float total) {
      a = MatMul(q, w)
      b = MatMul(a, a)
      r = MatMul(b, b)
      total = ReduceSum <keepdims = 0> (p)
      on = Less(total, one) }> (m, go, x, x) })");
  Model model = import_model(onnx);
  ModelHistory history{model.workload};
  Partition parts = optimize(model);
  std::vector<Module> modules =
      compile_tasks(parts.tasks, compile_options({}, native_cpu(), CompileOptions::Goal::Kernel));
  Plan plan = plan_for_device(model, parts.calls, modules, MemoryReuse::ByLifetime);
};

TEST_F(PlannedLoop, ARightPlanIsEquivalent) {
  EXPECT_EQ(verdict().verdict, Equivalence::Verdict::Equivalent) << verdict().message;
}

TEST_F(PlannedLoop, WhatALoopReadsMustOutlastIt) {
  // The lifetimes of a plan without the jump back.
  Model straight = model;
  straight.exits.back().jumps[1].to = straight.exits.size();
  const size_t back = last_exit().jumps[1].to;
  plan = plan_for_device(straight, parts.calls, modules, MemoryReuse::ByLifetime);
  last_exit().jumps[1].to = back;
  EXPECT_TRUE(verdict().message.ends_with("repeats a loop that has written over what it reads"))
      << verdict().message;
}

TEST_F(PlannedLoop, CarriedValuesMayNotChangePlaces) {
  std::vector<Plan::Swap>& swaps = last_exit().jumps[1].swaps;
  std::swap(swaps[1].from, swaps[2].from);
  EXPECT_TRUE(verdict().message.contains("jumps with another tensor")) << verdict().message;
}

TEST_F(PlannedLoop, AJumpMustGoWhereTheModelsDoes) {
  ++last_exit().jumps[1].to;
  EXPECT_TRUE(verdict().message.ends_with("has other jumps than the model")) << verdict().message;
}

TEST_F(PlannedLoop, TheReferenceFindsItsOwnWay) {
  const auto rows_for = [&](const std::string& x) {
    const Model found = path_of(model, inputs(x)).model;
    return found.workload[found.outputs.at(2).tensor].shape;
  };
  EXPECT_EQ(rows_for("[0, 0, 0, 0.5]"), Shape{3});
  EXPECT_EQ(rows_for("[0, 0, 0, 2]"), Shape{1});
}

TEST_F(PlannedLoop, AConditionThatRoundingCouldChangeIsUndecided) {
  const DataSet clear = {"clear", inputs("[0, 0, 0, 0.5]")};
  const DataSet unclear = {"unclear", inputs("[1e8, 1, -1e8, 0.25]")};
  const Verdict passed = check_model(onnx, {&clear, 1}, {.insists = true});
  const Verdict undecided = check_model(onnx, {&unclear, 1}, {.insists = true});
  EXPECT_FALSE(passed.finding || undecided.finding);
  EXPECT_EQ(passed.undecided, "");
  EXPECT_TRUE(undecided.undecided.contains("rounding could change the condition"));
}

}  // namespace
}  // namespace tilesmith::oracle
