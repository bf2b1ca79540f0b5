// Instructions that take any type: moves, choices, comparisons and conversions.

#include <algorithm>
#include <cmath>

#include "oracle/interpret/ptx/instructions/rounding.h"

namespace tilesmith::oracle::ptx {
namespace {

/// It also packs parts into a register, or unpacks them.
Instruction move(Decoder& decoder) {
  const Scalar type = decoder.take_type();
  const std::vector<Slot> to = decoder.results(0);
  const std::vector<Slot> from = decoder.sources(1, type);
  const size_t parts = std::max(to.size(), from.size());
  if (parts == 1) return in_each_lane<1>(decoder, type, std::identity());
  decoder.require(std::min(to.size(), from.size()) == 1 && parts <= 4 && type.bits % parts == 0);
  const Scalar part = {Scalar::Kind::Bits, static_cast<unsigned>(type.bits / parts)};
  return {[=](Warp& warp, Mask lanes) {
    for_each_lane(lanes, [&](unsigned lane) {
      uint64_t word = from.size() == 1 ? warp[from[0]][lane] : 0;
      for (size_t i = 0; from.size() > 1 && i < parts; ++i)
        word |= part.extended(warp[from[i]][lane]) << (i * part.bits);
      for (size_t i = 0; i < to.size(); ++i) warp[to[i]][lane] = word >> (i * part.bits);
    });
  }};
}

Instruction convert_address(Decoder& decoder) {
  decoder.pass_over({"to"});
  const bool is_small = decoder.take_space() != Space::Global;
  const Scalar type = decoder.take_type();
  return in_each_lane<1>(decoder, type,
                         [=](uint64_t x) { return (is_small ? u32 : type).extended(x); });
}

Instruction choose(Decoder& decoder) {
  return in_each_lane<3>(decoder, decoder.take_type(),
                         [](uint64_t a, uint64_t b, uint64_t p) { return (p & 1U) != 0 ? a : b; });
}

/// For which outcomes a comparison holds: one bit each for less, equal, greater and unordered.
unsigned take_comparison(Decoder& decoder) {
  constexpr std::array<unsigned, 18> outcomes = {1,  2,  3,  4,  5,  6, 7, 8, 9,
                                                 10, 11, 12, 13, 14, 1, 3, 4, 6};
  return outcomes[decoder.take_one({"lt", "eq", "le", "gt", "ne", "ge", "num", "nan", "ltu", "equ",
                                    "leu", "gtu", "neu", "geu", "lo", "ls", "hi", "hs"})];
}

unsigned outcome_of(std::partial_ordering order) {
  return std::is_lt(order) ? 1 : std::is_eq(order) ? 2 : std::is_gt(order) ? 4 : 8;
}

/// A second result gets the opposite, or the comparison of the upper halves of pairs.
Instruction compare(Decoder& decoder) {
  const unsigned outcomes = take_comparison(decoder);
  const std::optional<size_t> join = decoder.take_any({"and", "or", "xor"});
  const Subnormals subnormals(decoder);
  const Scalar type = decoder.take_type();
  const std::vector<Slot> to = decoder.results(0);
  const std::array from = {decoder.source(1, type), decoder.source(2, type)};
  const Predicate other = join ? decoder.predicate(3) : Predicate{};
  decoder.require(to.size() <= 2);
  const auto holds = [=, one = type.single()](uint64_t a, uint64_t b) {
    return (outcomes &
            outcome_of(one.is_float() ? subnormals.value(one, a) <=> subnormals.value(one, b)
                                      : one.integer(a) <=> one.integer(b))) != 0;
  };
  return {[=](Warp& warp, Mask lanes) {
    for_each_lane(lanes, [&](unsigned lane) {
      const uint64_t a = warp[from[0]][lane];
      const uint64_t b = warp[from[1]][lane];
      const bool first = holds(a, b);
      const std::array results = {first, type.is_pair ? holds(a >> 16U, b >> 16U) : !first};
      const bool c = join && other.holds(warp, lane);
      for (size_t i = 0; i < to.size(); ++i) {
        const bool joined =
            !join ? results[i]
                  : std::array{results[i] && c, results[i] || c, results[i] != c}[*join];
        warp[to[i]][lane] = joined ? 1 : 0;
      }
    });
  }};
}

Instruction convert_to_integer(Decoder& decoder, Scalar to, Scalar from) {
  const bool saturates = decoder.take("sat");
  const auto clamped = [=](__int128 x) {
    return static_cast<uint64_t>(std::clamp(x, to.least(), to.greatest()));
  };
  if (!from.is_float()) {
    return in_each_lane<1>(decoder, from, [=](uint64_t x) {
      return saturates ? clamped(from.integer(x)) : to.extended(from.extended(x));
    });
  }
  const Subnormals subnormals(decoder);
  const size_t direction = decoder.take_one({"rni", "rzi", "rmi", "rpi"});
  // The manual gives a NaN the top bit alone, unless both types are narrower than 64 bits.
  const uint64_t of_nan =
      from.bits == 64 || to.bits == 64 ? to.extended(uint64_t{1} << (to.bits - 1)) : 0;
  return rounding(direction, in_each_lane<1>(decoder, from, [=](uint64_t x) {
                    const double whole = std::nearbyint(subnormals.value(from, x));
                    return std::isnan(whole)
                               ? of_nan
                               : clamped(static_cast<__int128>(std::clamp(whole, -0x1p65, 0x1p65)));
                  }));
}

Instruction convert_to_float(Decoder& decoder, Scalar to, Scalar from) {
  if (decoder.take("rna")) {
    decoder.require(to.kind == Scalar::Kind::TFloat && from == f32);
    return in_each_lane<1>(decoder, from, [](uint64_t x) {
      return std::isfinite(float_value(f32, x)) ? (x + 0x1000) & ~uint64_t{0x1fff} : x;
    });
  }
  const std::optional<size_t> to_whole = decoder.take_any({"rni", "rzi", "rmi", "rpi"});
  const size_t direction = to_whole ? *to_whole : take_direction(decoder);
  const bool flushes = decoder.take("ftz");
  const bool saturates = decoder.take("sat");
  const auto converted = [=, one = to.single()](uint64_t x) {
    if (flushes && from == f32) x = without_subnormal(from, x);
    long double value =
        from.is_float() ? float_value(from, x) : static_cast<long double>(from.integer(x));
    if (to_whole) value = std::nearbyint(value);
    const uint64_t bits = float_bits(one, saturates ? saturated(value) : value);
    return flushes && one == f32 ? without_subnormal(one, bits) : bits;
  };
  if (!to.is_pair) return rounding(direction, in_each_lane<1>(decoder, from, converted));
  return rounding(direction, in_each_lane<2>(decoder, from, [=](uint64_t high, uint64_t low) {
                    return (converted(high) << 16U) | converted(low);
                  }));
}

Instruction convert(Decoder& decoder) {
  const Scalar to = decoder.take_type();
  const Scalar from = decoder.take_type();
  decoder.require(!from.is_pair);
  return to.is_float() ? convert_to_float(decoder, to, from)
                       : convert_to_integer(decoder, to, from);
}

constexpr auto move_table = std::to_array<Opcode>({
    {"cvt", convert},
    {"cvta", convert_address},
    {"mov", move},
    {"selp", choose},
    {"setp", compare},
});

}  // namespace

std::span<const Opcode> move_opcodes() {
  return move_table;
}

}  // namespace tilesmith::oracle::ptx
