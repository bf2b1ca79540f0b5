#include "cli/output_files.h"

#include <fmt/core.h>

#include <deque>
#include <filesystem>

#include "runtime/npy.h"
#include "support/draft.h"

namespace tilesmith::cli {
namespace {

namespace fs = std::filesystem;

/// Different names get different files: `%~` is in no name that is not cut.
std::string file_name(const std::string& name, size_t number) {
  constexpr size_t longest = 200;
  std::string stem;
  for (const unsigned char c : name) {
    const bool is_special =
        c == '/' || c == '\\' || c == '%' || c < ' ' || c == '\x7f' || (c == '.' && stem.empty());
    stem += is_special ? fmt::format("%{:02X}", c) : std::string(1, static_cast<char>(c));
  }
  if (stem.size() > longest) stem = fmt::format("{}%~{}", stem.substr(0, longest), number);
  return stem + ".npy";
}

}  // namespace

std::map<std::string, std::string> write_outputs(const std::string& folder, const Arrays& outputs) {
  std::map<std::string, std::string> paths;
  // No output takes its name until all are written.
  std::deque<Draft> drafts;
  for (const auto& [name, values] : outputs) {
    const std::string path = fs::path(folder) / file_name(name, paths.size());
    drafts.emplace_back(path).write(encode_npy(values));
    paths.emplace(name, path);
  }
  for (const Draft& draft : drafts) draft.commit();
  return paths;
}

}  // namespace tilesmith::cli
