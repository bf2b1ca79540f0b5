// Takes one statement apart. An opcode's function asks for each modifier that it understands, and
// any that is left over makes the instruction an unknown one.
#pragma once

#include <span>

#include "oracle/interpret/ptx/linker.h"

namespace tilesmith::oracle::ptx {

/// `[base + offset]` in a state space.
struct Place {
  Space space = Space::Generic;
  Slot base = 0;
  int64_t offset = 0;

  Address at(Warp& warp, unsigned lane) const {
    const Address address = warp[base][lane] + offset;
    // The other spaces are small, and a register of 32 bits may hold their addresses.
    return space <= Space::Global ? address : static_cast<uint32_t>(address);
  }
};

/// Whatever is amiss throws CannotFollow.
class Decoder {
 public:
  Decoder(const Statement& statement, Linker& linker);

  const std::string& name() const { return name_; }
  bool take(std::string_view modifier);
  /// The place in `modifiers` of the first that it has.
  std::optional<size_t> take_any(std::initializer_list<std::string_view> modifiers);
  size_t take_one(std::initializer_list<std::string_view> modifiers);
  /// Those that cannot change a result, such as hints for the caches.
  void pass_over(std::initializer_list<std::string_view> prefixes);
  std::optional<Scalar> peek_type() const;
  Scalar take_type();
  Space take_space();

  size_t arguments() const { return statement_.arguments.size(); }
  uint32_t used_bytes() const { return statement_.used_bytes; }
  const Argument& argument(size_t place) const;
  std::vector<Slot> sources(size_t place, Scalar type = {});
  std::vector<Slot> results(size_t place);
  Slot source(size_t place, Scalar type = {}) { return only(sources(place, type)); }
  Slot result(size_t place) { return only(results(place)); }
  Predicate predicate(size_t place);
  uint64_t literal(size_t place) const;
  /// Of accesses to elements of `bytes` each.
  Place place(size_t place, Space space, int bytes);
  Linker& linker() { return linker_; }

  void require(bool is_known) const;
  void require_no_modifier_left() const { require(modifiers_.empty()); }

 private:
  Slot only(std::span<const Slot> slots) const;

  const Statement& statement_;
  Linker& linker_;
  std::string name_;
  std::vector<std::string> modifiers_;
};

/// Sets the first argument from the next `count` in each lane.
template <size_t count, class Compute>
Instruction in_each_lane(Decoder& decoder, Scalar type, Compute compute) {
  decoder.require(decoder.arguments() == count + 1);
  std::array<Slot, count> from{};
  for (size_t i = 0; i < count; ++i) from[i] = decoder.source(i + 1, type);
  return {[to = decoder.result(0), from, compute](Warp& warp, Mask lanes) {
    for_each_lane(lanes, [&](unsigned lane) {
      warp[to][lane] = std::apply([&](auto... slot) { return compute(warp[slot][lane]...); }, from);
    });
  }};
}

struct Opcode {
  enum class For : uint8_t { Any, Integers, Floats };

  std::string_view name;
  Instruction (*decode)(Decoder& decoder);
  For types = For::Any;
};

// Each is one file in instructions/.
std::span<const Opcode> access_opcodes();
std::span<const Opcode> bit_opcodes();
std::span<const Opcode> control_opcodes();
std::span<const Opcode> exchange_opcodes();
std::span<const Opcode> float_opcodes();
std::span<const Opcode> integer_opcodes();
std::span<const Opcode> matrix_opcodes();
std::span<const Opcode> move_opcodes();

Instruction decode(const Statement& statement, Linker& linker);

}  // namespace tilesmith::oracle::ptx
