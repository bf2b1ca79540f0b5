#include "reports/render/markup.h"

#include <fmt/core.h>

#include <sstream>

namespace tilesmith::reports {

namespace {

std::string holdable(std::string_view text) {
  std::string safe;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto c = static_cast<unsigned char>(text[at]);
    if (text.substr(at).starts_with("\uFFFE") || text.substr(at).starts_with("\uFFFF")) {
      safe += "\uFFFD";
      at += 2;
    } else if (c < ' ' && c != '\n' && c != '\t') {
      safe += fmt::format("\\x{:02x}", c);
    } else {
      safe += text[at];
    }
  }
  return safe;
}

}  // namespace

void add_text(Element parent, std::string_view text) {
  if (!text.empty()) parent.append_child(pugi::node_pcdata).set_value(holdable(text).c_str());
}

Element add_element(Element parent, const char* tag, std::string_view text, Attributes attributes) {
  Element element = parent.append_child(tag);
  for (const auto& [name, value] : attributes)
    element.append_attribute(name) = holdable(value).c_str();
  add_text(element, text);
  return element;
}

std::string printed(const pugi::xml_document& document, unsigned layout) {
  std::ostringstream text;
  document.save(text, "", layout);
  return text.str();
}

}  // namespace tilesmith::reports
