// Where the rest of Tilesmith is, whether it is built or installed.
#pragma once

#include <filesystem>
#include <string>

namespace tilesmith {

/// The path of one of Tilesmith's programs: it is in the `bin` beside this program's folder.
std::string companion_program(std::string_view name);

/// One of the folders that come with Tilesmith, such as `corpus`.
std::filesystem::path data_folder(std::string_view name);

}  // namespace tilesmith
