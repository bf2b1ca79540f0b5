#include "graph/winograd/winograd.h"

#include <fmt/core.h>

#include <cmath>

#include "arith/validate.h"
#include "driver/inputs.h"
#include "graph/winograd/toom_cook.h"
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
              output Y[u<4, p<8, e<5]: f64 = sum(a<3, c<3, f<2; W[a, c, f, e] * X[a + u, p + c, f]))",
        // Unequal sides, and a window along one axis beside a stride.
        R"(input X: f64[2, 9, 11]
              const W: f64[3, 2, 3, 5]
              output Y[f<3, y<7, x<7]: f64 = sum(c<2, r<3, s<5; X[c, y + r, x + s] * W[f, c, r, s]))",
        R"(input X: f64[2, 19, 9]
              const W: f64[3, 2, 7, 3]
              output Y[f<3, y<13, x<4]: f64 = sum(c<2, r<7, s<3; X[c, y + r, x * 2 + s] * W[f, c, r, s]))",
        // A volume.
        R"(input X: f64[2, 5, 6, 9]
              const W: f64[3, 2, 3, 3, 3]
              output Y[f<3, z<3, y<4, x<7]: f64 = sum(
                c<2, q<3, r<3, s<3; X[c, z + q, y + r, x + s] * W[f, c, q, r, s]))"}) {
    const Workload workload = parse_case(text).workload;
    const Array expected = result_of(workload);
    for (const int64_t tile : winograd_tiles) {
      const std::optional<Workload> rewritten = with_winograd(workload, tile);
      ASSERT_EQ(rewritten.has_value(), tile < 6 || !std::string_view(text).contains("s<5")) << text;
      if (!rewritten) continue;
      validate(*rewritten);
      const Array actual = result_of(*rewritten);
      // The true results are whole, so any mistake is far above f64's rounding.
      for (int64_t i = 0; i < expected.size(); ++i)
        ASSERT_NEAR(actual.float_at(i), expected.float_at(i), 1e-9)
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

/// What any form has to pass to be a default: in f32, on data as a ReLU leaves it.
TEST(Winograd, EveryFormStaysNearThePlainSumInF64) {
  for (const auto [rows, columns] : {std::pair(3, 3), {5, 5}, {7, 7}, {1, 3}, {1, 5}, {1, 7}}) {
    const auto convolution = [&](std::string_view type) {
      return parse_case(fmt::format(
                            R"(input X: f32[23 + {1}, 23 + {2}, 64]
          const W: f32[16, 64, {1}, {2}]
          let A[y<23 + {1}, x<23 + {2}, c<64]: {0} = max({0}(X[y, x, c]), 0.0)
          let B[f<16, c<64, r<{1}, s<{2}]: {0} = {0}(W[f, c, r, s])
          output Y[y<24, x<24, f<16]: {0} = sum(c<64, r<{1}, s<{2}; A[y + r, x + s, c] * B[f, c, r, s]))",
                            type, rows, columns))
          .workload;
    };
    const Arrays values = inputs_for({.workload = convolution("f32")}, ValueStyle::Real);
    const auto result = [&](Workload workload) {
      workload.tensors[1].values = values.at("W");
      ThreadPool pool(1);
      return run_model(whole_model(workload), {{"X", values.at("X")}}, pool, {.cpu = std::nullopt})
          .at("Y");
    };
    const Array exact = result(convolution("f64"));
    double squares = 0;
    for (int64_t i = 0; i < exact.size(); ++i) squares += std::pow(exact.float_at(i), 2);
    const double typical = std::sqrt(squares / static_cast<double>(exact.size()));
    for (const int64_t tile : winograd_tiles) {
      const std::optional<Workload> form = with_winograd(convolution("f32"), tile);
      const Array actual = form ? result(*form) : exact;
      for (int64_t i = 0; i < exact.size(); ++i) {
        ASSERT_NEAR(actual.float_at(i), exact.float_at(i), 1e-4 * typical)
            << rows << "x" << columns << " with tiles of " << tile;
      }
    }
  }
}

TEST(Winograd, EveryFactorIsExactInF32) {
  for (const int64_t tile : winograd_tiles) {
    for (const int64_t taps : {3, 5, 7}) {
      const ToomCook method(tile, taps);
      for (const ToomCook::Matrix* matrix : {&method.data, &method.weights, &method.output}) {
        for (ToomCook::Row row : *matrix) {
          row.factors.push_back(row.divisor);
          for (const int64_t factor : row.factors)
            EXPECT_EQ(static_cast<int64_t>(static_cast<float>(factor)), factor);
        }
      }
    }
  }
}

TEST(Winograd, TheGuardStopsItWhereTheWeightsWouldUnderflow) {
  const Workload workload = parse_case(R"(input X: f32[1, 8, 8]
      input W: f32[1, 1, 3, 3]
      output Y[f<1, y<6, x<6]: f32 = sum(c<1, r<3, s<3; X[c, y + r, x + s] * W[f, c, r, s]))")
                                .workload;
  for (const double weight : {1e-3, 0.0, 1e-37}) {
    auto [guard, inputs] = model_with_values(winograd_guard(workload, 6));
    for (auto& [name, values] : inputs) {
      for (int64_t offset = 0; offset < values.size(); ++offset)
        values.set_float(offset, name == "W" ? weight : 1e20);
    }
    ThreadPool pool(1);
    EXPECT_EQ(run_model(guard, inputs, pool).begin()->second.int_at(0) != 0, weight == 1e-37);
  }
}

TEST(Winograd, IsUsualOnlyWhereItShouldPay) {
  const auto usual = [](int side, int channels, std::string_view role = "const") {
    const std::string text = fmt::format(
        R"(input X: f32[{0} + 2, {0} + 2, {1}]
           {2} W: f32[{1}, {1}, 3, 3]
           output Y[y<{0}, x<{0}, f<{1}]: f32 = sum(c<{1}, r<3, s<3; X[y + r, x + s, c] * W[f, c, r, s]))",
        side, channels, role);
    return usual_winograd_tile(parse_case(text).workload, {64, 32});
  };
  EXPECT_EQ(usual(120, 64), 6);
  // Larger tiles would wait for their weights.
  EXPECT_EQ(usual(8, 512), 2);
  EXPECT_EQ(usual(2, 512), std::nullopt);
  EXPECT_EQ(usual(120, 2), std::nullopt);
  EXPECT_EQ(usual(120, 64, "input"), std::nullopt);
}

TEST(Winograd, LeavesOtherSumsAlone) {
  for (const char* term :
       {"X[c, y * 2 + r, x * 2 + s] * W[f, c, r, s]", "X[c, y + r * 2, x + s * 2] * W[f, c, r, s]",
        "X[f, y + r, x + s] * W[f, c, r, s]", "X[c, y + r, x + s] * W[y, c, r, s]",
        "X[r + s, y + r, x + s] * W[f, c, r, s]", "X[c, y + r, x + s] + W[f, c, r, s]"}) {
    const std::string text = std::string("input X: f32[5, 12, 12]\nconst W: f32[4, 4, 3, 3]\n") +
                             "output Y[f<4, y<4, x<4]: f32 = sum(c<4, r<3, s<3; " + term + ")";
    EXPECT_FALSE(with_winograd(parse_case(text).workload, 2)) << term;
  }
}

}  // namespace
}  // namespace tilesmith
