#pragma once

#include <string>
#include <string_view>

namespace tilesmith::reports {

/// UTF-8 as text of HTML or XML, in an element or an attribute. What neither can hold, such as a
/// control character, is spelled out as `\x1b`.
std::string escaped(std::string_view text);

}  // namespace tilesmith::reports
