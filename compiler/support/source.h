// The user's text, and messages that point into it.
#pragma once

#include <string>
#include <string_view>

namespace tilesmith {

/// Counted from 1. Line 0 means that there is no position.
struct Position {
  int line = 0;
  int column = 0;
};

struct Source {
  std::string name;
  std::string text;
};

/// `file:line:column: label: message`, then the line with a caret under it, then the hint.
std::string diagnostic(const Source& source, Position position, std::string_view label,
                       std::string_view message, std::string_view hint = {});

}  // namespace tilesmith
