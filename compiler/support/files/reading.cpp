#include "support/files/reading.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <memory>

#include "support/error.h"
#include "support/text/ascii.h"
#include "support/text/encoding.h"

namespace tilesmith {
namespace {

namespace fs = std::filesystem;

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

[[noreturn]] void fail_to_read(const std::string& path, int code) {
  throw InputError(fmt::format("cannot read {}: {}", path, std::generic_category().message(code)));
}

void collect(const fs::path& folder,
             const std::function<Choice(const fs::directory_entry&)>& choose,
             std::vector<fs::path>& taken) {
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (entry.path().filename().string().starts_with('.')) continue;
    const Choice choice = choose(entry);
    if (choice == Choice::Take) taken.push_back(entry.path());
    if (std::error_code unreadable; choice == Choice::LookInside &&
                                    entry.is_directory(unreadable) && !entry.is_symlink(unreadable))
      collect(entry.path(), choose, taken);
  }
  if (error) fail_to_read(folder, error.value());
}

}  // namespace

std::string read_file(const std::string& path, size_t most_bytes) {
  const File file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file) fail_to_read(path, errno);
  const auto require_room = [&](size_t bytes) {
    if (bytes <= most_bytes) return;
    throw InputError(fmt::format("cannot read {}: it is too large, and the limit is {} MiB", path,
                                 most_bytes >> 20U));
  };
  std::string contents;
  std::error_code has_no_size;
  if (const size_t size = fs::file_size(path, has_no_size); !has_no_size) {
    require_room(size);
    contents.reserve(size);
  }
  std::array<char, 1U << 16U> chunk;
  while (std::feof(file.get()) == 0) {
    const size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get());
    if (std::ferror(file.get()) != 0) fail_to_read(path, errno);
    require_room(contents.size() + count);
    contents.append(chunk.data(), count);
  }
  return contents;
}

Source read_source(const std::string& path) {
  std::string bytes = read_file(path, max_text_bytes);
  return {.name = path, .text = reading({.name = path}, [&] { return plain_text(bytes); })};
}

std::string extension_of(const fs::path& path) {
  std::string extension = path.extension();
  std::ranges::transform(extension, extension.begin(), to_lower);
  return extension;
}

std::vector<fs::path> find_under(const fs::path& folder,
                                 const std::function<Choice(const fs::directory_entry&)>& choose) {
  std::vector<fs::path> taken;
  collect(folder, choose, taken);
  std::ranges::sort(taken);
  return taken;
}

}  // namespace tilesmith
