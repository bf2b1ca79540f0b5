#include "support/source.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace tilesmith {
namespace {

std::string_view line_of(std::string_view text, int line) {
  for (; line > 1; --line) {
    const size_t end = text.find('\n');
    if (end == std::string_view::npos) return {};
    text.remove_prefix(end + 1);
  }
  return text.substr(0, text.find_first_of("\r\n"));
}

/// The part of a line around a column, and a caret under that column.
std::string excerpt(std::string_view line, Position position) {
  constexpr size_t reach = 100;
  const size_t column = std::min<size_t>(std::max(position.column, 1) - 1, line.size());
  const size_t start = column - std::min(column, reach);
  std::string shown(line.substr(start, 2 * reach));
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' '; }, ' ');
  const auto starts_character = [](unsigned char c) { return std::countl_one(c) != 1; };
  const auto before = std::ranges::count_if(line.substr(start, column - start), starts_character);
  return fmt::format("\n{:5} | {}\n      | {}^", position.line, shown, std::string(before, ' '));
}

}  // namespace

std::string diagnostic(const Source& source, Position position, std::string_view label,
                       std::string_view message, std::string_view hint) {
  std::string text = source.name;
  if (position.line > 0) text += fmt::format(":{}:{}", position.line, position.column);
  text += fmt::format(": {}: {}", label, message);
  if (position.line > 0) text += excerpt(line_of(source.text, position.line), position);
  if (!hint.empty()) text += fmt::format("\n  hint: {}", hint);
  return text;
}

}  // namespace tilesmith
