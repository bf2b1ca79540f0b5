// The C header of an exported library.
#pragma once

#include <string>
#include <string_view>

#include "runtime/api/manifest.h"

namespace tilesmith {

/// `text` with `_` for each byte that cannot be in an identifier.
std::string c_name(std::string_view text);
/// A string literal of plain ASCII, for C and for the assembler.
std::string c_string(std::string_view text);

/// A second name for `tilesmith_model`, by which a program that links several libraries tells them
/// apart.
std::string own_entry(const std::string& name);

/// tilesmith.h, and then what is particular to the library called `name`.
std::string c_header(const std::string& name, const Manifest& manifest);

}  // namespace tilesmith
