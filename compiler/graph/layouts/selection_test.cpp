#include "graph/layouts/selection.h"

#include <gtest/gtest.h>

#include <cmath>

#include "support/choices.h"

namespace tilesmith {
namespace {

/// Whole costs, so that sums are exact. One in ten is infinite.
Selection::Costs random_costs(Choices& choices, size_t count) {
  Selection::Costs costs(count);
  for (double& cost : costs)
    cost = choices.chance(1, 10) ? INFINITY : static_cast<double>(choices.below(50));
  return costs;
}

Selection random_problem(Choices& choices, bool is_chain) {
  Selection problem;
  const size_t count = choices.between(1, 7);
  while (problem.nodes.size() < count)
    problem.nodes.push_back(random_costs(choices, choices.between(1, 3)));
  for (int64_t edges = count == 1 ? 0 : choices.between(0, 22); edges > 0; --edges) {
    const size_t from = choices.below(is_chain ? count - 1 : count);
    const size_t to = is_chain ? from + 1 : (from + 1 + choices.below(count - 1)) % count;
    Selection::Matrix costs(problem.nodes[from].size());
    for (Selection::Costs& row : costs) {
      row = random_costs(choices, problem.nodes[to].size());
      for (double& cost : row) cost = std::isinf(cost) && choices.chance(4, 5) ? 0 : cost;
    }
    problem.edges.push_back({from, to, costs});
  }
  return problem;
}

double least_by_brute_force(const Selection& problem) {
  double least = INFINITY;
  Selection::Choice choice(problem.nodes.size());
  for (size_t node = 0; node < choice.size();) {
    least = std::min(least, problem.cost_of(choice));
    for (node = 0; node < choice.size() && ++choice[node] == problem.nodes[node].size(); ++node)
      choice[node] = 0;
  }
  return least;
}

TEST(Selection, DynamicProgrammingFindsTheLeastOnChains) {
  Choices choices(1);
  for (int trial = 0; trial < 500; ++trial) {
    const Selection chain = random_problem(choices, true);
    ASSERT_TRUE(chain.is_chain());
    ASSERT_EQ(chain.cost_of(select_on_chain(chain)), least_by_brute_force(chain)) << trial;
  }
}

TEST(Selection, PbqpFindsTheLeastOnGraphs) {
  Choices choices(2);
  int needed_branches = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    const Selection problem = random_problem(choices, false);
    const double least = least_by_brute_force(problem);
    ASSERT_EQ(problem.cost_of(select_by_pbqp(problem)), least) << trial;
    needed_branches += problem.cost_of(select_by_pbqp(problem, 0)) > least ? 1 : 0;
  }
  EXPECT_GT(needed_branches, 0);
}

TEST(Selection, ResidualBlocksNeedNoBranching) {
  Choices choices(3);
  for (int trial = 0; trial < 50; ++trial) {
    Selection problem;
    while (problem.nodes.size() < 7) problem.nodes.push_back(random_costs(choices, 3));
    for (const auto& [from, to] :
         {std::pair<size_t, size_t>{0, 1}, {1, 2}, {2, 3}, {0, 3}, {3, 4}, {4, 5}, {5, 6}, {3, 6}})
      problem.edges.push_back(
          {from,
           to,
           {random_costs(choices, 3), random_costs(choices, 3), random_costs(choices, 3)}});
    ASSERT_EQ(problem.cost_of(select_by_pbqp(problem, 0)), least_by_brute_force(problem)) << trial;
  }
}

}  // namespace
}  // namespace tilesmith
