#include "reports/render/markup.h"

#include <fmt/core.h>

namespace tilesmith::reports {

std::string escaped(std::string_view text) {
  std::string safe;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto c = static_cast<unsigned char>(text[at]);
    if (text.substr(at).starts_with("\uFFFE") || text.substr(at).starts_with("\uFFFF")) {
      safe += "\uFFFD";
      at += 2;
    } else if (c < ' ' && c != '\n' && c != '\t') {
      safe += fmt::format("\\x{:02x}", c);
    } else if (std::string_view("<>&\"'").contains(text[at])) {
      safe += fmt::format("&#{};", c);
    } else {
      safe += text[at];
    }
  }
  return safe;
}

}  // namespace tilesmith::reports
