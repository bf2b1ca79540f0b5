#include <fmt/core.h>

#include <cmath>

#include "driver/inputs.h"
#include "graph/passes.h"
#include "onnx/testing.h"

namespace tilesmith {
namespace {

const GraphOptions in_whole_rows = {.skipped = {"online-softmax"}};

Model attention(int64_t keys, std::string_view more_outputs = "") {
  return import_model(onnx_model(fmt::format(
      R"((float[2, 5, 3] q, float[2, 3, {0}] k, float[5, {0}] mask, float[2, {0}, 4] v)
      => (float y {1}) {{ s = MatMul(q, k) t = Add(s, mask) p = Softmax(t) y = MatMul(p, v) }})",
      keys, more_outputs)));
}

bool is_in_blocks(const Model& model) {
  return take_keys_in_blocks(model.workload).tensors.size() > model.workload.tensors.size();
}

Arrays inputs_for(const Model& model) {
  Arrays inputs;
  for (const auto& [name, tensor] : model.inputs) {
    Array values =
        generate_values(Type::F32, model.workload[tensor].shape, ValueStyle::Real, inputs.size());
    for (int64_t i = 0; i < values.size(); ++i) values.set_float(i, std::sin(values.float_at(i)));
    inputs.emplace(name, std::move(values));
  }
  return inputs;
}

/// Returns how many elements are NaN in both forms.
int expect_as_in_whole_rows(const Model& model, const Arrays& inputs, double largest_value = 1) {
  ThreadPool pool(2);
  const Array ours = run_model(model, inputs, pool).at("y");
  const Array plain = run_model(model, inputs, pool, in_whole_rows).at("y");
  int nans = 0;
  for (int64_t i = 0; i < plain.size(); ++i) {
    if (std::isnan(plain.float_at(i)) && std::isnan(ours.float_at(i))) {
      ++nans;
      continue;
    }
    EXPECT_NEAR(ours.float_at(i), plain.float_at(i), 1e-5 * largest_value) << i;
  }
  return nans;
}

TEST(OnlineSoftmax, TakesOnlyLongRowsThatNothingElseReads) {
  EXPECT_TRUE(is_in_blocks(attention(4097)));
  EXPECT_FALSE(is_in_blocks(attention(4096)));
  EXPECT_FALSE(is_in_blocks(attention(4097, ", float p")));
}

TEST(OnlineSoftmax, LeavesNoScoresBetweenTasks) {
  Model model = attention(30'000);
  for (const Task& task : optimize(model).tasks)
    EXPECT_LT(element_count(task.workload.tensors.back().shape), 30'000) << task.name;
}

TEST(OnlineSoftmax, GivesWhatWholeRowsDoWithAnyLastBlock) {
  for (const int64_t keys : {4097, 6144, 20'001}) {
    const Model model = attention(keys);
    EXPECT_EQ(expect_as_in_whole_rows(model, inputs_for(model)), 0) << keys;
  }
}

TEST(OnlineSoftmax, GivesNanOnlyWhereAWholeRowIsMasked) {
  constexpr int64_t keys = 5000;
  const Model model = attention(keys);
  Arrays inputs = inputs_for(model);
  // The first query sees no key, and the second only the last.
  for (int64_t i = 0; i < (2 * keys) - 1; ++i) inputs.at("mask").set_float(i, -HUGE_VAL);
  EXPECT_EQ(expect_as_in_whole_rows(model, inputs), 2 * 4);
}

TEST(OnlineSoftmax, DoesNotOverflowOnHugeValues) {
  const Model model = attention(5000);
  Arrays inputs = inputs_for(model);
  for (int64_t i = 0; i < inputs.at("v").size(); ++i) inputs.at("v").set_float(i, 3e38);
  EXPECT_EQ(expect_as_in_whole_rows(model, inputs, 3e39), 0);
}

}  // namespace
}  // namespace tilesmith
