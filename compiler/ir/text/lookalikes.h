// What word processors, web pages and other languages put where the syntax wants plain ASCII.
#pragma once

#include <string_view>

#include "support/error.h"

namespace tilesmith {

/// Names the character that `text` starts with, and says what to write in its place.
InputError unexpected_character(std::string_view text, Position position);

}  // namespace tilesmith
