#include "oracle/equivalence/model.h"

#include <gtest/gtest.h>

#include "graph/compile_tasks.h"
#include "graph/planner.h"
#include "ir/text/parse.h"

namespace tilesmith::oracle {
namespace {

/// Three products in a row, the first with weights that are folded.
class BetweenTasks : public testing::Test {
 protected:
  void compile_with(const std::function<void(const GraphPass&, Workload&)>& corrupt = {}) {
    parts = optimize(model, {.after_pass = [&](const GraphPass& pass, Workload& after) {
                       if (corrupt) corrupt(pass, after);
                       history.after_pass(pass, after);
                     }});
    modules =
        compile_tasks(parts.tasks, compile_options({}, native_cpu(), CompileOptions::Goal::Kernel));
    plan = plan_for_device(model, parts.calls, modules, MemoryReuse::ByLifetime);
  }

  Equivalence verdict() const { return verify_between(history, model, parts, modules, plan, {}); }

  Model model = whole_model(parse_case(R"(
    input X: f32[2, 2]
    input U: f32[2, 2]
    const W: f32[2, 2] = [1.0, 2.0, 3.0, 4.0]
    let V[i<2, j<2]: f32 = exp(W[i, j])
    let A[i<2, j<2]: f32 = sum(k<2; X[i, k] * V[k, j])
    let B[i<2, j<2]: f32 = sum(k<2; A[i, k] * U[k, j])
    output C[i<2, j<2]: f32 = sum(k<2; B[i, k] * A[k, j]))")
                                .workload);
  ModelHistory history{model.workload};
  Partition parts;
  std::vector<Module> modules;
  Plan plan;
};

TEST_F(BetweenTasks, ARightPlanIsEquivalent) {
  compile_with();
  EXPECT_EQ(verdict().verdict, Equivalence::Verdict::Equivalent);
  EXPECT_EQ(history.folded().size(), 1);
}

TEST_F(BetweenTasks, TensorsThatAreLiveTogetherMayNotShareMemory) {
  compile_with();
  for (Plan::Call& call : plan.calls) {
    for (Plan::Place& place : call.arguments) place.offset = 0;
  }
  EXPECT_EQ(verdict().message, "call 1 of the plan writes over what it reads");
}

TEST_F(BetweenTasks, ArgumentsMayNotChangePlaces) {
  compile_with();
  std::swap(plan.calls.back().arguments[0], plan.calls.back().arguments[1]);
  EXPECT_EQ(verdict().message, "C[0, 0] has become another formula");
}

TEST_F(BetweenTasks, AFoldedConstantMustBeAPermittedValue) {
  compile_with([](const GraphPass& pass, Workload& after) {
    if (pass.name == "constant-folding") Array(*after.find("V")->values).set_float(3, 54.5);
  });
  EXPECT_EQ(verdict().message, "V[1, 1] is folded to a value that it cannot have");
}

}  // namespace
}  // namespace tilesmith::oracle
