#include "fuzz/generate/open_sizes.h"

#include <algorithm>
#include <map>

#include "arith/validate.h"
#include "ir/build.h"
#include "ir/sizes.h"
#include "ir/traverse.h"
#include "support/error.h"

namespace tilesmith::fuzz {
namespace {

/// Puts one size where the workload has `value`. A padded or a pooled tensor has an extent near it,
/// and a reshaped one a multiple. Each number is decided once, so equal extents stay equal.
class Opener {
 public:
  Opener(Choices& choices, Expr size, int64_t value)
      : choices_(choices), size_(size), value_(value), reach_(choices.pick({0, 1, 2, 4, 8})) {}

  /// Returns false if the tensor cannot have its sizes open.
  bool open(Tensor& tensor) {
    if (!tensor.definition) {
      std::vector<Expr> lengths = lengths_of(size_.arena(), tensor);
      for (Expr& length : lengths) length = opened(length);
      set_lengths(tensor, lengths);
      if (!tensor.open_shape.empty()) tensor.role = Role::Input;
      return tensor.open_shape.empty() || !tensor.values;
    }
    Definition& definition = *tensor.definition;
    for (auto* axes : {&definition.axes, &definition.reduction_axes}) {
      for (Axis& axis : *axes) axis = axis_over(axis.var, opened(axis.length()));
    }
    if (opens_values_) definition.value = opened(definition.value);
    tensor = define(tensor.name, tensor.role, definition);
    return true;
  }

 private:
  Expr opened(Expr root) {
    return transform(root, [&](Expr e) {
      if (!e.is_const() || e.type() != Type::Index || e.int_value() < 2) return e;
      const auto [known, is_new] = numbers_.try_emplace(e.int_value(), e);
      if (is_new) known->second = in_terms_of_size(e);
      return known->second;
    });
  }

  Expr in_terms_of_size(Expr constant) {
    const int64_t number = constant.int_value();
    if (number == value_) return size_;
    if (number % value_ == 0 && choices_.chance(2, 3)) return size_ * (number / value_);
    if (number < max_size && std::abs(number - value_) <= reach_)
      return number > value_ ? size_ + (number - value_) : size_ - (value_ - number);
    // The steps of a fold, and the places of its results among them.
    if (const int64_t turns = number / value_; turns > 1 && turns <= 4 && number % value_ > 0 &&
                                               number % value_ <= turns && choices_.chance(2, 3))
      return (size_ * turns) + (number % value_);
    if (number == value_ / 2 && choices_.chance(1, 2)) return floordiv(size_, 2);
    if (number == (value_ + 1) / 2 && choices_.chance(1, 2)) return floordiv(size_ + 1, 2);
    return constant;
  }

  Choices& choices_;
  Expr size_;
  int64_t value_;
  int64_t reach_;
  bool opens_values_ = choices_.chance(2, 3);
  std::map<int64_t, Expr> numbers_;
};

std::vector<int64_t> closed_extents(const Workload& workload) {
  std::vector<int64_t> extents;
  for (const Tensor& tensor : workload.tensors) {
    for (const Expr length : lengths_of(*workload.arena, tensor)) {
      if (length.is_const() && length.int_value() > 1) extents.push_back(length.int_value());
    }
  }
  return extents;
}

bool try_opening(Choices& choices, Workload& workload, std::string_view name) try {
  const std::vector<int64_t> extents = closed_extents(workload);
  if (extents.empty()) return false;
  const int64_t value = choices.pick(extents);
  const int64_t least = choices.pick<int64_t>({0, 1, 1, 1, value / 2, value - 1});
  const int64_t most = choices.pick<int64_t>(
      {value, value, value + 1, value + choices.between(0, value), 2 * value});
  Opener opener(choices, workload.arena->open_size(name, least, most), value);
  Workload opened = workload;
  if (!std::ranges::all_of(opened.tensors, [&](Tensor& tensor) { return opener.open(tensor); }))
    return false;
  validate(opened);
  workload = std::move(opened);
  return true;
} catch (const InputError&) {
  return false;
}

}  // namespace

Workload with_open_sizes(Choices& choices, Workload workload) {
  constexpr int tries = 6;
  const Sizes taken = sizes_of(workload);
  for (const std::string_view name : {"N", "M", "P"}) {
    for (int tried = 0; tried < tries && !taken.contains(name); ++tried) {
      if (try_opening(choices, workload, name)) break;
    }
    if (choices.chance(1, 3)) break;
  }
  return workload;
}

}  // namespace tilesmith::fuzz
