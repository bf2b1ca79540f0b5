// The operands are contracted two at a time, from the left. `ij,jk,kl->il` is:
//
// let T[i<2, k<4]: f32 = sum(j<3; A[i, j] * B[j, k])
// output Y[i<2, l<5]: f32 = sum(k<4; T[i, k] * C[k, l])

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "onnx/operators.h"
#include "onnx/operators/indexing.h"
#include "support/text/ascii.h"

namespace tilesmith {
namespace {

/// A letter; or, counted back from -1, one of the axes that an ellipsis stands for.
using Label = int;
using Labels = std::vector<Label>;

struct Factor {
  Value value;
  Labels labels;
};

constexpr std::string_view ellipsis = "...";

/// `unnamed` is the number of axes that its ellipsis stands for, if it has one.
Labels labels_of(std::string_view term, int unnamed) {
  Labels labels;
  const size_t gap = term.find(ellipsis);
  for (size_t place = 0; place < term.size(); ++place) {
    const char letter = term[place];
    if (place == gap) {
      for (Label label = -unnamed; label < 0; ++label) labels.push_back(label);
      place += ellipsis.size() - 1;
    } else if (is_letter(letter)) {
      labels.push_back(letter);
    } else {
      throw InputError(fmt::format("the term {:?} of `equation` is malformed", term));
    }
  }
  return labels;
}

std::vector<Factor> read_factors(NodeContext& node, std::string_view terms) {
  node.input(0, Domain::Number);
  if (std::cmp_not_equal(std::ranges::count(terms, ',') + 1, node.input_count())) {
    throw InputError(fmt::format("{:?} does not have a term for each input", terms));
  }
  std::vector<Factor> factors;
  for (size_t start = 0; factors.size() < node.input_count();) {
    const std::string_view term = terms.substr(start, terms.find(',', start) - start);
    start += term.size() + 1;
    const Value value = node.input_like(factors.size(), 0);
    const auto unnamed = static_cast<int>(std::ssize(value.shape) - std::ssize(labels_of(term, 0)));
    factors.push_back({value, labels_of(term, unnamed)});
    if (factors.back().labels.size() != value.rank()) {
      throw InputError(fmt::format("the term {:?} does not fit {}", term, to_string(value)));
    }
  }
  return factors;
}

/// An extent of 1 is broadcast.
std::map<Label, Extent> label_extents(const std::vector<Factor>& factors) {
  std::map<Label, Extent> extents;
  std::map<Label, const Value*> sources;
  for (const auto& [value, labels] : factors) {
    for (size_t axis = 0; axis < labels.size(); ++axis) {
      Extent& extent = extents.emplace(labels[axis], 1).first->second;
      if (extent == 1) {
        extent = value.shape[axis];
        sources[labels[axis]] = &value;
      } else if (value.shape[axis] != 1 && !equate(value.shape[axis], extent)) {
        throw InputError(fmt::format("{} and {} do not fit `equation` together",
                                     to_string(*sources[labels[axis]]), to_string(value)));
      }
    }
  }
  return extents;
}

int64_t uses_of(Label label, std::span<const Factor> factors) {
  int64_t uses = 0;
  for (const Factor& factor : factors) uses += std::ranges::count(factor.labels, label);
  return uses;
}

/// The product of `factors`, summed over every label but those that are `kept`.
Factor contract(NodeContext& node, std::span<const Factor> factors, const Labels& kept) {
  const std::map<Label, Extent> extents = label_extents({factors.begin(), factors.end()});
  Extents shape;
  for (const Label label : kept) shape.push_back(extents.at(label));
  Labels order = kept;
  Extents over;
  for (const auto& [label, extent] : extents) {
    if (std::ranges::count(kept, label) > 0) continue;
    order.push_back(label);
    over.push_back(extent);
  }
  const auto term = [&](Indices i, Indices r) {
    const std::vector<Expr> variables = joined(slice_of(i, 0), slice_of(r, 0));
    Expr product;
    for (const auto& [value, labels] : factors) {
      std::vector<Expr> source(labels.size(), node.arena().index(0));
      for (size_t axis = 0; axis < labels.size(); ++axis) {
        if (value.shape[axis] == 1 && extents.at(labels[axis]) != 1) continue;
        source[axis] = variables[std::ranges::find(order, labels[axis]) - order.begin()];
      }
      product = product ? product * value[source] : value[source];
    }
    return product;
  };
  return {node.reduce(shape, Reducer::Sum, over, term), kept};
}

Outputs einsum(NodeContext& node) {
  std::string equation = required(node.attribute<std::string>("equation"), "equation");
  std::erase(equation, ' ');
  const size_t arrow = equation.find("->");
  std::vector<Factor> factors = read_factors(node, equation.substr(0, arrow));
  const std::map<Label, Extent> extents = label_extents(factors);

  Labels result;
  if (arrow == std::string::npos) {
    for (const auto& [label, extent] : extents) {
      if (label < 0 || uses_of(label, factors) == 1) result.push_back(label);
    }
  } else {
    const int unnamed = extents.empty() ? 0 : -extents.begin()->first;
    result = labels_of(equation.substr(arrow + 2), unnamed);
  }
  for (const Label label : result) {
    if (extents.contains(label) && std::ranges::count(result, label) == 1) continue;
    throw InputError(
        fmt::format("the result of {:?} has a letter twice, or one that no input has", equation));
  }

  while (factors.size() > 2) {
    const auto pair = std::span(factors).first(2);
    Labels needed;
    for (const auto& [label, extent] : extents) {
      const int64_t later =
          uses_of(label, std::span(factors).subspan(2)) + std::ranges::count(result, label);
      if (uses_of(label, pair) > 0 && later > 0) needed.push_back(label);
    }
    factors[1] = contract(node, pair, needed);
    factors.erase(factors.begin());
  }
  return {contract(node, factors, result).value};
}

using enum OnnxOperator::Halves;

constexpr auto einsum_family = std::to_array<OnnxOperator>({
    {"Einsum", einsum, InF32},
});

}  // namespace

std::span<const OnnxOperator> einsum_operators() {
  return einsum_family;
}

}  // namespace tilesmith
