// Arithmetic on integers.

#include <algorithm>

#include "oracle/interpret/ptx/decoder.h"

namespace tilesmith::oracle::ptx {
namespace {

/// The part of a product that `.lo`, `.hi` or `.wide` picks.
class PartOfProduct {
 public:
  explicit PartOfProduct(Decoder& decoder)
      : part_(decoder.take_one({"lo", "hi", "wide"})), type_(decoder.take_type()) {
    decoder.require(part_ != 2 || type_.bits < 64);
  }

  Scalar type() const { return part_ == 2 ? type_.widened() : type_; }
  uint64_t operator()(uint64_t a, uint64_t b) const {
    const auto whole = static_cast<unsigned __int128>(type_.integer(a)) *
                       static_cast<unsigned __int128>(type_.integer(b));
    return static_cast<uint64_t>(whole >> (part_ == 1 ? type_.bits : 0));
  }

 private:
  size_t part_;
  Scalar type_;
};

/// `term(a, b)` plus or minus the last argument. A name that ends in `c` takes in the carry of an
/// earlier instruction, and `.cc` leaves one for a later.
template <class Term>
Instruction with_carries(Decoder& decoder, Scalar type, Term term) {
  const int sign = decoder.name().starts_with("sub") ? -1 : 1;
  const bool takes = decoder.name().ends_with('c');
  const bool leaves = decoder.take("cc");
  const Scalar plain = {Scalar::Kind::Unsigned, type.bits};
  const std::array from = {decoder.source(1), decoder.source(2),
                           decoder.source(decoder.arguments() - 1)};
  return {[=, to = decoder.result(0)](Warp& warp, Mask lanes) {
    for_each_lane(lanes, [&](unsigned lane) {
      const int carry = takes && has_lane(warp.carries, lane) ? 1 : 0;
      const __int128 total = plain.integer(term(warp[from[0]][lane], warp[from[1]][lane])) +
                             (sign * (plain.integer(warp[from[2]][lane]) + carry));
      warp[to][lane] = static_cast<uint64_t>(total);
      if (!leaves) return;
      warp.carries &= ~(1U << lane);
      if (total < 0 || total > plain.greatest()) warp.carries |= 1U << lane;
    });
  }};
}

Instruction add_or_subtract(Decoder& decoder) {
  return with_carries(decoder, decoder.take_type(), [](uint64_t a, uint64_t) { return a; });
}

Instruction multiply(Decoder& decoder) {
  return in_each_lane<2>(decoder, {}, PartOfProduct(decoder));
}

Instruction multiply_and_add(Decoder& decoder) {
  const PartOfProduct product(decoder);
  return with_carries(decoder, product.type(), product);
}

template <size_t count, auto compute>
Instruction on_integers(Decoder& decoder) {
  const Scalar type = decoder.take_type();
  return in_each_lane<count>(
      decoder, type, [=](auto... x) { return static_cast<uint64_t>(compute(type.integer(x)...)); });
}

/// Of four bytes, or of two halves with either pair of the bytes.
template <unsigned terms>
Instruction dot_product(Decoder& decoder) {
  const size_t first = terms == 2 ? 2 * decoder.take_one({"lo", "hi"}) : 0;
  const Scalar left = {decoder.take_type().kind, 32 / terms};
  const Scalar right = {decoder.take_type().kind, 8};
  return in_each_lane<3>(decoder, {}, [=](uint64_t a, uint64_t b, uint64_t total) {
    for (unsigned i = 0; i < terms; ++i)
      total += left.extended(a >> (i * left.bits)) * right.extended(b >> (8 * (first + i)));
    return total;
  });
}

constexpr auto integer_table = [] {
  using Whole = __int128;
  constexpr auto integers = Opcode::For::Integers;
  return std::to_array<Opcode>({
      {"abs", on_integers<1, [](Whole a) { return a < 0 ? -a : a; }>, integers},
      {"add", add_or_subtract, integers},
      {"addc", add_or_subtract, integers},
      // The manual leaves a division by zero open, and compilers take one early, to drop it later.
      {"div", on_integers<2, [](Whole a, Whole b) { return b == 0 ? -1 : a / b; }>, integers},
      {"dp2a", dot_product<2>, integers},
      {"dp4a", dot_product<4>, integers},
      {"mad", multiply_and_add, integers},
      {"madc", multiply_and_add, integers},
      {"max", on_integers<2, [](Whole a, Whole b) { return std::max(a, b); }>, integers},
      {"min", on_integers<2, [](Whole a, Whole b) { return std::min(a, b); }>, integers},
      {"mul", multiply, integers},
      {"neg", on_integers<1, [](Whole a) { return -a; }>, integers},
      {"rem", on_integers<2, [](Whole a, Whole b) { return b == 0 ? -1 : a % b; }>, integers},
      {"sub", add_or_subtract, integers},
      {"subc", add_or_subtract, integers},
  });
}();

}  // namespace

std::span<const Opcode> integer_opcodes() {
  return integer_table;
}

}  // namespace tilesmith::oracle::ptx
