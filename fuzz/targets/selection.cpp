// The solvers behind the layout planner, against trying every choice. A case is whole numbers: the
// count of nodes and the options of each; their costs; and then edges, each as two nodes and a
// matrix. A negative cost is infinite.

#include "graph/layouts/selection.h"

#include <fmt/ranges.h>

#include <cmath>
#include <sstream>

#include "fuzz/graph/every_choice.h"
#include "fuzz/reduce/reduce.h"
#include "fuzz/targets/afresh.h"
#include "support/error.h"

namespace tilesmith::fuzz {
namespace {

constexpr int64_t most_nodes = 7;
constexpr int64_t most_options = 3;

std::string generate_selection(Choices& choices, Context& /*context*/) {
  std::vector<int64_t> options(choices.between(1, most_nodes));
  for (int64_t& count : options) count = choices.between(1, most_options);
  const auto costs = [&](int64_t count, unsigned odds_of_infinity) {
    std::vector<int64_t> each(count);
    for (int64_t& cost : each)
      cost = choices.chance(1, odds_of_infinity) ? -1 : choices.between(0, 49);
    return fmt::format("{}\n", fmt::join(each, " "));
  };
  const int64_t nodes = std::ssize(options);
  std::string text = fmt::format("{}\n{}\n", nodes, fmt::join(options, " "));
  for (const int64_t count : options) text += costs(count, 10);
  const bool is_chain = choices.chance(1, 4);
  for (int64_t edges = nodes > 1 ? choices.between(0, 24) : 0; edges > 0; --edges) {
    const int64_t from = choices.between(0, nodes - (is_chain ? 2 : 1));
    const int64_t to = (from + (is_chain ? 1 : choices.between(1, nodes - 1))) % nodes;
    text += fmt::format("{} {} {}", from, to, costs(options[from] * options[to], 50));
  }
  return text;
}

Selection parse_selection(std::string_view text) {
  std::istringstream stream{std::string(text)};
  const auto next = [&](int64_t least, int64_t most) {
    int64_t number = 0;
    if (stream >> number && number >= least && number <= most) return number;
    throw InputError(fmt::format("a number from {} to {} is missing", least, most));
  };
  const auto fill = [&](Selection::Costs& costs) {
    for (double& cost : costs) {
      cost = static_cast<double>(next(-1, 1000));
      if (cost < 0) cost = INFINITY;
    }
  };
  Selection problem;
  problem.nodes.resize(next(1, most_nodes));
  for (Selection::Costs& costs : problem.nodes) costs.resize(next(1, most_options));
  std::ranges::for_each(problem.nodes, fill);
  while (!(stream >> std::ws).eof()) {
    const size_t from = next(0, std::ssize(problem.nodes) - 1);
    const size_t to = next(0, std::ssize(problem.nodes) - 1);
    if (from == to) throw InputError("an edge joins a node to itself");
    Selection::Matrix costs(problem.nodes[from].size(), problem.nodes[to]);
    std::ranges::for_each(costs, fill);
    problem.edges.push_back({from, to, std::move(costs)});
  }
  return problem;
}

std::optional<Failure> run_selection(std::string_view text, Context& /*context*/) {
  const Selection problem = parse_selection(text);
  const auto total = [&](const Selection::Choice& choice) {
    double sum = 0;
    for (size_t node = 0; node < choice.size(); ++node) sum += problem.nodes[node].at(choice[node]);
    for (const auto& edge : problem.edges) sum += edge.costs[choice[edge.from]][choice[edge.to]];
    return sum;
  };
  std::vector<size_t> options(problem.nodes.size());
  std::ranges::transform(problem.nodes, options.begin(), std::ranges::size);
  const double least = least_of_every_choice(options, total);
  // With no tries left the result may cost more, but it has to be a choice.
  total(select_by_pbqp(problem, 0));
  for (const Selection::Choice& choice :
       {select_by_pbqp(problem, SIZE_MAX),
        problem.is_chain() ? select_on_chain(problem) : select_by_pbqp(problem)}) {
    if (total(choice) == least && problem.cost_of(choice) == least) continue;
    return Failure{"not-least", "selection",
                   fmt::format("the choice {} costs {}, and the least is {}", choice,
                               problem.cost_of(choice), least)};
  }
  return std::nullopt;
}

}  // namespace

extern const FuzzTarget selection_target = {
    .name = "selection",
    .summary = "Costs on small graphs: the layout planner's solvers against trying every choice",
    .extension = ".costs",
    .share = 1,
    .generate = generate_selection,
    .mutate = start_afresh<generate_selection>,
    .run = run_selection,
    .reduce = reduce_bytes,
};

}  // namespace tilesmith::fuzz
