#include "oracle/check/verdict.h"

#include <algorithm>
#include <array>

namespace tilesmith {

std::string_view to_string(Finding::Kind kind) {
  constexpr std::array names = {
      "wrong-value",   "inaccurate",     "out-of-bounds", "unwritten-read", "unwritten-output",
      "input-changed", "race",           "divergence",    "misaligned",     "storage-overlap",
      "index-fault",   "internal-error", "crash",         "hang",           "unmet-expectation"};
  static_assert(names.size() == static_cast<size_t>(Finding::Kind::UnmetExpectation) + 1);
  return names[static_cast<size_t>(kind)];
}

std::string Finding::signature() const {
  return std::string(to_string(kind)) + ":" + blame;
}

void Verdict::ran(std::string_view oracle) {
  if (std::ranges::count(oracles, oracle) == 0) oracles.emplace_back(oracle);
}

void Verdict::skip(const std::string& oracle, const std::string& reason) {
  if (std::ranges::count(oracles, oracle) +
          std::ranges::count(skipped, oracle, &SkippedOracle::oracle) ==
      0)
    skipped.push_back({oracle, reason});
}

Tally& Tally::operator+=(const Tally& other) {
  integers += other.integers;
  floats += other.floats;
  undecided_integers += other.undecided_integers;
  undecided_floats += other.undecided_floats;
  return *this;
}

}  // namespace tilesmith
