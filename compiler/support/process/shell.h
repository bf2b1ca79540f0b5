// Commands for a user to paste.
#pragma once

#include <string>
#include <string_view>

namespace tilesmith {

/// `text` as one word of a POSIX shell.
std::string shell_word(std::string_view text);

}  // namespace tilesmith
