// Logic, shifts, and fields of bits.

#include <algorithm>

#include "oracle/interpret/ptx/decoder.h"

namespace tilesmith::oracle::ptx {
namespace {

uint64_t ones(uint64_t count) {
  return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

/// `compute` takes the type, and then the operands as they lie in their registers.
template <size_t count, auto compute>
Instruction on_words(Decoder& decoder) {
  const Scalar type = decoder.take_type();
  return in_each_lane<count>(decoder, type,
                             [=](auto... x) -> uint64_t { return compute(type, x...); });
}

template <class Operator>
Instruction logic(Decoder& decoder) {
  return in_each_lane<2>(decoder, decoder.take_type(), Operator());
}

uint64_t shifted_left(Scalar /*type*/, uint64_t x, uint64_t by) {
  return u32.extended(by) >= 64 ? 0 : x << u32.extended(by);
}

uint64_t shifted_right(Scalar type, uint64_t x, uint64_t by) {
  return static_cast<uint64_t>(type.integer(x) >> std::min<uint64_t>(u32.extended(by), 64));
}

/// A signed field is filled up with copies of its last bit.
uint64_t field_of(Scalar type, uint64_t x, uint64_t start, uint64_t length) {
  const Scalar field = {type.kind, std::min(static_cast<unsigned>(length & 0xffU), 64U)};
  return field.bits == 0 ? 0 : field.extended(shifted_right(type, x, start & 0xffU));
}

uint64_t with_field(Scalar type, uint64_t field, uint64_t x, uint64_t start, uint64_t length) {
  const uint64_t mask = shifted_left(type, ones(length & 0xffU), start & 0xffU);
  return (x & ~mask) | (shifted_left(type, field, start & 0xffU) & mask);
}

uint64_t reversed(Scalar type, uint64_t x) {
  return __builtin_bitreverse64(x) >> (64 - type.bits);
}

uint64_t by_table(Scalar /*type*/, uint64_t a, uint64_t b, uint64_t c, uint64_t table) {
  uint64_t result = 0;
  for (unsigned row = 0; row < 8; ++row) {
    if (((table >> row) & 1U) != 0)
      result |=
          ((row & 4U) != 0 ? a : ~a) & ((row & 2U) != 0 ? b : ~b) & ((row & 1U) != 0 ? c : ~c);
  }
  return result;
}

uint64_t joined_words(uint64_t low, uint64_t high) {
  return (high << 32U) | u32.extended(low);
}

/// Each digit of `picks` names one of eight bytes, or with its top bit that byte's sign.
uint64_t permuted(Scalar /*type*/, uint64_t a, uint64_t b, uint64_t picks) {
  uint64_t result = 0;
  for (unsigned i = 0; i < 4; ++i, picks >>= 4U) {
    const uint64_t byte = (joined_words(a, b) >> (8 * (picks & 7U))) & 0xffU;
    result |= ((picks & 8U) == 0 ? byte : (byte >> 7U) * 0xff) << (8 * i);
  }
  return result;
}

/// An amount of bits, after `.clamp` or `.wrap`.
auto take_limit(Decoder& decoder) {
  return [wraps = decoder.take_one({"clamp", "wrap"}) == 1](uint64_t amount) {
    return wraps ? amount % 32 : std::min<uint64_t>(u32.extended(amount), 32);
  };
}

Instruction funnel_shift(Decoder& decoder) {
  const bool goes_left = decoder.take_one({"l", "r"}) == 0;
  const auto limited = take_limit(decoder);
  return in_each_lane<3>(decoder, decoder.take_type(), [=](uint64_t a, uint64_t b, uint64_t by) {
    return joined_words(a, b) >> (goes_left ? 32 - limited(by) : limited(by));
  });
}

Instruction mask_of_field(Decoder& decoder) {
  const auto limited = take_limit(decoder);
  return in_each_lane<2>(decoder, decoder.take_type(), [=](uint64_t start, uint64_t length) {
    return ones(limited(length)) << limited(start);
  });
}

/// The highest that differs from the sign.
Instruction find_bit(Decoder& decoder) {
  const bool from_top = decoder.take("shiftamt");
  const Scalar type = decoder.take_type();
  return in_each_lane<1>(decoder, type, [=](uint64_t x) -> uint64_t {
    const unsigned width = std::bit_width(type.extended(type.integer(x) < 0 ? ~x : x));
    return width == 0 ? UINT32_MAX : from_top ? type.bits - width : width - 1;
  });
}

constexpr auto bit_table = std::to_array<Opcode>({
    {"and", logic<std::bit_and<>>},
    {"bfe", on_words<3, field_of>},
    {"bfi", on_words<4, with_field>},
    {"bfind", find_bit},
    {"bmsk", mask_of_field},
    {"brev", on_words<1, reversed>},
    {"clz",
     on_words<1, [](Scalar t, uint64_t x) { return t.bits - std::bit_width(t.extended(x)); }>},
    {"cnot", on_words<1, [](Scalar t, uint64_t x) { return t.extended(x) == 0 ? 1U : 0U; }>},
    {"lop3", on_words<4, by_table>},
    {"not", on_words<1, [](Scalar, uint64_t x) { return ~x; }>},
    {"or", logic<std::bit_or<>>},
    {"popc", on_words<1, [](Scalar t, uint64_t x) { return std::popcount(t.extended(x)); }>},
    {"prmt", on_words<3, permuted>},
    {"shf", funnel_shift},
    {"shl", on_words<2, shifted_left>},
    {"shr", on_words<2, shifted_right>},
    {"xor", logic<std::bit_xor<>>},
});

}  // namespace

std::span<const Opcode> bit_opcodes() {
  return bit_table;
}

}  // namespace tilesmith::oracle::ptx
