#include "graph/layouts/layout_planner.h"

#include <cmath>

#include "graph/compile_tasks.h"
#include "onnx/testing.h"

namespace tilesmith {
namespace {

/// A 3-d convolution, a residual block, a pooling and two dense layers.
constexpr const char* network = R"(
  input X: f32[1, 3, 3, 3, 6]
  const W1: f32[8, 3, 2, 2, 2]
  const W2: f32[8, 8]
  const W3: f32[8, 8]
  const W4: f32[12, 8]
  const W5: f32[3, 12]
  let A[n<1, f<8, z<2, y<2, x<5]: f32 = sum(c<3, q<2, r<2, s<2; X[n, c, z + q, y + r, x + s] * W1[f, c, q, r, s])
  let B[n<1, f<8, z<2, y<2, x<5]: f32 = sum(c<8; A[n, c, z, y, x] * W2[f, c])
  let C[n<1, f<8, z<2, y<2, x<5]: f32 = sum(c<8; B[n, c, z, y, x] * W3[f, c])
  let D[n<1, f<8, z<2, y<2, x<5]: f32 = C[n, f, z, y, x] + A[n, f, z, y, x]
  let P[n<1, f<8]: f32 = maximum(z<2, y<2, x<5; D[n, f, z, y, x])
  let E[n<1, j<12]: f32 = sum(k<8; P[n, k] * W4[j, k])
  output Y[n<1, j<3]: f32 = sum(k<12; E[n, k] * W5[j, k]))";

class LayoutPlannerTest : public testing::Test {
 protected:
  Model model = model_with_values(parse_case(network).workload).first;
  LayoutPlanner planner{model.workload, partition(model.workload), std::array<int64_t, 2>{2, 4}};
};

TEST_F(LayoutPlannerTest, EveryPlanComputesTheSame) {
  const Arrays inputs = model_with_values(model.workload).second;
  const auto code =
      compile_tasks(planner.tasks(), {.code = {.optimization = Optimization::Minimal}});
  ThreadPool pool(1);
  const std::string expected = text_of(run_model(model, inputs, pool).at("Y"));

  Choices choices(1);
  for (int trial = 0; trial < 60; ++trial) {
    Selection::Choice choice;
    for (const auto& variants : planner.variants()) {
      ASSERT_EQ(variants.size(), 3U);
      choice.push_back(choices.below(variants.size()));
    }
    Model planned = model;
    const std::vector<TaskCall> calls = planner.calls_for(choice, planned.workload);
    ASSERT_EQ(text_of(Executable(planned, calls, code, pool).run(inputs).at("Y")), expected)
        << trial;
  }
}

TEST_F(LayoutPlannerTest, PacksDenseWeightsInTheSameBlocks) {
  const Task& dense = planner.tasks()[planner.variants()[4][2].task];
  EXPECT_EQ(dense.name, "E:4c");
  EXPECT_EQ(dense.workload.find("Const0_packed")->shape, (Shape{3, 2, 4, 4}));
  EXPECT_EQ(dense.workload.find("Out0")->shape, (Shape{1, 3, 4}));
}

TEST_F(LayoutPlannerTest, FindsWhatBruteForceDoes) {
  Choices choices(2);
  for (int trial = 0; trial < 20; ++trial) {
    std::vector<double> times(planner.tasks().size());
    for (double& ms : times) ms = static_cast<double>(choices.between(1, 100));
    const auto total = [&](const Selection::Choice& choice) {
      Workload scratch = model.workload;
      double ms = 0;
      for (const TaskCall& call : planner.calls_for(choice, scratch)) {
        // A blocked variant has to win by 3%.
        const bool is_blocked =
            !planner.is_conversion(call.task) && planner.tasks()[call.task].name.contains(':');
        ms += times[call.task] * (is_blocked ? 1.03 : 1);
      }
      return ms;
    };
    double least = INFINITY;
    Selection::Choice choice(planner.variants().size());
    for (size_t call = 0; call < choice.size();) {
      least = std::min(least, total(choice));
      for (call = 0; call < choice.size() && ++choice[call] == 3; ++call) choice[call] = 0;
    }
    ASSERT_NEAR(total(planner.choose([&](size_t task) { return times[task]; })), least, 1e-9)
        << trial;
  }
}

TEST_F(LayoutPlannerTest, WeighsKernelsAgainstConversions) {
  // Only the pooling gains from blocks of 4, and the other kernels lose a little.
  const auto plan = [&](std::optional<double> conversion) {
    return planner.choose([&](size_t task) -> std::optional<double> {
      const std::string& name = planner.tasks()[task].name;
      if (planner.is_conversion(task)) return conversion;
      return name == "P:4c" ? 10 : name.contains(':') ? 104 : 100;
    });
  };
  EXPECT_EQ(plan(1), (Selection::Choice{0, 0, 0, 2, 0, 0}));
  EXPECT_EQ(plan(50), (Selection::Choice{2, 2, 2, 2, 2, 2}));
  EXPECT_EQ(plan(std::nullopt), (Selection::Choice{2, 2, 2, 2, 2, 2}));
  EXPECT_EQ(planner.choose([](size_t) { return std::nullopt; }), Selection::Choice(6, 0));
}

}  // namespace
}  // namespace tilesmith
