#include <fmt/core.h>

#include "driver/inputs.h"
#include "graph/passes.h"
#include "onnx/testing.h"

namespace tilesmith {
namespace {

/// With scales that are powers of two, so that no form of it rounds.
Model convolution_of_bytes(std::string_view data, std::string_view weights, int weights_zero) {
  const int shift = data == "i8" ? 0 : 128;
  Model model = whole_model(parse_case(fmt::format(R"(
    input X: {0}[3, 9]
    const XZero: {0}[] = [{2}]
    const W: {1}[10, 3, 3]
    const WZero: {1}[] = [{3}]
    const Scale: f32[] = [0.25]
    let A[c<3, x<9]: f32 = f32(i32(X[c, x]) - i32(XZero[])) * Scale[]
    let Pad[c<3, x<11]: f32 = select(x >= 1 and x < 10, A[c, x - 1], 0.0)
    let B[f<10, c<3, r<3]: f32 = f32(i32(W[f, c, r]) - i32(WZero[])) * Scale[]
    output Y[f<10, x<9]: f32 = sum(c<3, r<3; Pad[c, x + r] * B[f, c, r]))",
                                                   data, weights, shift - 7, weights_zero))
                                .workload);
  Tensor& filters = model.workload.tensors[2];
  filters.values = generate_values(filters.type, filters.shape, ValueStyle::Real, 1);
  return model;
}

std::string text_of_tasks(Model model, const GraphOptions& options = {}) {
  std::string text;
  for (const Task& task : optimize(model, options).tasks) text += to_string(task.workload);
  return text;
}

TEST(IntegerProducts, GiveWhatTheFloatsDoForAnySignsAndZeroPoints) {
  ThreadPool pool(1);
  for (const std::string_view data : {"u8", "i8"}) {
    for (const auto& [weights, zero] : {std::pair("i8", 0), {"i8", -5}, {"u8", 128}, {"u8", 0}}) {
      const Model model = convolution_of_bytes(data, weights, zero);
      const Tensor& x = model.workload.tensors[0];
      const Arrays inputs = {{"X", generate_values(x.type, x.shape, ValueStyle::Real, 2)}};
      const GraphOptions in_floats = {.skipped = {"integer-products"}};
      EXPECT_FALSE(text_of_tasks(model).contains("f32 = sum("));
      EXPECT_TRUE(text_of_tasks(model, in_floats).contains("f32 = sum("));
      EXPECT_EQ(text_of(run_model(model, inputs, pool).at("Y")),
                text_of(run_model(model, inputs, pool, in_floats).at("Y")))
          << data << " by " << weights << " from " << zero;
    }
  }
}

TEST(IntegerProducts, NeedNoSumsOfTheDataForSymmetricWeights) {
  const auto has_data_sums = [](std::string_view weights, int zero) {
    return multiply_bytes(convolution_of_bytes("u8", weights, zero).workload).find("Y_data_sums") !=
           nullptr;
  };
  EXPECT_FALSE(has_data_sums("i8", 0));
  EXPECT_FALSE(has_data_sums("u8", 128));
  EXPECT_TRUE(has_data_sums("u8", 0));
}

TEST(IntegerProducts, LeaveASumThatCouldOverflowOrWhoseScaleChanges) {
  const auto is_rewritten = [](int terms, std::string_view scale_index) {
    const Workload model = parse_case(fmt::format(R"(
      input X: u8[{0}]
      input W: i8[{0}, 4]
      input S: f32[{0}]
      let A[k<{0}]: f32 = f32(i32(X[k])) * S[0]
      let B[k<{0}, j<4]: f32 = f32(i32(W[k, j])) * S[{1}]
      output Y[j<4]: f32 = sum(k<{0}; A[k] * B[k, j]))",
                                                  terms, scale_index))
                               .workload;
    return to_string(multiply_bytes(model)) != to_string(model);
  };
  EXPECT_TRUE(is_rewritten(32768, "j"));
  EXPECT_FALSE(is_rewritten(32769, "j"));
  EXPECT_FALSE(is_rewritten(64, "k"));
}

TEST(LateWidening, LetsTasksExchangeBytes) {
  const Model model = import_model(onnx_model(R"((float[1, 1, 8] x) => (float y) <float s = {0.5}> {
    a = MaxPool<kernel_shape = [2]>(x)
    q = QuantizeLinear(a, s)
    r = DequantizeLinear(q, s)
    y = MaxPool<kernel_shape = [2]>(r)
  })"));
  EXPECT_TRUE(text_of_tasks(model).contains("input In0: u8["));
  EXPECT_FALSE(text_of_tasks(model, {.skipped = {"late-widening"}}).contains("input In0: u8["));
}

}  // namespace
}  // namespace tilesmith
