#include <gtest/gtest.h>

#include <algorithm>

#include "fuzz/graph/case_file.h"
#include "fuzz/graph/data_sets.h"
#include "fuzz/graph/generate.h"
#include "fuzz/graph/recipes.h"
#include "fuzz/reduce/reduce.h"
#include "ir/build.h"
#include "onnx/import.h"
#include "onnx/operators.h"
#include "oracle/check/models/check_model.h"
#include "support/files/scratch_folder.h"

namespace tilesmith::fuzz {
namespace {

OnnxModel graph_for(uint64_t seed) {
  Choices choices(seed);
  return generate_graph(choices);
}

bool has_operator(const OnnxModel& model, std::string_view op) {
  return std::ranges::count(model.nodes, op, &OnnxNode::op) > 0;
}

TEST(GraphGenerator, HasARecipeForEachOperator) {
  const std::vector<Recipe> recipes = all_recipes();
  for (const OnnxOperator& op : onnx_operators()) {
    EXPECT_GE(std::ranges::count(recipes, op.name, &Recipe::op), 1) << op.name;
  }
  for (const Recipe& recipe : recipes) {
    const auto is_same = [&](const Recipe& other) {
      return other.op == recipe.op && other.add == recipe.add;
    };
    EXPECT_EQ(std::ranges::count_if(recipes, is_same), 1) << recipe.op << " is listed twice";
  }
}

TEST(GraphGenerator, MakesValidGraphsThatSurviveTheirFile) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    const std::string bytes = encode_onnx(graph_for(seed));
    EXPECT_EQ(encode_onnx(decode_case(bytes)), bytes) << seed;
    EXPECT_NO_THROW(import_model(decode_case(bytes))) << seed;
  }
}

TEST(GraphGenerator, ReachesTheOnlineSoftmax) {
  const auto reaches_it = [](const OnnxModel& onnx) {
    const Workload model = import_model(onnx).workload;
    return take_keys_in_blocks(model).tensors.size() > model.tensors.size();
  };
  uint64_t seed = 0;
  while (!reaches_it(graph_for(seed))) ASSERT_LT(++seed, 3000);
  const OnnxModel onnx = graph_for(seed);
  const Verdict verdict = check_model(onnx, generate_data_sets(onnx));
  EXPECT_FALSE(verdict.finding) << seed << ": " << verdict.finding->message;
}

/// Subtracts wherever the result of the pass `name` adds floats last.
GraphOptions with_corrupted(std::string_view name) {
  return {.after_pass = [name](const GraphPass& pass, Workload& model) {
    for (Tensor& tensor : model.tensors) {
      if (pass.name != name || !tensor.definition || !is_float(tensor.type)) continue;
      Expr& value = tensor.definition->value;
      if (value.op() == Op::Add) value = value[0] - value[1];
    }
  }};
}

TEST(GraphTarget, BlamesACorruptedPassAndReducesItsFinding) {
  for (const GraphPass& pass : graph_passes()) {
    if (pass.rewrite == nullptr) continue;
    const StillFails is_blamed = [&](const std::string& bytes) {
      try {
        const OnnxModel onnx = decode_case(bytes);
        const auto finding =
            check_model(onnx, generate_data_sets(onnx), {}, with_corrupted(pass.name)).finding;
        return finding && finding->blame == pass.name;
      } catch (const InputError&) {
        return false;
      }
    };
    uint64_t seed = 0;
    const auto shows_it = [&](const OnnxModel& model) {
      return has_operator(model, "Add") && model.nodes.size() > 3 && is_blamed(encode_onnx(model));
    };
    while (!shows_it(graph_for(seed))) ASSERT_LT(++seed, 500) << pass.name;
    if (pass.name != "layout") continue;
    EXPECT_EQ(decode_case(reduce_graph(encode_onnx(graph_for(seed)), is_blamed)).nodes.size(), 1);
  }
}

/// Some of these graphs have elements that the reference leaves open.
TEST(GraphTarget, WritesFoldersThatPassWhenNothingIsWrong) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    const ScratchFolder folder;
    find_fuzz_target("graph").write_folder(encode_onnx(graph_for(seed)), folder);
    const OnnxModel onnx = read_onnx(folder / "model.onnx");
    const Verdict verdict = check_model(onnx, read_data_sets(onnx));
    EXPECT_FALSE(verdict.finding) << seed << ": " << verdict.finding->message;
    EXPECT_EQ(verdict.oracles.back(), "stored outputs");
  }
}

}  // namespace
}  // namespace tilesmith::fuzz
