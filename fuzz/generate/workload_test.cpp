#include "fuzz/generate/workload.h"

#include <gtest/gtest.h>

#include <set>

#include "arith/rules/rules.h"
#include "arith/validate.h"
#include "ir/operators.h"
#include "ir/text/parse.h"
#include "ir/text/print.h"
#include "ir/traverse.h"
#include "support/error.h"

namespace tilesmith::fuzz {
namespace {

constexpr uint64_t workload_samples = 1500;

Workload workload_of_seed(uint64_t seed) {
  Choices choices(seed);
  return generate_workload(choices);
}

void expect_valid_as_text(const Workload& workload) {
  const std::string text = to_string(workload);
  try {
    validate(parse_case(text).workload);
  } catch (const InputError& error) {
    ADD_FAILURE() << error.in({"workload", text}).what();
  }
}

TEST(GenerateWorkload, IsValidAndStaysSoWhenExtended) {
  for (uint64_t seed = 0; seed < workload_samples; ++seed) {
    Choices choices(seed);
    expect_valid_as_text(extend_workload(choices, generate_workload(choices)));
  }
}

TEST(GenerateWorkload, GivesValidInstancesOfEveryRule) {
  Choices choices(0);
  for (const Rule& rule : RuleSet::shipped().rules()) {
    for (const Claim& claim : rule.claims) {
      expect_valid_as_text(with_rule_instances(choices, {}, {&claim.left, 1}));
    }
  }
}

TEST(GenerateWorkload, DependsOnItsChoicesAlone) {
  EXPECT_EQ(to_string(workload_of_seed(7)), to_string(workload_of_seed(7)));
  EXPECT_NE(to_string(workload_of_seed(7)), to_string(workload_of_seed(8)));
}

TEST(GenerateWorkload, IsTinyOnAnEmptyTape) {
  Choices choices(std::vector<uint64_t>{});
  EXPECT_EQ(generate_workload(choices).tensors.size(), 2);
}

TEST(GenerateWorkload, ReachesTheWholeLanguage) {
  std::set<Op> ops;
  std::set<Type> types;
  std::set<Reducer> reducers;
  std::set<size_t> ranks;
  std::set<int64_t> extents;
  std::set<int> stage_counts;
  for (uint64_t seed = 0; seed < workload_samples; ++seed) {
    const Workload workload = workload_of_seed(seed);
    int stages = 0;
    for (const Tensor& tensor : workload.tensors) {
      if (!tensor.definition) continue;
      ++stages;
      types.insert(tensor.type);
      ranks.insert(tensor.shape.size());
      extents.insert(tensor.shape.begin(), tensor.shape.end());
      if (tensor.definition->reducer) reducers.insert(*tensor.definition->reducer);
      for_each_node(tensor.definition->value, [&](Expr e) { ops.insert(e.op()); });
    }
    stage_counts.insert(stages);
  }
  for (const Operator& row : operators()) EXPECT_TRUE(ops.contains(row.op)) << row.spelling;
  for (const int64_t extent : {0, 1, 7, 8, 9, 13, 15, 16, 17})
    EXPECT_TRUE(extents.contains(extent));
  EXPECT_EQ(types.size(), data_types.size());
  EXPECT_EQ(reducers.size(), 6);
  EXPECT_EQ(ranks, (std::set<size_t>{0, 1, 2, 3, 4, 5}));
  EXPECT_EQ(stage_counts, (std::set{1, 2, 3, 4, 5, 6, 7, 8}));
}

}  // namespace
}  // namespace tilesmith::fuzz
