#include "graph/chains.h"

#include <algorithm>

#include "ir/traverse.h"

namespace tilesmith {
namespace {

/// Compile time grows faster than a task's length.
constexpr size_t longest_chain = 40;

enum class Work : uint8_t { Other, Product, Convolution, Window, Softmax, Movement };

bool uses_any(Expr e, std::span<const Axis> axes) {
  return std::ranges::any_of(
      axes, [&](const Axis& axis) { return axis.extent > 1 && contains(e, axis.var); });
}

Work kind_of(const Definition& reduction) {
  const std::vector<Expr> loads = loads_in(reduction.value);
  const auto sliding = std::ranges::find_if(loads, [&](Expr load) {
    return std::ranges::any_of(load.operands(), [&](Expr index) {
      return uses_any(index, reduction.axes) && uses_any(index, reduction.reduction_axes);
    });
  });
  if (sliding == loads.end())
    return reduction.reducer == Reducer::Sum && loads.size() > 1 ? Work::Product : Work::Other;
  const bool keeps_channels = std::ranges::all_of(reduction.axes, [&](const Axis& axis) {
    return axis.extent == 1 || contains(*sliding, axis.var);
  });
  return keeps_channels ? Work::Window : Work::Convolution;
}

Work kind_of(const Workload& model, const std::set<size_t>& members) {
  std::vector<const Definition*> reductions;
  for (const size_t member : members) {
    const Definition& definition = *model.tensors[member].definition;
    if (definition.step) return Work::Other;
    if (definition.reducer) reductions.push_back(&definition);
  }
  // One with open sizes may append to a cache, which has to stay a call of its own.
  const bool is_fixed = model.tensors[*members.rbegin()].open_shape.empty();
  if (reductions.empty()) return is_fixed ? Work::Movement : Work::Other;
  if (reductions.size() == 1) return kind_of(*reductions[0]);
  // An online softmax has its product in the group.
  const bool normalizes = reductions.size() <= 3 && reductions[0]->reducer == Reducer::Maximum &&
                          reductions[1]->reducer == Reducer::Sum;
  return normalizes ? Work::Softmax : Work::Other;
}

bool links(Work first, Work second) {
  using enum Work;
  if (second == Window) return first == Product || first == Convolution;
  if (second == Softmax || second == Movement) return first == Product;
  return second == Product && (first == Window || first == Softmax);
}

}  // namespace

FusedGroups chained(const Workload& model, const std::vector<std::set<size_t>>& readers,
                    FusedGroups groups, int64_t cache_bytes) {
  std::map<size_t, size_t> tails;
  std::map<size_t, Work> kinds;
  for (const auto& [tail, members] : groups) {
    kinds[tail] = kind_of(model, members);
    for (const size_t member : members) tails[member] = tail;
  }
  std::map<size_t, int64_t> weight_bytes;
  for (size_t place = 0; place < readers.size(); ++place) {
    const Tensor& tensor = model.tensors[place];
    if (tensor.role != Role::Const) continue;
    for (const size_t reader : readers[place])
      weight_bytes[tails.at(reader)] += byte_count(tensor.type, tensor.shape);
  }
  // In order, so that a group has been joined by its producers before it joins its reader.
  for (const auto& [tail, kind] : kinds) {
    const Tensor& passed = model.tensors[tail];
    if (passed.role != Role::Let || readers[tail].empty() ||
        byte_count(passed.type, passed.shape) <= cache_bytes / 64)
      continue;
    const size_t next = tails.at(*readers[tail].begin());
    const auto is_next = [&](size_t reader) { return tails.at(reader) == next; };
    const auto is_peak = [&](size_t reader) {
      return model.tensors[reader].definition->reducer == Reducer::Maximum;
    };
    // Of an online softmax's operands, each band needs a part of the scores but all the values.
    if (kinds.at(next) == Work::Softmax && std::ranges::none_of(readers[tail], is_peak)) continue;
    if (std::ranges::all_of(readers[tail], is_next) && links(kind, kinds.at(next)) &&
        groups.at(tail).size() + groups.at(next).size() <= longest_chain &&
        weight_bytes[next] <= cache_bytes)
      groups.at(next).merge(groups.extract(tail).mapped());
  }
  return groups;
}

}  // namespace tilesmith
