#include "cli/cases/case_files.h"

#include <fmt/core.h>

#include "support/error.h"
#include "support/files/reading.h"

namespace tilesmith::cli {
namespace {

namespace fs = std::filesystem;

Choice choose_case(const fs::directory_entry& entry) {
  std::error_code unreadable;
  const bool is_case =
      entry.is_directory(unreadable) ? is_model_folder(entry) : extension_of(entry) == ".tile";
  return is_case ? Choice::Take : Choice::LookInside;
}

}  // namespace

bool is_model_folder(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(path / "model.onnx", unreadable);
}

std::vector<fs::path> cases_in(const std::vector<std::string>& paths) {
  std::vector<fs::path> cases;
  for (const std::string& path : paths) {
    if (std::error_code unreadable; !fs::is_directory(path, unreadable) || is_model_folder(path)) {
      cases.emplace_back(path);
      continue;
    }
    const std::vector<fs::path> found = find_under(path, choose_case);
    if (found.empty())
      throw InputError(fmt::format("{} holds no .tile file and no ONNX test folder", path));
    cases.insert(cases.end(), found.begin(), found.end());
  }
  return cases;
}

}  // namespace tilesmith::cli
