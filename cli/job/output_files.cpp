#include "cli/job/output_files.h"

#include <fmt/core.h>

#include <filesystem>

#include "runtime/npy.h"
#include "support/files/writing.h"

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

OutputFiles output_files(const Job& job, const std::string& folder) {
  OutputFiles files;
  for (const Port& output : job.model.outputs) files[output.name];
  for (size_t number = 0; auto& [name, file] : files) {
    file = fs::path(folder) / file_name(name, number++);
    require_writable(file, is_own_npy, job.files);
  }
  return files;
}

void write_outputs(const OutputFiles& files, const Arrays& outputs) {
  Writes writes;
  for (const auto& [name, file] : files) writes.put(file, encode_npy(outputs.at(name)), is_own_npy);
  writes.commit();
}

}  // namespace tilesmith::cli
