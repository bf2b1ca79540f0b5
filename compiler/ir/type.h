// Element types.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace tilesmith {

/// `Index` is a mathematical integer that is known to fit 64 bits. The other integers wrap.
enum class Type : uint8_t {
  Bool,
  I8,
  I16,
  I32,
  I64,
  U8,
  U16,
  U32,
  U64,
  F16,
  BF16,
  F32,
  F64,
  Index
};

/// The types that a tensor can have.
inline constexpr std::array data_types = {Type::Bool, Type::I8,  Type::I16, Type::I32, Type::I64,
                                          Type::U8,   Type::U16, Type::U32, Type::U64, Type::F16,
                                          Type::BF16, Type::F32, Type::F64};

constexpr bool is_float(Type type) {
  return type >= Type::F16 && type <= Type::F64;
}
constexpr bool is_half(Type type) {
  return type == Type::F16 || type == Type::BF16;
}
constexpr bool is_unsigned(Type type) {
  return type >= Type::U8 && type <= Type::U64;
}
constexpr bool is_signed(Type type) {
  return (type >= Type::I8 && type <= Type::I64) || type == Type::Index;
}
constexpr bool is_integer(Type type) {
  return is_signed(type) || is_unsigned(type);
}

/// Bytes in memory. A bool takes one, and holds 0 or 1.
constexpr int size_of(Type type) {
  constexpr std::array sizes = {1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 8};
  return sizes[static_cast<size_t>(type)];
}

std::string_view to_string(Type type);
std::optional<Type> type_named(std::string_view name);

// Integers and bools are carried in an int64_t: signed types sign-extended, the others
// zero-extended, and u64 as its bit pattern. Floats are carried in a double, which holds each
// exactly.

int64_t lowest(Type integer);
int64_t highest(Type integer);
/// `value` modulo 2^width, as carried.
int64_t wrap(Type integer, int64_t value);

/// Bits in the significand, the hidden one included.
int precision(Type floating);
/// The nearest value of the type, ties to even.
double round_to(Type floating, double value);

}  // namespace tilesmith
