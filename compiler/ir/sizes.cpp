#include "ir/sizes.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>

#include "ir/length_ends.h"
#include "ir/traverse.h"
#include "support/error.h"

namespace tilesmith {
namespace {

using Ends = LengthEnds<__int128>;

std::optional<Ends> ends_of(Expr root, const SizeValues& values) {
  constexpr __int128 largest = __int128{1} << 62;
  std::unordered_map<Expr, Ends> known;
  for_each_node(root, [&](Expr e) {
    if (e.type() != Type::Index) return;
    if (e.is_const()) known[e] = {e.int_value(), e.int_value()};
    if (e.op() == Op::Size) {
      const auto given = values.find(e.name());
      known[e] =
          given == values.end() ? Ends{e.least(), e.most()} : Ends{given->second, given->second};
    }
    const auto operands = e.operands();
    if (operands.empty() || !known.contains(operands.front()) || !known.contains(operands.back()))
      return;
    const auto ends = combined_ends(e.op(), known.at(operands.front()), known.at(operands.back()));
    if (ends && ends->least >= -largest && ends->most <= largest) known[e] = *ends;
  });
  return known.contains(root) ? std::optional(known.at(root)) : std::nullopt;
}

/// Changes each of the tensor's expressions that has sizes.
void change_sizes(Tensor& tensor, const std::function<Expr(Expr)>& change) {
  if (OpenShape lengths = tensor.open_shape; !lengths.empty()) {
    std::ranges::transform(lengths, lengths.begin(), change);
    set_lengths(tensor, lengths);
  }
  if (!tensor.definition) return;
  for (auto* axes : {&tensor.definition->axes, &tensor.definition->reduction_axes}) {
    for (Axis& axis : *axes) axis = axis.open ? axis_over(axis.var, change(axis.open)) : axis;
  }
  tensor.definition->value = change(tensor.definition->value);
}

}  // namespace

bool is_length(Expr e) {
  bool is_one = true;
  for_each_node(e, [&](Expr part) {
    const bool is_leaf = part.is_const() || part.op() == Op::Size;
    is_one = is_one && part.type() == Type::Index &&
             (is_leaf || combined_ends<int64_t>(part.op(), {1, 1}, {1, 1}).has_value());
  });
  return is_one;
}

int64_t capacity_of(Expr length) {
  if (length.is_const()) return length.int_value();
  const std::optional<Ends> ends = ends_of(length, {});
  if (!ends) {
    throw InputError("an extent must not leave 62 bits, or divide by less than 1", {},
                     "narrow the range of a size, or divide by max(..., 1)");
  }
  return static_cast<int64_t>(std::max<__int128>(ends->most, 0));
}

int64_t value_of(Expr length, const SizeValues& values) {
  const std::optional<Ends> ends = ends_of(length, values);
  invariant(ends && ends->least == ends->most, "a length has no value at these sizes");
  return static_cast<int64_t>(ends->most);
}

Axis axis_over(Expr var, Expr length) {
  return {var, capacity_of(length), length.has_sizes() ? length : Expr()};
}

void collect_sizes(Expr e, Sizes& sizes) {
  if (!e || !e.has_sizes()) return;
  for_each_node(e, [&](Expr part) {
    if (part.op() == Op::Size) sizes.emplace(part.name(), part);
  });
}

Sizes sizes_of(const Workload& workload) {
  Sizes sizes;
  for (const Tensor& tensor : workload.tensors) {
    for (const Expr length : tensor.open_shape) collect_sizes(length, sizes);
    if (!tensor.definition) continue;
    for (const Axis& axis : tensor.definition->reduction_axes) collect_sizes(axis.open, sizes);
    collect_sizes(tensor.definition->value, sizes);
  }
  return sizes;
}

void require_in_range(Expr size, int64_t value) {
  if (value >= size.least() && value <= size.most()) return;
  throw InputError(fmt::format("the size {} is {}, outside its range {}:{}", size.name(), value,
                               size.least(), size.most()));
}

Expr at_sizes(Expr e, const SizeValues& values) {
  if (!e || !e.has_sizes()) return e;
  return transform(e, [&](Expr part) {
    const bool is_known = part.op() == Op::Size
                              ? values.contains(part.name())
                              : std::ranges::all_of(part.operands(), &Expr::is_const);
    const std::optional<Ends> ends = is_known ? ends_of(part, values) : std::nullopt;
    return ends ? e.arena().index(static_cast<int64_t>(ends->most)) : part;
  });
}

Tensor at_sizes(Tensor tensor, const SizeValues& values) {
  change_sizes(tensor, [&](Expr e) { return at_sizes(e, values); });
  return tensor;
}

Workload at_sizes(Workload workload, const SizeValues& values) {
  if (values.empty()) return workload;
  for (const auto& [name, size] : sizes_of(workload)) {
    if (values.contains(name)) require_in_range(size, values.at(name));
  }
  for (Tensor& tensor : workload.tensors) tensor = at_sizes(std::move(tensor), values);
  return workload;
}

Case at_sizes(Case tile, const SizeValues& values) {
  const auto differs = [&](const auto& listed) {
    return values.contains(listed.first) && values.at(listed.first) != listed.second;
  };
  if (std::ranges::any_of(tile.sizes, differs)) {
    for (Tensor& tensor : tile.workload.tensors) {
      if (!tensor.open_shape.empty()) tensor.values.reset();
    }
    std::erase_if(tile.expectations, [](const Expectation& expectation) {
      return std::holds_alternative<Expectation::Values>(expectation.what);
    });
  }
  tile.workload = at_sizes(std::move(tile.workload), values);
  std::erase_if(tile.sizes, [&](const auto& listed) { return values.contains(listed.first); });
  return tile;
}

Workload with_size(Workload workload, Expr size) {
  const Substitution replaced = {{sizes_of(workload).at(size.name()), size}};
  for (Tensor& tensor : workload.tensors)
    change_sizes(tensor, [&](Expr e) { return substitute(e, replaced); });
  return workload;
}

std::string to_string(const SizeValues& values) {
  std::string text;
  for (const auto& [name, value] : values)
    text += fmt::format("{}{} = {}", text.empty() ? "" : ", ", name, value);
  return text;
}

}  // namespace tilesmith
