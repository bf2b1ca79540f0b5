#include "cli/case_files.h"

#include <fmt/core.h>
#include <strings.h>

#include <algorithm>

#include "support/error.h"

namespace tilesmith::cli {
namespace {

namespace fs = std::filesystem;

/// The `.tile` files and ONNX test folders in and under `folder`, by name.
void collect_cases(const fs::path& folder, std::vector<fs::path>& cases) {
  std::error_code error;
  std::vector<fs::directory_entry> entries(fs::directory_iterator(folder, error), {});
  if (error) throw InputError(fmt::format("cannot read {}: {}", folder.string(), error.message()));
  std::ranges::sort(entries, {}, &fs::directory_entry::path);
  for (const fs::directory_entry& entry : entries) {
    if (!entry.is_directory(error)) {
      if (strcasecmp(entry.path().extension().c_str(), ".tile") == 0) cases.push_back(entry.path());
    } else if (is_model_folder(entry.path())) {
      cases.push_back(entry.path());
    } else if (!entry.is_symlink(error)) {
      collect_cases(entry.path(), cases);
    }
  }
}

}  // namespace

bool is_model_folder(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(path / "model.onnx", unreadable);
}

std::vector<fs::path> cases_in(const std::vector<std::string>& paths) {
  std::vector<fs::path> cases;
  for (const std::string& path : paths) {
    const size_t before = cases.size();
    if (std::error_code unreadable; fs::is_directory(path, unreadable) && !is_model_folder(path)) {
      collect_cases(path, cases);
      if (cases.size() > before) continue;
      throw InputError(fmt::format("{} holds no .tile file and no ONNX test folder", path));
    }
    cases.emplace_back(path);
  }
  return cases;
}

}  // namespace tilesmith::cli
