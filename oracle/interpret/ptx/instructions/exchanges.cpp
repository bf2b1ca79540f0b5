// Instructions by which the lanes of a warp read one another's registers.

#include <fmt/core.h>

#include <algorithm>

#include "oracle/interpret/ptx/decoder.h"

namespace tilesmith::oracle::ptx {
namespace {

/// `compute` gives a lane's results, from the lanes that take part with it. The last argument names
/// those.
template <class Compute>
Instruction among_lanes(Decoder& decoder, Compute compute) {
  const std::vector<Slot> to = decoder.results(0);
  decoder.require(decoder.take("sync") && !to.empty() && to.size() <= 2);
  const Slot members = decoder.source(decoder.arguments() - 1);
  return {.action =
              [=](Warp& warp, Mask lanes) {
                std::array<std::array<uint64_t, 2>, warp_size> results{};
                for_each_lane(lanes, [&](unsigned lane) {
                  results[lane] =
                      compute(warp, lane, static_cast<Mask>(warp[members][lane]) & lanes);
                });
                for_each_lane(lanes, [&](unsigned lane) {
                  for (size_t i = 0; i < to.size(); ++i) warp[to[i]][lane] = results[lane][i];
                });
              },
          .flow = Instruction::Flow::Meet,
          .slot = members};
}

Instruction shuffle(Decoder& decoder) {
  const size_t mode = decoder.take_one({"up", "down", "bfly", "idx"});
  const Scalar type = decoder.take_type();
  const std::array from = {decoder.source(1, type), decoder.source(2), decoder.source(3)};
  return among_lanes(decoder, [=](Warp& warp, unsigned lane, Mask members) {
    const auto by = static_cast<unsigned>(warp[from[1]][lane] % warp_size);
    const auto bounds = static_cast<unsigned>(warp[from[2]][lane]);
    // The bits of a lane's number that pick its segment of the warp.
    const unsigned segment = (bounds >> 8U) % warp_size;
    const auto edge = static_cast<int>((lane & segment) | (bounds % warp_size & ~segment));
    const auto wanted = static_cast<int>(
        std::array{lane - by, lane + by, lane ^ by, (lane & segment) | (by & ~segment)}[mode]);
    const bool is_inside = mode == 0 ? wanted >= edge : wanted <= edge;
    const unsigned other = is_inside ? wanted : lane;
    if (!has_lane(members, other)) {
      warp.memory_of(lane);
      throw Fault{Finding::Kind::Divergence,
                  fmt::format("a shuffle reads lane {}, which takes no part in it", other)};
    }
    return std::array<uint64_t, 2>{warp[from[0]][other], is_inside ? 1U : 0U};
  });
}

Instruction vote(Decoder& decoder) {
  const size_t mode = decoder.take_one({"all", "any", "uni", "ballot"});
  decoder.take_type();
  return among_lanes(decoder, [mode, own = decoder.predicate(1)](Warp& warp, unsigned,
                                                                 Mask members) {
    Mask ayes = 0;
    for_each_lane(members, [&](unsigned lane) { ayes |= own.holds(warp, lane) ? 1U << lane : 0; });
    if (mode == 3) return std::array<uint64_t, 2>{ayes};
    const bool holds = std::array{ayes == members, ayes != 0, ayes == members || ayes == 0}[mode];
    return std::array<uint64_t, 2>{holds ? 1U : 0U};
  });
}

Instruction reduce_lanes(Decoder& decoder) {
  const size_t mode = decoder.take_one({"add", "min", "max", "and", "or", "xor"});
  const Scalar type = decoder.take_type();
  return among_lanes(decoder,
                     [=, from = decoder.source(1)](Warp& warp, unsigned own, Mask members) {
                       __int128 total = type.integer(warp[from][own]);
                       for_each_lane(members & ~(1U << own), [&](unsigned lane) {
                         const __int128 x = type.integer(warp[from][lane]);
                         total = std::array{total + x, std::min(total, x), std::max(total, x),
                                            total & x, total | x,          total ^ x}[mode];
                       });
                       return std::array<uint64_t, 2>{static_cast<uint64_t>(total)};
                     });
}

Instruction match_lanes(Decoder& decoder) {
  decoder.require(decoder.take("any"));
  const Scalar type = decoder.take_type();
  return among_lanes(decoder,
                     [=, from = decoder.source(1)](Warp& warp, unsigned own, Mask members) {
                       Mask alike = 0;
                       for_each_lane(members, [&](unsigned lane) {
                         if (type.extended(warp[from][lane] ^ warp[from][own]) == 0)
                           alike |= 1U << lane;
                       });
                       return std::array<uint64_t, 2>{alike};
                     });
}

Instruction active_lanes(Decoder& decoder) {
  decoder.take_type();
  return {[to = decoder.result(0)](Warp& warp, Mask lanes) {
    for_each_lane(lanes, [&](unsigned lane) { warp[to][lane] = lanes; });
  }};
}

constexpr auto exchange_table = std::to_array<Opcode>({
    {"activemask", active_lanes},
    {"match", match_lanes},
    {"redux", reduce_lanes, Opcode::For::Integers},
    {"shfl", shuffle},
    {"vote", vote},
});

}  // namespace

std::span<const Opcode> exchange_opcodes() {
  return exchange_table;
}

}  // namespace tilesmith::oracle::ptx
