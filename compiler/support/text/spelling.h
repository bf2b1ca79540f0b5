// Guessing which word was meant.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace tilesmith {

/// "did you mean `split`?", if one of `known` is a slip or two from `word`. Otherwise empty.
std::string did_you_mean(std::string_view word, const std::vector<std::string_view>& known);

/// Likewise for the names of `rows`.
template <class Rows, class NameOf>
std::string did_you_mean(std::string_view word, const Rows& rows, const NameOf& name_of) {
  std::vector<std::string_view> known;
  known.reserve(std::size(rows));
  for (const auto& row : rows) known.emplace_back(std::invoke(name_of, row));
  return did_you_mean(word, known);
}

/// To end a message that is about no file. Empty if `guess` is.
inline std::string on_a_hint_line(const std::string& guess) {
  return guess.empty() ? "" : "\n  hint: " + guess;
}

}  // namespace tilesmith
