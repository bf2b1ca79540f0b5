#include "oracle/interpret/ptx/speculation.h"

#include <algorithm>

namespace tilesmith::oracle::ptx {
namespace {

/// A NaN or -1 in every type, and a huge positive number.
constexpr std::array<uint64_t, 2> kinds_of_garbage = {~uint64_t{0}, 0x7b7b'7b7b'7b7b'7b7b};

bool have_same_bits(const Arrays& left, const Arrays& right) {
  return std::ranges::equal(left, right, [](const auto& a, const auto& b) {
    return std::ranges::equal(a.second.bytes(), b.second.bytes());
  });
}

}  // namespace

Arrays run_judging_doubts(const std::function<Arrays(Memory&)>& run, int64_t limit) {
  Doubts doubts;
  const auto run_with = [&](uint64_t garbage) {
    doubts.garbage = garbage;
    Memory memory(doubts, limit);
    return run(memory);
  };
  try {
    Arrays outputs = run_with(0);
    if (!doubts.first || std::ranges::all_of(kinds_of_garbage, [&](uint64_t garbage) {
          return have_same_bits(outputs, run_with(garbage));
        }))
      return outputs;
  } catch (const Fault&) {
    if (!doubts.first) throw;
  }
  throw Fault(doubts.first.value());
}

}  // namespace tilesmith::oracle::ptx
