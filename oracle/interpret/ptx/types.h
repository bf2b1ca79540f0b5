// PTX's types. A value of any of them is the low bits of a word.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tilesmith::oracle::ptx {

struct Scalar {
  enum class Kind : uint8_t { Predicate, Bits, Unsigned, Signed, Float, BFloat, TFloat };

  Kind kind = Kind::Bits;
  unsigned bits = 32;
  bool is_pair = false;  ///< Two of them, as in `f16x2`.

  int bytes() const { return static_cast<int>((bits + 7) / 8) * (is_pair ? 2 : 1); }
  bool is_float() const { return kind >= Kind::Float; }
  bool is_signed() const { return kind == Kind::Signed; }
  Scalar widened() const { return {kind, 2 * bits}; }
  Scalar single() const { return {kind, bits}; }

  /// Its bits of `word`, with zeros or copies of the sign above them.
  uint64_t extended(uint64_t word) const {
    const unsigned spare = 64 - (is_pair ? 2 * bits : bits);
    return is_signed() ? static_cast<uint64_t>(static_cast<int64_t>(word << spare) >> spare)
                       : word << spare >> spare;
  }
  __int128 integer(uint64_t word) const {
    return is_signed() ? __int128{static_cast<int64_t>(extended(word))} : __int128{extended(word)};
  }
  __int128 greatest() const { return (__int128{1} << (bits - (is_signed() ? 1 : 0))) - 1; }
  __int128 least() const { return is_signed() ? -greatest() - 1 : 0; }

  bool operator==(const Scalar&) const = default;
};

inline constexpr Scalar u32 = {Scalar::Kind::Unsigned, 32};
inline constexpr Scalar f16 = {Scalar::Kind::Float, 16};
inline constexpr Scalar f32 = {Scalar::Kind::Float, 32};

std::optional<Scalar> scalar_named(std::string_view name);

double float_value(Scalar type, uint64_t word);
/// Rounds in the direction that the thread's floating-point environment has.
uint64_t float_bits(Scalar type, long double value);
/// A zero of its sign in the place of a subnormal number.
uint64_t without_subnormal(Scalar type, uint64_t word);

}  // namespace tilesmith::oracle::ptx
