#include "oracle/interpret/ptx/types.h"

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>

namespace tilesmith::oracle::ptx {
namespace {

struct Format {
  int precision;
  int greatest_exponent;

  int least_exponent() const { return 1 - greatest_exponent; }
};

Format format_of(Scalar type) {
  if (type.kind == Scalar::Kind::BFloat) return {8, 127};
  if (type.kind == Scalar::Kind::TFloat) return {11, 127};
  return type.bits == 16 ? Format{11, 15} : type.bits == 32 ? Format{24, 127} : Format{53, 1023};
}

float rounded_to(Format format, long double value) {
  if (value == 0 || !std::isfinite(value)) return static_cast<float>(value);
  const int last_bit = std::max(std::ilogb(value), format.least_exponent()) - format.precision + 1;
  const long double result = std::ldexp(std::nearbyint(std::ldexp(value, -last_bit)), last_bit);
  const long double most =
      std::ldexp(2 - std::ldexp(1.0L, 1 - format.precision), format.greatest_exponent);
  if (std::abs(result) <= most) return static_cast<float>(result);
  const int mode = std::fegetround();
  const bool overflows = mode == FE_TONEAREST || mode == (value > 0 ? FE_UPWARD : FE_DOWNWARD);
  return static_cast<float>(std::copysign(overflows ? HUGE_VALL : most, value));
}

}  // namespace

std::optional<Scalar> scalar_named(std::string_view name) {
  using enum Scalar::Kind;
  if (name == "pred") return Scalar{Predicate, 1};
  if (name == "tf32") return Scalar{TFloat, 32};
  if (name == "bf16" || name == "bf16x2") return Scalar{BFloat, 16, name.ends_with("x2")};
  if (name == "f16x2") return Scalar{Float, 16, true};
  const size_t letter = name.empty() ? name.npos : std::string_view("busf").find(name[0]);
  if (letter == name.npos || name == "f8") return std::nullopt;
  for (const auto& [digits, bits] : {std::pair("8", 8U), {"16", 16U}, {"32", 32U}, {"64", 64U}}) {
    if (name.substr(1) == digits)
      return Scalar{std::array{Bits, Unsigned, Signed, Float}[letter], bits};
  }
  return std::nullopt;
}

double float_value(Scalar type, uint64_t word) {
  const auto low = static_cast<uint32_t>(word);
  if (type.kind == Scalar::Kind::BFloat) return std::bit_cast<float>(low << 16U);
  if (type.kind == Scalar::Kind::TFloat) return std::bit_cast<float>(low & ~0x1fffU);
  if (type.bits == 16) return std::bit_cast<_Float16>(static_cast<uint16_t>(word));
  return type.bits == 32 ? std::bit_cast<float>(low) : std::bit_cast<double>(word);
}

uint64_t float_bits(Scalar type, long double value) {
  if (type.bits == 64) return std::bit_cast<uint64_t>(static_cast<double>(value));
  if (std::isnan(value)) return type.bits == 16 ? 0x7fff : 0x7fff'ffff;
  if (type == f32) return std::bit_cast<uint32_t>(static_cast<float>(value));
  const float narrow = rounded_to(format_of(type), value);
  if (type.kind == Scalar::Kind::Float)
    return std::bit_cast<uint16_t>(static_cast<_Float16>(narrow));
  return std::bit_cast<uint32_t>(narrow) >> (32 - type.bits);
}

uint64_t without_subnormal(Scalar type, uint64_t word) {
  const uint64_t sign = uint64_t{1} << (type.bits - 1);
  const uint64_t least_normal = uint64_t{1} << static_cast<unsigned>(format_of(type).precision - 1);
  return (word & (sign - 1)) < least_normal ? word & sign : word;
}

}  // namespace tilesmith::oracle::ptx
