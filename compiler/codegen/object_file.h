// Looking into a library without loading it.
#pragma once

#include <set>
#include <string>

namespace tilesmith {

/// The names of its sections, and of the symbols that it exports. None if it is no ELF file.
std::set<std::string> sections_and_exports(const std::string& path);

}  // namespace tilesmith
