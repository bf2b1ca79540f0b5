#include <numeric>
#include <vector>

#include "fuzz/reduce/reduce.h"

namespace tilesmith::fuzz {
namespace {

std::string joined(const std::vector<std::string>& pieces) {
  return std::accumulate(pieces.begin(), pieces.end(), std::string());
}

/// Delta debugging: removes ever shorter runs of pieces.
std::string remove_runs(std::vector<std::string> pieces, const StillFails& still_fails) {
  constexpr size_t short_run = 8;  // Below this every length and place is tried: tokens vary.
  for (size_t run = pieces.size(); run > 0; run = run > short_run ? run / 2 : run - 1) {
    for (size_t begin = 0; begin + run <= pieces.size();) {
      std::vector<std::string> rest = pieces;
      const auto first = rest.begin() + static_cast<ptrdiff_t>(begin);
      rest.erase(first, first + static_cast<ptrdiff_t>(run));
      if (still_fails(joined(rest))) {
        pieces = std::move(rest);
      } else {
        begin += run > short_run ? run : 1;
      }
    }
  }
  return joined(pieces);
}

}  // namespace

std::string reduce_bytes(std::string text, const StillFails& still_fails) {
  std::vector<std::string> lines(1);
  for (const char byte : text) {
    lines.back() += byte;
    if (byte == '\n') lines.emplace_back();
  }
  text = remove_runs(std::move(lines), still_fails);
  std::vector<std::string> bytes;
  for (const char byte : text) bytes.emplace_back(1, byte);
  return remove_runs(std::move(bytes), still_fails);
}

}  // namespace tilesmith::fuzz
