// Picking one option for each node of a graph, so that the costs of nodes and edges are least.
#pragma once

#include <cstddef>
#include <vector>

namespace tilesmith {

/// A cost may be infinite.
struct Selection {
  using Costs = std::vector<double>;
  using Matrix = std::vector<Costs>;
  using Choice = std::vector<size_t>;

  /// Between two different nodes. Several may join the same two.
  struct Edge {
    size_t from;
    size_t to;
    Matrix costs;  ///< By the option of `from`, and then that of `to`.
  };

  std::vector<Costs> nodes;  ///< Each has an option.
  std::vector<Edge> edges;

  double cost_of(const Choice& choice) const;

  /// Whether each edge goes from a node to the next.
  bool is_chain() const;
};

/// By dynamic programming, and exact.
Selection::Choice select_on_chain(const Selection& chain);

/// As a partitioned Boolean quadratic problem. Nodes with up to two neighbours are folded into
/// those, which loses nothing and solves a network of residual blocks or of parallel branches.
/// Where none is left, each option of a node is tried. Beyond `branches` tries in all, only the one
/// that looks best is, and the result may not be the least.
Selection::Choice select_by_pbqp(const Selection& problem, size_t branches = 1024);

}  // namespace tilesmith
