// The three ways to round a quotient.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "ir/expr.h"

namespace tilesmith {

/// In the order of their operations in `Op`.
enum class DivisionMode : uint8_t { Floor, Trunc, Euclid };

inline constexpr std::array division_modes = {DivisionMode::Floor, DivisionMode::Trunc,
                                              DivisionMode::Euclid};

constexpr std::string_view to_string(DivisionMode mode) {
  return std::array{"floor", "trunc", "euclid"}[static_cast<size_t>(mode)];
}
constexpr std::optional<DivisionMode> mode_named(std::string_view name) {
  for (const DivisionMode mode : division_modes) {
    if (to_string(mode) == name) return mode;
  }
  return std::nullopt;
}

constexpr Op quotient_op(DivisionMode mode) {
  return std::array{Op::FloorDiv, Op::TruncDiv, Op::EucDiv}[static_cast<size_t>(mode)];
}
constexpr Op remainder_op(DivisionMode mode) {
  return std::array{Op::FloorMod, Op::TruncMod, Op::EucMod}[static_cast<size_t>(mode)];
}
constexpr DivisionMode mode_of(Op division) {
  return division_modes[(static_cast<size_t>(division) - static_cast<size_t>(Op::FloorDiv)) / 2];
}
constexpr bool is_remainder(Op op) {
  return op == Op::FloorMod || op == Op::TruncMod || op == Op::EucMod;
}

/// Whether `e` is a quotient or a remainder, in any mode, by a positive constant.
inline bool divides_by_constant(Expr e) {
  return is_integer_division(e.op()) && e[1].is_const() && e[1].int_value() > 0;
}
inline Expr quotient_of(Expr division) {
  return make(quotient_op(mode_of(division.op())), division.operands());
}
inline Expr remainder_of(Expr division) {
  return make(remainder_op(mode_of(division.op())), division.operands());
}

}  // namespace tilesmith
