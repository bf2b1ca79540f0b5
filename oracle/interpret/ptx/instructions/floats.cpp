// Arithmetic on floats. An approximate instruction gives the correctly rounded result, which is
// among those that the manual allows. A product and a sum are never fused unless the text says so.

#include <cmath>

#include "oracle/interpret/ptx/instructions/rounding.h"

namespace tilesmith::oracle::ptx {
namespace {

/// On each half of a pair.
template <size_t count, class Compute>
Instruction on_bits(Decoder& decoder, Scalar type, Compute compute) {
  return in_each_lane<count>(decoder, type, [=](auto... x) -> uint64_t {
    if (!type.is_pair) return compute(x...);
    return (compute(f16.extended(x >> 16U)...) << 16U) | compute(f16.extended(x)...);
  });
}

/// `compute` takes doubles. Those have over twice the digits of the narrower types, so rounding
/// `+ - * /` and `sqrt` a second time does no harm.
template <size_t count, class Compute>
Instruction on_values(Decoder& decoder, Compute compute) {
  const size_t direction = take_direction(decoder);
  const Subnormals subnormals(decoder);
  const bool saturates = decoder.take("sat");
  const Scalar type = decoder.take_type();
  return rounding(direction, on_bits<count>(decoder, type, [=, one = type.single()](auto... x) {
                    const double value = compute(subnormals.value(one, x)...);
                    return subnormals.bits(one,
                                           float_bits(one, saturates ? saturated(value) : value));
                  }));
}

template <class Operator>
Instruction float_arithmetic(Decoder& decoder) {
  if (decoder.name() == "div") decoder.pass_over({"approx", "full"});
  return on_values<2>(decoder, Operator());
}

Instruction fused(Decoder& decoder) {
  if (decoder.peek_type() != f32)
    return on_values<3>(decoder, [](double a, double b, double c) { return std::fma(a, b, c); });
  return on_values<3>(decoder, [](double a, double b, double c) {
    return std::fmaf(static_cast<float>(a), static_cast<float>(b), static_cast<float>(c));
  });
}

template <double (*function)(double)>
Instruction of_one(Decoder& decoder) {
  decoder.pass_over({"approx"});
  return on_values<1>(decoder, function);
}

/// A NaN loses to a number, unless the instruction says otherwise.
template <bool is_max>
Instruction float_extreme(Decoder& decoder) {
  return on_values<2>(decoder, [keeps_nan = decoder.take("NaN")](double a, double b) {
    if (std::isnan(a) || std::isnan(b)) return keeps_nan ? NAN : std::isnan(a) ? b : a;
    return (a == b ? std::signbit(b) : a > b) == is_max ? a : b;
  });
}

template <bool negates>
Instruction change_sign(Decoder& decoder) {
  const Subnormals subnormals(decoder);
  const Scalar type = decoder.take_type();
  const uint64_t sign = uint64_t{1} << (type.bits - 1);
  return on_bits<1>(decoder, type, [=](uint64_t x) {
    return subnormals.bits(type.single(), negates ? x ^ sign : x & ~sign);
  });
}

Instruction copy_sign(Decoder& decoder) {
  const Scalar type = decoder.take_type();
  const uint64_t sign = uint64_t{1} << (type.bits - 1);
  return in_each_lane<2>(decoder, type,
                         [=](uint64_t a, uint64_t b) { return (a & sign) | (b & ~sign); });
}

Instruction classify(Decoder& decoder) {
  const size_t test = decoder.take_one({"finite", "infinite", "number", "notanumber"});
  const Scalar type = decoder.take_type();
  return in_each_lane<1>(decoder, type, [=](uint64_t bits) -> uint64_t {
    const double x = float_value(type, bits);
    return std::array{std::isfinite(x), std::isinf(x), !std::isnan(x), std::isnan(x)}[test] ? 1 : 0;
  });
}

constexpr auto float_table = [] {
  constexpr auto floats = Opcode::For::Floats;
  return std::to_array<Opcode>({
      {"abs", change_sign<false>, floats},
      {"add", float_arithmetic<std::plus<>>, floats},
      {"copysign", copy_sign, floats},
      {"cos", of_one<[](double x) { return std::cos(x); }>, floats},
      {"div", float_arithmetic<std::divides<>>, floats},
      {"ex2", of_one<[](double x) { return std::exp2(x); }>, floats},
      {"fma", fused, floats},
      {"lg2", of_one<[](double x) { return std::log2(x); }>, floats},
      {"mad", fused, floats},
      {"max", float_extreme<true>, floats},
      {"min", float_extreme<false>, floats},
      {"mul", float_arithmetic<std::multiplies<>>, floats},
      {"neg", change_sign<true>, floats},
      {"rcp", of_one<[](double x) { return 1 / x; }>, floats},
      {"rsqrt", of_one<[](double x) { return 1 / std::sqrt(x); }>, floats},
      {"sin", of_one<[](double x) { return std::sin(x); }>, floats},
      {"sqrt", of_one<[](double x) { return std::sqrt(x); }>, floats},
      {"sub", float_arithmetic<std::minus<>>, floats},
      {"tanh", of_one<[](double x) { return std::tanh(x); }>, floats},
      {"testp", classify, floats},
  });
}();

}  // namespace

std::span<const Opcode> float_opcodes() {
  return float_table;
}

}  // namespace tilesmith::oracle::ptx
