// Loads, stores, atomics and asynchronous copies.

#include <algorithm>

#include "oracle/interpret/ptx/instructions/traffic.h"

namespace tilesmith::oracle::ptx {
namespace {

using Access = Memory::Access;

/// `.acquire` and `.release` are left over: they order other accesses, which the shadow memory
/// would not see.
Access take_access(Decoder& decoder) {
  decoder.pass_over({"weak", "nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt", "L1::", "L2::", "cta",
                     "gpu", "sys"});
  return decoder.take_any({"volatile", "relaxed"}) ? Access::Atomic : Access::Plain;
}

uint64_t used_part(Memory& memory, Address address, unsigned bytes, uint32_t used) {
  uint64_t value = 0;
  for (unsigned byte = 0; byte < bytes; ++byte) {
    if (((used >> byte) & 1U) != 0) value |= memory.load(address + byte, 1) << (8 * byte);
  }
  return value;
}

template <bool stores>
Instruction load_or_store(Decoder& decoder) {
  const Access access = take_access(decoder);
  const Space space = decoder.take_space();
  const size_t count = decoder.take("v4") ? 4 : decoder.take("v2") ? 2 : 1;
  const Scalar type = decoder.take_type();
  const std::vector<Slot> slots = stores ? decoder.sources(1, type) : decoder.results(0);
  decoder.require(slots.size() == count);
  const int bytes = type.bytes();
  const int whole = bytes * static_cast<int>(count);
  decoder.require(whole <= 16);
  const uint32_t used = stores ? UINT32_MAX : decoder.used_bytes();
  const bool is_widened = std::countr_one(used) < whole;
  const Place place = decoder.place(stores ? 0 : 1, space, is_widened ? 1 : bytes);
  return {[=](Warp& warp, Mask lanes) {
    const Lanes starts = checked_accesses(warp, lanes, place, whole, used);
    for_each_lane(lanes, [&](unsigned lane) {
      Memory& memory = warp.memory_of(lane);
      for (unsigned offset = 0; const Slot slot : slots) {
        const Address address = starts[lane] + offset;
        if constexpr (stores) {
          memory.store(address, bytes, warp[slot][lane], access);
        } else {
          warp[slot][lane] =
              type.extended(is_widened ? used_part(memory, address, bytes, used >> offset)
                                       : memory.load(address, bytes, access));
        }
        offset += bytes;
      }
    });
  }};
}

enum class Update : uint8_t { Add, Min, Max, And, Or, Xor, Exchange, Swap, Increment, Decrement };

uint64_t updated(Update update, Scalar type, uint64_t old, uint64_t b, uint64_t c) {
  const __int128 x = type.integer(old);
  const __int128 y = type.integer(b);
  switch (update) {
    case Update::Add:
      if (type.is_pair)
        return (updated(update, type.single(), old >> 16U, b >> 16U, c) << 16U) |
               updated(update, type.single(), old, b, c);
      return type.is_float() ? float_bits(type, float_value(type, old) + float_value(type, b))
                             : old + b;
    case Update::Min: return x < y ? old : b;
    case Update::Max: return x > y ? old : b;
    case Update::And: return old & b;
    case Update::Or: return old | b;
    case Update::Xor: return old ^ b;
    case Update::Exchange: return b;
    case Update::Swap: return x == y ? c : old;
    case Update::Increment: return x >= y ? 0 : old + 1;
    case Update::Decrement: return x == 0 || x > y ? b : old - 1;
  }
  std::unreachable();
}

/// `red` is `atom` without a result.
Instruction atomic(Decoder& decoder) {
  take_access(decoder);
  // These order more than is followed here. That can only make up a race, and never hide one.
  decoder.pass_over({"noftz", "acquire", "release", "acq_rel"});
  const Space space = decoder.take_space();
  const auto update = static_cast<Update>(
      decoder.take_one({"add", "min", "max", "and", "or", "xor", "exch", "cas", "inc", "dec"}));
  const Scalar type = decoder.take_type();
  decoder.require(update == Update::Add || !type.is_float());
  const size_t first = decoder.name() == "atom" ? 1 : 0;
  const std::optional<Slot> to = first == 1 ? std::optional(decoder.result(0)) : std::nullopt;
  const Place place = decoder.place(first, space, type.bytes());
  const Slot b = decoder.source(first + 1, type);
  const Slot c = update == Update::Swap ? decoder.source(first + 2, type) : b;
  return {[=](Warp& warp, Mask lanes) {
    const Lanes addresses = checked_accesses(warp, lanes, place, type.bytes());
    for_each_lane(lanes, [&](unsigned lane) {
      Memory& memory = warp.memory_of(lane);
      const uint64_t old = memory.load(addresses[lane], type.bytes(), Access::Atomic);
      memory.store(addresses[lane], type.bytes(),
                   updated(update, type, old, warp[b][lane], warp[c][lane]), Access::Atomic);
      if (to) warp[*to][lane] = old;
    });
  }};
}

/// Delivers all but the last `pending` of the groups that are committed.
void deliver(Warp& warp, unsigned lane, size_t pending) {
  auto& groups = warp.copies[lane];
  for (; groups.size() > pending + 1; groups.pop_front()) {
    for (const auto& [to, value] : groups.front())
      warp.memory_of(lane).store(to, 4, value, Access::Delivery);
  }
}

/// A copy may land at any time until it is waited for. So its bytes count as written at once, and
/// may be read only after the wait. Those beyond the size of the source are zeros.
Instruction begin_copy(Decoder& decoder) {
  take_access(decoder);
  decoder.require(decoder.take_space() == Space::Shared && decoder.take_space() == Space::Global);
  const auto bytes = static_cast<int>(decoder.literal(2));
  decoder.require(bytes == 4 || bytes == 8 || bytes == 16);
  const Place to = decoder.place(0, Space::Shared, 4);
  const Place from = decoder.place(1, Space::Global, 4);
  const Slot size = decoder.source(std::min<size_t>(decoder.arguments() - 1, 3));
  decoder.require(!decoder.argument(decoder.arguments() - 1).terms[0].is_predicate);
  return {[=](Warp& warp, Mask lanes) {
    const Lanes targets = checked_accesses(warp, lanes, to, bytes);
    Mask whole = 0;
    for_each_lane(lanes, [&](unsigned lane) {
      if (u32.integer(warp[size][lane]) >= bytes) whole |= 1U << lane;
    });
    checked_accesses(warp, whole, from, bytes);
    for_each_lane(lanes, [&](unsigned lane) {
      Memory& memory = warp.memory_of(lane);
      const auto wanted = static_cast<uint32_t>(warp[size][lane]);
      for (unsigned done = 0; std::cmp_less(done, bytes); done += 4) {
        uint64_t value = 0;
        for (unsigned byte = done; byte < std::min(done + 4, wanted); ++byte) {
          memory.check(Space::Global, from.at(warp, lane) + byte, 1, 1);
          value |= memory.load(from.at(warp, lane) + byte, 1) << (8 * (byte - done));
        }
        memory.store(targets[lane] + done, 4, value, Access::Promise);
        warp.copies[lane].back().push_back({targets[lane] + done, value});
      }
    });
  }};
}

Instruction copy(Decoder& decoder) {
  decoder.require(decoder.take("async"));
  const std::optional<size_t> step = decoder.take_any({"commit_group", "wait_group", "wait_all"});
  if (!step) return begin_copy(decoder);
  const size_t pending = step == 1 ? decoder.literal(0) : 0;
  return {[=](Warp& warp, Mask lanes) {
    for_each_lane(lanes, [&](unsigned lane) {
      if (step != 1) warp.copies[lane].emplace_back();
      if (step != 0) deliver(warp, lane, pending);
    });
  }};
}

constexpr auto access_table = std::to_array<Opcode>({
    {"atom", atomic},
    {"cp", copy},
    {"ld", load_or_store<false>},
    {"ldu", load_or_store<false>},
    {"red", atomic},
    {"st", load_or_store<true>},
});

}  // namespace

std::span<const Opcode> access_opcodes() {
  return access_table;
}

}  // namespace tilesmith::oracle::ptx
