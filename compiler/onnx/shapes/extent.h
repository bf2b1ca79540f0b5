// The extent of an axis, as operators see it: a whole number, or a length that is made of open
// sizes, such as `batch * (past + tokens)`.
//
// `==` compares forms, so it means "equal at every size". There is no `<`, since most pairs of
// lengths have no one order. An operator either asks what is certain, with `least`, `most` and
// `is_at_most`, or says what it needs, with `equate` and `ensure_at_most`.
#pragma once

#include <fmt/format.h>

#include <concepts>
#include <cstdint>
#include <string>
#include <vector>

#include "ir/array.h"
#include "ir/build.h"

namespace tilesmith {

class OpenSizes;

/// Arithmetic throws InputError where it could overflow.
class Extent {
 public:
  Extent(int64_t number = 0) : number_(number) {}
  /// Brings `length` into its normal form: simplified, and with its products multiplied out.
  Extent(OpenSizes& sizes, Expr length);

  bool is_open() const { return sizes_ != nullptr; }
  /// Throws InputError, which tells the user how to fix an open one.
  int64_t fixed() const;
  int64_t least() const;
  int64_t most() const;

  Expr length(Arena& arena) const { return is_open() ? length_ : arena.index(number_); }
  /// In the type of `other`.
  Expr beside(Expr other) const;

  bool operator==(const Extent&) const = default;
  friend Extent operator+(const Extent& a, const Extent& b) { return combined(Op::Add, a, b); }
  friend Extent operator-(const Extent& a, const Extent& b) { return combined(Op::Sub, a, b); }
  friend Extent operator*(const Extent& a, const Extent& b) { return combined(Op::Mul, a, b); }
  /// These round down. The divisor is not negative, and where it is 0 the result means nothing.
  friend Extent operator/(const Extent& a, const Extent& b) { return combined(Op::FloorDiv, a, b); }
  friend Extent operator%(const Extent& a, const Extent& b) { return a - (a / b * b); }
  friend Extent ceil_div(const Extent& a, const Extent& b) { return (a + b - 1) / b; }
  friend Extent min(const Extent& a, const Extent& b) { return combined(Op::Min, a, b); }
  friend Extent max(const Extent& a, const Extent& b) { return combined(Op::Max, a, b); }
  Extent operator-() const { return 0 - *this; }
  Extent& operator+=(const Extent& other) { return *this = *this + other; }

  /// Whether `a <= b` is certain.
  friend bool is_at_most(const Extent& a, const Extent& b);
  /// These see to it that no run goes on unless `a == b`, or `a <= b`. They return false if none
  /// could. Reads that rely on them are clamped later, by safe_reads.h.
  friend bool equate(const Extent& a, const Extent& b);
  friend bool ensure_at_most(const Extent& a, const Extent& b);
  /// Whether a broadcast repeats `from` along `to`, at least in some runs. It then sees to it that
  /// no run goes on unless `from` is 1 or `to`. An open extent is repeated only if it cannot be
  /// more than 1, or if it depends on data and `to` does not.
  friend bool repeats(const Extent& from, const Extent& to);
  friend Extent element_count(const std::vector<Extent>& shape);
  /// Lets a dimension of the inputs start from 0 and not from 1, as a cache's length does.
  friend void allow_empty(const Extent& extent);
  /// Under the model's names for its dimensions.
  friend std::string to_string(const Extent& extent);

 private:
  static Extent combined(Op op, const Extent& a, const Extent& b);

  int64_t number_ = 0;
  Expr length_;
  OpenSizes* sizes_ = nullptr;
};

using Extents = std::vector<Extent>;

inline Extents as_extents(const Shape& shape) {
  return {shape.begin(), shape.end()};
}
bool is_open(const Extents& shape);
Shape fixed(const Extents& shape);
/// Throws InputError for a negative extent, or beyond `max_elements`.
Extent element_count(const Extents& shape);
/// Also false if the ranks differ.
bool equate(const Extents& a, const Extents& b);
/// As in `f32[batch, 3]`.
std::string to_string(Type type, const Extents& shape);

// As in ir/build.h, an extent takes the type of the expression beside it. A divisor is kept from 0,
// since a schedule may work out an index for an element that is not there.

template <class T>
concept AnExtent = std::same_as<T, Extent>;

// clang-format off
Expr operator+(Expr a, const AnExtent auto& b) { return a + b.beside(a); }
Expr operator-(Expr a, const AnExtent auto& b) { return a - b.beside(a); }
Expr operator*(Expr a, const AnExtent auto& b) { return a * b.beside(a); }
Expr floordiv(Expr a, const AnExtent auto& b) { return floordiv(a, max(b, 1).beside(a)); }
Expr floormod(Expr a, const AnExtent auto& b) { return floormod(a, max(b, 1).beside(a)); }
Expr min(Expr a, const AnExtent auto& b) { return min(a, b.beside(a)); }
Expr max(Expr a, const AnExtent auto& b) { return max(a, b.beside(a)); }
Expr lt(Expr a, const AnExtent auto& b) { return lt(a, b.beside(a)); }
Expr le(Expr a, const AnExtent auto& b) { return le(a, b.beside(a)); }
Expr gt(Expr a, const AnExtent auto& b) { return gt(a, b.beside(a)); }
Expr ge(Expr a, const AnExtent auto& b) { return ge(a, b.beside(a)); }
Expr eq(Expr a, const AnExtent auto& b) { return eq(a, b.beside(a)); }
// clang-format on

}  // namespace tilesmith

template <>
struct fmt::formatter<tilesmith::Extent> : formatter<std::string> {
  auto format(const tilesmith::Extent& extent, auto& context) const {
    return formatter<std::string>::format(to_string(extent), context);
  }
};
