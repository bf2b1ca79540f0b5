#include "cli/terminal/terminal.h"

#include <fmt/color.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <cstdlib>

namespace tilesmith::cli {
namespace {

using Colour = fmt::terminal_color;

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::optional<Colour> colour_of(std::string_view label) {
  if (label == "ok") return Colour::green;
  if (label == "  hint") return Colour::cyan;
  if (label == "warning" || label == "  skipped" || label == "missing") return Colour::yellow;
  if (label.ends_with("error") || label == "refused" || label == "unmet expectation" ||
      label == "  blame")
    return Colour::red;
  return std::nullopt;
}

/// A label opens its line, or follows a file's name.
std::string coloured_line(std::string_view line) {
  size_t start = 0;
  for (int field = 0; field < 2; ++field) {
    const size_t end = line.find(": ", start);
    if (end == std::string_view::npos) break;
    const std::string_view label = line.substr(start, end - start);
    if (const auto colour = colour_of(label)) {
      return fmt::format("{}{}{}", line.substr(0, start),
                         fmt::format(fg(*colour) | fmt::emphasis::bold, "{}", label),
                         line.substr(end));
    }
    start = std::min(line.find_first_not_of(' ', end + 1), line.size());
  }
  return std::string(line);
}

}  // namespace

std::optional<Window> window_of(int descriptor) {
  winsize size = {};
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0 || variable("TERM") == "dumb") return std::nullopt;
  // A serial line does not know its size.
  return size.ws_row > 1 && size.ws_col > 1 ? Window{size.ws_row, size.ws_col} : Window{24, 80};
}

bool takes_colour(int descriptor) {
  return window_of(descriptor) && variable("NO_COLOR").empty();
}

std::string coloured(std::string_view text) {
  // A JSON object is for a program, even on a terminal.
  if (text.starts_with('{')) return std::string(text);
  std::string all;
  while (!text.empty()) {
    const size_t length = std::min(text.find('\n'), text.size() - 1) + 1;
    all += coloured_line(text.substr(0, length));
    text.remove_prefix(length);
  }
  return all;
}

}  // namespace tilesmith::cli
