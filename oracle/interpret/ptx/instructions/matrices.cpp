// Instructions in which a warp holds matrices, spread over the registers of its lanes.
//
// The manual fixes where each element of `mma` and `ldmatrix` lies, and ci/ptx-peers holds this
// file to what Triton makes of that. It leaves the places of `wmma` open, so there elements go lane
// by lane in row-major order.

#include <algorithm>

#include "oracle/interpret/ptx/instructions/traffic.h"

namespace tilesmith::oracle::ptx {
namespace {

enum class Operand : uint8_t { A, B, Sums };

struct Sizes {
  unsigned m;
  unsigned n;
  unsigned k;
};

/// One matrix in a warp's registers.
class Fragment {
 public:
  Fragment(Decoder& decoder, std::vector<Slot> slots, Operand operand, Sizes sizes, Scalar type)
      : rows(operand == Operand::B ? sizes.k : sizes.m),
        columns(operand == Operand::A ? sizes.k : sizes.n),
        type(type),
        slots_(std::move(slots)),
        operand_(operand),
        is_opaque_(decoder.name() == "wmma"),
        packed_(std::max(32 / type.bits, 1U)),
        own_(static_cast<unsigned>(slots_.size()) * packed_) {
    // Some of `wmma` hold each element more than once.
    decoder.require(own_ > 0 && (is_opaque_ ? own_ * warp_size % (rows * columns) == 0
                                            : own_ * warp_size == rows * columns));
  }

  /// Row by row.
  std::vector<uint64_t> gather(Warp& warp) const {
    std::vector<uint64_t> elements(size_t{rows} * columns);
    for_each_lane(whole_warp, [&](unsigned lane) {
      for (unsigned i = 0; i < own_; ++i)
        elements[place_of(lane, i)] = warp[slots_[i / packed_]][lane] >> (i % packed_ * type.bits);
    });
    return elements;
  }

  void scatter(Warp& warp, std::span<const uint64_t> elements) const {
    const Scalar bits = {Scalar::Kind::Bits, type.bits};
    for (const Slot slot : slots_) warp[slot].fill(0);
    for_each_lane(whole_warp, [&](unsigned lane) {
      for (unsigned i = 0; i < own_; ++i)
        warp[slots_[i / packed_]][lane] |= bits.extended(elements[place_of(lane, i)])
                                           << (i % packed_ * type.bits);
    });
  }

  unsigned rows;
  unsigned columns;
  Scalar type;

 private:
  /// Of a lane's element `i`. Four lanes share a row of A or of the sums, or a column of B.
  unsigned place_of(unsigned lane, unsigned i) const {
    if (is_opaque_) return ((lane * own_) + i) % (rows * columns);
    const unsigned group = lane / 4;
    if (operand_ == Operand::Sums)
      return ((group + (8 * (i / 2))) * columns) + (lane % 4 * 2) + (i % 2);
    const unsigned slot = i / packed_;
    const unsigned term = (lane % 4 * packed_) + (i % packed_);
    if (operand_ == Operand::B) return (((slot * 4 * packed_) + term) * columns) + group;
    const unsigned halves = rows / 8;
    return ((group + (8 * (slot % halves))) * columns) + (slot / halves * 4 * packed_) + term;
  }

  std::vector<Slot> slots_;
  Operand operand_;
  bool is_opaque_;
  unsigned packed_;  ///< Elements in a register.
  unsigned own_;     ///< And in a lane.
};

Sizes take_sizes(Decoder& decoder) {
  decoder.require(decoder.take("sync") && decoder.take("aligned"));
  if (decoder.name() == "wmma")
    return std::to_array<Sizes>(
        {{16, 16, 16},
         {32, 8, 16},
         {8, 32, 16},
         {16, 16, 8}})[decoder.take_one({"m16n16k16", "m32n8k16", "m8n32k16", "m16n16k8"})];
  return std::to_array<Sizes>(
      {{16, 8, 4}, {16, 8, 8}, {16, 8, 16}, {16, 8, 32}, {8, 8, 4}, {8, 8, 16}})[decoder.take_one(
      {"m16n8k4", "m16n8k8", "m16n8k16", "m16n8k32", "m8n8k4", "m8n8k16"})];
}

std::vector<double> numbers_in(const Fragment& fragment, Warp& warp) {
  std::vector<double> numbers;
  for (const uint64_t bits : fragment.gather(warp)) {
    numbers.push_back(fragment.type.is_float() ? float_value(fragment.type, bits)
                                               : static_cast<double>(fragment.type.integer(bits)));
  }
  return numbers;
}

/// The manual leaves the order of the terms and their rounding open. Here the sum rounds once.
Instruction multiply_matrices(Decoder& decoder) {
  const Sizes sizes = take_sizes(decoder);
  const bool is_usual = decoder.take_one({"row", "col"}) == 0;
  decoder.require((decoder.take_one({"row", "col"}) == 1 && is_usual) || decoder.name() == "wmma");
  const bool saturates = decoder.take("satfinite");
  // Where only two types are given, the factors are f16.
  std::vector<Scalar> types;
  while (decoder.peek_type()) types.push_back(decoder.take_type());
  if (types.size() == 2) types.insert(types.begin() + 1, 2, f16);
  decoder.require(types.size() == 4 && !(saturates && types[0].is_float()));
  const Fragment d(decoder, decoder.results(0), Operand::Sums, sizes, types[0]);
  const Fragment a(decoder, decoder.sources(1), Operand::A, sizes, types[1]);
  const Fragment b(decoder, decoder.sources(2), Operand::B, sizes, types[2]);
  const Fragment c(decoder, decoder.sources(3, types[3]), Operand::Sums, sizes, types[3]);
  const auto multiply = [=](Warp& warp, Mask /*lanes*/) {
    ++warp.counts.tensor_instructions;
    const std::vector<double> left = numbers_in(a, warp);
    const std::vector<double> right = numbers_in(b, warp);
    std::vector<uint64_t> results;
    for (double total : numbers_in(c, warp)) {
      const size_t row = results.size() / sizes.n;
      const size_t column = results.size() % sizes.n;
      for (size_t k = 0; k < sizes.k; ++k)
        total += left[(row * sizes.k) + k] * right[(k * sizes.n) + column];
      if (saturates) total = std::clamp<double>(total, INT32_MIN, INT32_MAX);
      results.push_back(d.type.is_float() ? float_bits(d.type, total)
                                          : static_cast<int64_t>(total));
    }
    d.scatter(warp, results);
  };
  return {multiply, Instruction::Flow::Aligned};
}

/// `wmma.load` and `wmma.store`. Every lane is taken to touch the elements that it holds.
Instruction move_matrix(Decoder& decoder, bool stores) {
  const auto operand =
      static_cast<Operand>(std::min<size_t>(decoder.take_one({"a", "b", "c", "d"}), 2));
  const bool by_columns = decoder.take_one({"row", "col"}) == 1;
  const Sizes sizes = take_sizes(decoder);
  const Space space = decoder.take_space();
  const Scalar type = decoder.take_type();
  const Fragment fragment(decoder, stores ? decoder.sources(1, type) : decoder.results(0), operand,
                          sizes, type);
  const Place start = decoder.place(stores ? 0 : 1, space, type.bytes());
  const Slot stride = decoder.arguments() > 2
                          ? decoder.source(2)
                          : decoder.linker().literal(by_columns ? fragment.rows : fragment.columns);
  const auto move = [=](Warp& warp, Mask /*lanes*/) {
    std::vector<uint64_t> elements = fragment.gather(warp);
    const uint64_t step = u32.extended(warp[stride][0]);
    for (size_t place = 0; place < elements.size(); ++place) {
      const size_t row = place / fragment.columns;
      const size_t column = place % fragment.columns;
      const Address address =
          start.at(warp, 0) +
          ((by_columns ? (column * step) + row : (row * step) + column) * type.bytes());
      Memory& memory = warp.memory_of(place * warp_size / elements.size());
      memory.check(space, address, type.bytes(), type.bytes());
      if (stores) memory.store(address, type.bytes(), elements[place]);
      if (!stores) elements[place] = memory.load(address, type.bytes());
    }
    if (!stores) fragment.scatter(warp, elements);
  };
  return {move, Instruction::Flow::Aligned};
}

Instruction warp_matrix(Decoder& decoder) {
  const size_t step = decoder.take_one({"mma", "load", "store"});
  return step == 0 ? multiply_matrices(decoder) : move_matrix(decoder, step == 2);
}

/// Eight lanes give the addresses of the rows of each 8 x 8 matrix, and each lane gets two of its
/// elements.
Instruction load_matrices(Decoder& decoder) {
  decoder.require(decoder.take("sync") && decoder.take("aligned") && decoder.take("m8n8"));
  const size_t count = size_t{1} << decoder.take_one({"x1", "x2", "x4"});
  const bool transposes = decoder.take("trans");
  const Place place = decoder.place(1, decoder.take_space(), 4);
  const std::vector<Slot> to = decoder.results(0);
  decoder.require(decoder.take_type().bits == 16 && to.size() == count);
  const auto load = [=](Warp& warp, Mask /*lanes*/) {
    const Lanes rows = checked_accesses(warp, whole_warp >> (warp_size - (8 * count)), place, 16);
    for (size_t matrix = 0; matrix < count; ++matrix) {
      for_each_lane(whole_warp, [&](unsigned lane) {
        const auto element = [&](size_t half) {
          std::array<size_t, 2> at = {lane / 4, (size_t{lane} % 4 * 2) + half};
          if (transposes) std::swap(at[0], at[1]);
          return warp.memory_of(lane).load(rows[(8 * matrix) + at[0]] + (2 * at[1]), 2);
        };
        warp[to[matrix]][lane] = element(0) | (element(1) << 16U);
      });
    }
  };
  return {load, Instruction::Flow::Aligned};
}

constexpr auto matrix_table = std::to_array<Opcode>({
    {"ldmatrix", load_matrices},
    {"mma", multiply_matrices},
    {"wmma", warp_matrix},
});

}  // namespace

std::span<const Opcode> matrix_opcodes() {
  return matrix_table;
}

}  // namespace tilesmith::oracle::ptx
