#include "onnx/shapes/extent.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "arith/bounds/open_bounds.h"
#include "arith/simplify/fold.h"
#include "arith/simplify/polynomial.h"
#include "ir/sizes.h"
#include "onnx/shapes/open_sizes.h"
#include "support/error.h"

namespace tilesmith {

Extent::Extent(OpenSizes& sizes, Expr length) {
  capacity_of(length);
  const Expr simpler = multiplied_out(sizes.analyzer().simplify(length));
  if (simpler.is_const()) {
    number_ = simpler.int_value();
    return;
  }
  length_ = is_length(simpler) ? simpler : length;
  sizes_ = &sizes;
}

int64_t Extent::fixed() const {
  if (!is_open()) return number_;
  throw InputError(fmt::format("it needs a fixed number in the place of {}: {}", *this,
                               sizes_->advice(length_)));
}

int64_t Extent::least() const {
  return is_open() ? sizes_->analyzer().bounds(length_).min : number_;
}

int64_t Extent::most() const {
  return is_open() ? sizes_->analyzer().bounds(length_).max : number_;
}

Expr Extent::beside(Expr other) const {
  return is_open() ? as_type(other.type(), length_) : other.arena().number(other.type(), number_);
}

Extent Extent::combined(Op op, const Extent& a, const Extent& b) {
  OpenSizes* sizes = a.is_open() ? a.sizes_ : b.sizes_;
  if (sizes == nullptr) {
    const arith::Wide result = arith::compute(op, a.number_, b.number_).value_or(0);
    if (!arith::fits_64_bits(result)) throw InputError("an extent would leave 64 bits");
    return static_cast<int64_t>(result);
  }
  Arena& arena = sizes->arena();
  if (b == (op == Op::Add || op == Op::Sub ? 0 : 1) && op != Op::Min && op != Op::Max) return a;
  if (op == Op::Min || op == Op::Max) {
    if (is_at_most(a, b)) return op == Op::Min ? a : b;
    if (is_at_most(b, a)) return op == Op::Min ? b : a;
  }
  if (op != Op::FloorDiv) return {*sizes, make(op, {a.length(arena), b.length(arena)})};
  const Expr exact = exact_quotient(a.length(arena), b.length(arena));
  return {*sizes, exact ? exact : floordiv(a.length(arena), b)};
}

bool is_at_most(const Extent& a, const Extent& b) {
  if (a.most() <= b.least() || a == b) return true;
  if (!a.is_open() || !b.is_open()) return false;
  return is_at_most(a.sizes_->analyzer(), a.length_, b.length_);
}

bool equate(const Extent& a, const Extent& b) {
  if (a == b) return true;
  if (a.most() < b.least() || b.most() < a.least()) return false;
  return (a.is_open() ? a : b).sizes_->require(Op::Eq, a, b);
}

bool ensure_at_most(const Extent& a, const Extent& b) {
  if (is_at_most(a, b)) return true;
  return a.least() <= b.most() && (a.is_open() ? a : b).sizes_->require(Op::Le, a, b);
}

bool repeats(const Extent& from, const Extent& to) {
  if (!from.is_open() || to.most() <= 1) return from == 1;
  if (from.most() <= 1) return equate(from, 1);
  OpenSizes& sizes = *from.sizes_;
  if (from.least() > 1 || !sizes.depends_on_data(from) || sizes.depends_on_data(to)) return false;
  const auto distance = [&](const Extent& other) { return max(from - other, other - from); };
  sizes.add_requirement(min(distance(1), distance(to)), 0,
                        fmt::format("{} must be 1 or {}", from, to));
  return true;
}

void allow_empty(const Extent& extent) {
  if (extent.is_open()) extent.sizes_->allow_empty(extent.length_);
}

std::string to_string(const Extent& extent) {
  return extent.is_open() ? extent.sizes_->text_of(extent.length_) : std::to_string(extent.number_);
}

bool is_open(const Extents& shape) {
  return std::ranges::any_of(shape, &Extent::is_open);
}

Shape fixed(const Extents& shape) {
  Shape numbers(shape.size());
  std::ranges::transform(shape, numbers.begin(), &Extent::fixed);
  return numbers;
}

Extent element_count(const Extents& shape) {
  if (!is_open(shape)) return element_count(fixed(shape));
  for (const Extent& extent : shape) {
    if (!ensure_at_most(0, extent))
      throw InputError(fmt::format("the extent {} is negative", extent));
  }
  std::ranges::find_if(shape, &Extent::is_open)->sizes_->make_room(shape);
  Extent count = 1;
  for (const Extent& extent : shape) count = count * extent;
  return count;
}

bool equate(const Extents& a, const Extents& b) {
  return std::ranges::equal(a, b, [](const Extent& x, const Extent& y) { return equate(x, y); });
}

std::string to_string(Type type, const Extents& shape) {
  return fmt::format("{}[{}]", to_string(type), fmt::join(shape, ", "));
}

}  // namespace tilesmith
