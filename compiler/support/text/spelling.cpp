#include "support/text/spelling.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>

#include "support/text/ascii.h"

namespace tilesmith {
namespace {

constexpr size_t longest_word = 64;

bool alike(char a, char b) {
  return to_lower(a) == to_lower(b);
}

/// A letter added, dropped or replaced is one slip, and so are two that changed places.
size_t slips_between(std::string_view a, std::string_view b) {
  std::vector<std::vector<size_t>> slips(a.size() + 1, std::vector<size_t>(b.size() + 1));
  std::iota(slips[0].begin(), slips[0].end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    slips[i][0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      slips[i][j] = std::min({slips[i - 1][j] + 1, slips[i][j - 1] + 1,
                              slips[i - 1][j - 1] + (alike(a[i - 1], b[j - 1]) ? 0 : 1)});
      if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
        slips[i][j] = std::min(slips[i][j], slips[i - 2][j - 2] + 1);
    }
  }
  return slips.back().back();
}

}  // namespace

std::string did_you_mean(std::string_view word, const std::vector<std::string_view>& known) {
  if (word.size() > longest_word) return {};
  std::string guess;
  // Of two that are as near, the one that starts more like the word. Fewer is better in both.
  std::pair<size_t, ptrdiff_t> best = {(word.size() / 3) + 1, PTRDIFF_MIN};
  for (const std::string_view candidate : known) {
    if (candidate.size() > word.size() + best.first) continue;
    const std::pair distance = {slips_between(word, candidate),
                                word.end() - std::ranges::mismatch(word, candidate, alike).in1};
    if (distance < best) {
      best = distance;
      guess = fmt::format("did you mean `{}`?", candidate);
    }
  }
  return guess;
}

}  // namespace tilesmith
