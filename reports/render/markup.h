// HTML, SVG and XML are built as trees and printed by pugixml, so text cannot turn into markup.
#pragma once

#include <pugixml.hpp>
#include <string>
#include <string_view>

namespace tilesmith::reports {

using Element = pugi::xml_node;
using Attributes = std::initializer_list<std::pair<const char*, std::string_view>>;

/// Text is UTF-8. What XML cannot hold, such as a control character, is spelled out as `\x1b`.
void add_text(Element parent, std::string_view text);
Element add_element(Element parent, const char* tag, std::string_view text = "",
                    Attributes attributes = {});

/// `layout` is one of pugixml's formats.
std::string printed(const pugi::xml_document& document, unsigned layout);

}  // namespace tilesmith::reports
