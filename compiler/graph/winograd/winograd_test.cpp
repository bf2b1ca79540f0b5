#include "graph/winograd/winograd.h"

#include "arith/validate.h"
#include "onnx/testing.h"

namespace tilesmith {
namespace {

Array result_of(const Workload& workload) {
  const auto [model, inputs] = model_with_values(workload);
  ThreadPool pool(1);
  return run_model(model, inputs, pool).at("Y");
}

TEST(Winograd, ComputesWhatTheConvolutionDoes) {
  for (const char* text :
       {// Partial tiles, a batch, and an epilogue.
        R"(input X: f64[2, 3, 7, 9]
              const W: f64[4, 3, 3, 3]
              let C[n<2, f<4, y<5, x<7]: f64 = sum(c<3, r<3, s<3; X[n, c, y + r, x + s] * W[f, c, r, s])
              output Y[n<2, f<4, y<5, x<7]: f64 = max(C[n, f, y, x], 0.0))",
        // Channels last, the weights first and as an input, and names that the rewriting uses.
        R"(input X: f64[6, 10, 2]
              input W: f64[3, 3, 2, 5]
              output Y[u<4, p<8, e<5]: f64 = sum(a<3, c<3, f<2; W[a, c, f, e] * X[a + u, p + c, f]))"}) {
    const Workload workload = parse_case(text).workload;
    const Array expected = result_of(workload);
    for (const int64_t tile : winograd_tiles) {
      const Workload rewritten = with_winograd(workload, tile).value();
      validate(rewritten);
      const Array actual = result_of(rewritten);
      // The true results are whole, so any mistake is far above f64's rounding.
      for (int64_t i = 0; i < expected.size(); ++i)
        ASSERT_NEAR(actual.float_at(i), expected.float_at(i), 1e-10)
            << "tile " << tile << " at " << i;
    }
  }
}

TEST(Winograd, TheGuardStopsItWhereOneElementWouldSpoilOthers) {
  const Workload workload = parse_case(R"(input X: f32[2, 10, 10]
      input W: f32[3, 2, 3, 3]
      output Y[f<3, y<8, x<8]: f32 = sum(c<2, r<3, s<3; X[c, y + r, x + s] * W[f, c, r, s]))")
                                .workload;
  const auto stops_at = [&](const std::string& operand, double value) {
    auto [guard, inputs] = model_with_values(winograd_guard(workload, 4));
    for (auto& [name, values] : inputs) {
      for (int64_t offset = 0; offset < values.size(); ++offset) values.set_float(offset, 1);
    }
    inputs.at(operand).set_float(33, value);
    ThreadPool pool(1);
    return run_model(guard, inputs, pool).begin()->second.int_at(0) != 0;
  };
  for (const std::string operand : {"X", "W"}) {
    EXPECT_FALSE(stops_at(operand, -100));
    for (const double spoiler : {1e9, -HUGE_VAL, double{NAN}})
      EXPECT_TRUE(stops_at(operand, spoiler)) << operand << spoiler;
  }
}

TEST(Winograd, LeavesOtherSumsAlone) {
  for (const char* term :
       {"X[c, y * 2 + r, x + s] * W[f, c, r, s]", "X[c, y + r * 2, x + s] * W[f, c, r, s]",
        "X[f, y + r, x + s] * W[f, c, r, s]", "X[c, y + r, x + s] * W[y, c, r, s]",
        "X[r, y + r, x + s] * W[f, c, r, s]", "X[c, y + r, x + s] + W[f, c, r, s]"}) {
    const std::string text = std::string("input X: f32[4, 12, 12]\nconst W: f32[4, 4, 3, 3]\n") +
                             "output Y[f<4, y<4, x<4]: f32 = sum(c<4, r<3, s<3; " + term + ")";
    EXPECT_FALSE(with_winograd(parse_case(text).workload, 2)) << term;
  }
}

}  // namespace
}  // namespace tilesmith
