// What an internal error leaves behind.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace tilesmith::cli {

/// TMPDIR as it was at the first call, or empty if there is no such folder.
const std::filesystem::path& users_temporary_folder();

/// Saves a script that runs this command line again, beside copies of the `.tile`, `.rules` and
/// `.npy` files that it names, in a new temporary folder. Returns the script's path. Throws
/// InputError if it cannot write.
std::string save_reproducer(const std::vector<std::string>& arguments, std::string_view failure);

}  // namespace tilesmith::cli
