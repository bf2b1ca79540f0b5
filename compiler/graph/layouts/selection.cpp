#include "graph/layouts/selection.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <numeric>

namespace tilesmith {
namespace {

using Costs = Selection::Costs;
using Matrix = Selection::Matrix;
using Choice = Selection::Choice;

size_t cheapest(const Costs& costs) {
  return std::ranges::min_element(costs) - costs.begin();
}

struct Vertex {
  Costs costs;
  std::map<size_t, Matrix> links;  ///< By neighbour, and then by the own option first.

  /// Of each own option, once the neighbours have chosen.
  Costs given(const Choice& choice) const {
    Costs total = costs;
    for (const auto& [other, matrix] : links) {
      for (size_t own = 0; own < total.size(); ++own) total[own] += matrix[own][choice[other]];
    }
    return total;
  }
};

class Pbqp {
 public:
  explicit Pbqp(const Selection& problem) {
    for (size_t node = 0; node < problem.nodes.size(); ++node)
      left_[node].costs = problem.nodes[node];
    for (const auto& [from, to, costs] : problem.edges) link(from, to, costs);
  }

  /// Sets the choice of each node that is left, and returns the cost of all.
  double solve(Choice& choice, size_t branches) && {
    std::vector<std::pair<size_t, Vertex>> folded;
    for (size_t before = SIZE_MAX; left_.size() < before;) {
      before = left_.size();
      for (auto next = left_.begin(); next != left_.end();) {
        const auto& [node, vertex] = *next++;
        if (vertex.costs.size() == 1) {
          fix(node, 0, choice);
        } else if (vertex.links.size() <= 2) {
          folded.emplace_back(node, vertex);
          fold(node, choice);
        }
      }
    }
    const double cost = left_.empty() ? settled_ : branch(choice, branches);
    for (auto last = folded.rbegin(); last != folded.rend(); ++last)
      choice[last->first] = cheapest(last->second.given(choice));
    return cost;
  }

 private:
  void link(size_t a, size_t b, const Matrix& costs) {
    const size_t rows = left_[a].costs.size();
    const size_t columns = left_[b].costs.size();
    Matrix& forth = left_[a].links.try_emplace(b, rows, Costs(columns)).first->second;
    Matrix& back = left_[b].links.try_emplace(a, columns, Costs(rows)).first->second;
    for (size_t i = 0; i < rows; ++i) {
      for (size_t j = 0; j < columns; ++j) back[j][i] = forth[i][j] += costs[i][j];
    }
  }

  Vertex remove(size_t node) {
    Vertex vertex = std::move(left_.extract(node).mapped());
    for (const auto& [other, matrix] : vertex.links) left_[other].links.erase(node);
    return vertex;
  }

  void fix(size_t node, size_t option, Choice& choice) {
    choice[node] = option;
    const Vertex vertex = remove(node);
    settled_ += vertex.costs[option];
    for (const auto& [other, matrix] : vertex.links) {
      Costs& costs = left_[other].costs;
      std::ranges::transform(costs, matrix[option], costs.begin(), std::plus());
    }
  }

  /// Whatever its neighbours choose, they take on the least that it then costs.
  void fold(size_t node, Choice& trial) {
    const Vertex vertex = remove(node);
    const auto least = [&] { return std::ranges::min(vertex.given(trial)); };
    if (vertex.links.empty()) {
      settled_ += least();
      return;
    }
    const size_t a = vertex.links.begin()->first;
    const size_t b = vertex.links.rbegin()->first;
    Matrix joint(left_[a].costs.size());
    for (trial[a] = 0; trial[a] < joint.size(); ++trial[a]) {
      if (a == b) {
        left_[a].costs[trial[a]] += least();
        continue;
      }
      for (trial[b] = 0; trial[b] < left_[b].costs.size(); ++trial[b])
        joint[trial[a]].push_back(least());
    }
    if (a != b) link(a, b, joint);
  }

  double branch(Choice& choice, size_t branches) const {
    const auto& [node, vertex] = *std::ranges::max_element(
        left_, {}, [](const auto& entry) { return entry.second.links.size(); });
    std::vector<size_t> options(vertex.costs.size());
    std::iota(options.begin(), options.end(), 0);
    if (branches < options.size()) options = {cheapest(hopes_of(vertex))};
    const Choice before = choice;
    double best = INFINITY;
    for (const size_t option : options) {
      Pbqp rest = *this;
      Choice tried = before;
      rest.fix(node, option, tried);
      const double cost = std::move(rest).solve(tried, branches / options.size());
      if (option != options[0] && cost >= best) continue;
      best = cost;
      choice = std::move(tried);
    }
    return best;
  }

  /// What each option would cost if every neighbour looked only to it.
  Costs hopes_of(const Vertex& vertex) const {
    Costs hopes = vertex.costs;
    for (const auto& [other, matrix] : vertex.links) {
      for (size_t own = 0; own < hopes.size(); ++own) {
        Costs theirs = left_.at(other).costs;
        std::ranges::transform(theirs, matrix[own], theirs.begin(), std::plus());
        hopes[own] += std::ranges::min(theirs);
      }
    }
    return hopes;
  }

  std::map<size_t, Vertex> left_;
  double settled_ = 0;
};

}  // namespace

double Selection::cost_of(const Choice& choice) const {
  double total = 0;
  for (size_t node = 0; node < nodes.size(); ++node) total += nodes[node][choice[node]];
  for (const auto& [from, to, costs] : edges) total += costs[choice[from]][choice[to]];
  return total;
}

bool Selection::is_chain() const {
  return std::ranges::all_of(edges, [](const Edge& edge) { return edge.to == edge.from + 1; });
}

Choice select_on_chain(const Selection& chain) {
  const size_t count = chain.nodes.size();
  if (count == 0) return {};
  std::vector<std::vector<const Matrix*>> into(count);
  for (const Selection::Edge& edge : chain.edges) into[edge.to].push_back(&edge.costs);

  // The least cost of the nodes up to each, by its option.
  std::vector<Costs> least = chain.nodes;
  const auto ways_to = [&](size_t node, size_t option) {
    Costs ways = least[node - 1];
    for (const Matrix* costs : into[node]) {
      for (size_t before = 0; before < ways.size(); ++before)
        ways[before] += (*costs)[before][option];
    }
    return ways;
  };
  for (size_t node = 1; node < count; ++node) {
    for (size_t option = 0; option < least[node].size(); ++option)
      least[node][option] += std::ranges::min(ways_to(node, option));
  }
  Choice choice(count, cheapest(least.back()));
  for (size_t node = count - 1; node > 0; --node)
    choice[node - 1] = cheapest(ways_to(node, choice[node]));
  return choice;
}

Choice select_by_pbqp(const Selection& problem, size_t branches) {
  Choice choice(problem.nodes.size());
  Pbqp(problem).solve(choice, branches);
  return choice;
}

}  // namespace tilesmith
