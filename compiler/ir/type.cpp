#include "ir/type.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "support/error.h"

namespace tilesmith {
namespace {

constexpr std::array<std::string_view, 14> type_names = {"bool", "i8",  "i16", "i32",  "i64",
                                                         "u8",   "u16", "u32", "u64",  "f16",
                                                         "bf16", "f32", "f64", "index"};

unsigned unused_bits(Type integer) {
  return integer == Type::Bool ? 63 : 64 - (8 * size_of(integer));
}

}  // namespace

std::string_view to_string(Type type) {
  return type_names[static_cast<size_t>(type)];
}

std::optional<Type> type_named(std::string_view name) {
  const auto* found = std::ranges::find(type_names, name);
  if (found == type_names.end()) return std::nullopt;
  return static_cast<Type>(found - type_names.begin());
}

int64_t lowest(Type integer) {
  return is_signed(integer) ? -highest(integer) - 1 : 0;
}

int64_t highest(Type integer) {
  return static_cast<int64_t>(UINT64_MAX >> (unused_bits(integer) + (is_signed(integer) ? 1 : 0)));
}

int64_t wrap(Type integer, int64_t value) {
  const unsigned unused = unused_bits(integer);
  const uint64_t top = static_cast<uint64_t>(value) << unused;
  return is_signed(integer) ? static_cast<int64_t>(top) >> unused
                            : static_cast<int64_t>(top >> unused);
}

int precision(Type floating) {
  switch (floating) {
    case Type::F16: return 11;
    case Type::BF16: return 8;
    case Type::F32: return 24;
    case Type::F64: return 53;
    default: internal_error("the precision of a type that is no float");
  }
}

double round_to(Type floating, double value) {
  if (floating == Type::F64 || !std::isfinite(value) || value == 0) return value;
  if (floating == Type::F32) return static_cast<float>(value);
  const int max_exponent = floating == Type::F16 ? 15 : 127;
  const int last_place = std::max(std::ilogb(value), 1 - max_exponent) - (precision(floating) - 1);
  const double rounded = std::ldexp(std::nearbyint(std::ldexp(value, -last_place)), last_place);
  if (std::abs(rounded) < std::ldexp(2.0, max_exponent)) return rounded;
  return std::copysign(std::numeric_limits<double>::infinity(), value);
}

}  // namespace tilesmith
