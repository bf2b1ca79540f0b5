#include <cstdio>

#include "cli/command.h"

namespace tilesmith::cli {
namespace {

/// A failure stays on the stream, where main looks for it.
void write_lines(std::FILE* stream, std::string_view text) {
  std::string lines(text);
  if (!lines.ends_with('\n')) lines += '\n';
  std::fwrite(lines.data(), 1, lines.size(), stream);
  std::fflush(stream);
}

}  // namespace

void Console::print(std::string_view text) const {
  if (!json_) write_lines(stdout, text);
}

void Console::note(std::string_view text) {
  write_lines(stderr, text);
}

}  // namespace tilesmith::cli
