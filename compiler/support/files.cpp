#include "support/files.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <filesystem>
#include <memory>

#include "support/error.h"
#include "support/text.h"

namespace tilesmith {
namespace {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

[[noreturn]] void fail(std::string_view action, const std::string& path, int code) {
  throw InputError(
      fmt::format("cannot {} {}: {}", action, path, std::generic_category().message(code)));
}

/// Returns 0, or the error's number.
int write_whole(const std::string& path, std::string_view contents) {
  const File file(std::fopen(path.c_str(), "wb"), std::fclose);
  const bool written =
      file &&
      (contents.empty() || std::fwrite(contents.data(), contents.size(), 1, file.get()) == 1) &&
      std::fflush(file.get()) == 0;
  return written ? 0 : errno;
}

}  // namespace

std::string read_file(const std::string& path, size_t most_bytes) {
  const File file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (!file) fail("read", path, errno);
  const auto require_room = [&](size_t bytes) {
    if (bytes <= most_bytes) return;
    throw InputError(fmt::format("cannot read {}: it is too large, and the limit is {} MiB", path,
                                 most_bytes >> 20U));
  };
  std::string contents;
  std::error_code has_no_size;
  if (const size_t size = std::filesystem::file_size(path, has_no_size); !has_no_size) {
    require_room(size);
    contents.reserve(size);
  }
  std::array<char, 1U << 16U> chunk;
  while (std::feof(file.get()) == 0) {
    const size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get());
    if (std::ferror(file.get()) != 0) fail("read", path, errno);
    require_room(contents.size() + count);
    contents.append(chunk.data(), count);
  }
  return contents;
}

Source read_source(const std::string& path) {
  std::string bytes = read_file(path, max_text_bytes);
  return {.name = path,
          .text = reading({.name = path}, [&] { return plain_text(std::move(bytes)); })};
}

void write_file(const std::string& path, std::string_view contents) {
  std::error_code error;
  // A device or a pipe is written through: renaming would put a plain file in its place.
  if (std::filesystem::is_other(path, error)) {
    if (const int code = write_whole(path, contents)) fail("write", path, code);
    return;
  }
  // A link stays a link.
  if (std::filesystem::is_symlink(path, error)) {
    if (const auto file = std::filesystem::canonical(path, error); !error)
      return write_file(file, contents);
  }
  if (const auto folder = std::filesystem::path(path).parent_path(); !folder.empty()) {
    std::filesystem::create_directories(folder, error);
    if (error) fail("write", path, error.value());
  }
  const std::string draft = fmt::format("{}.{}.part", path, gettid());
  int code = write_whole(draft, contents);
  if (code == 0 && std::rename(draft.c_str(), path.c_str()) != 0) code = errno;
  if (code != 0) {
    std::filesystem::remove(draft, error);
    fail("write", path, code);
  }
}

}  // namespace tilesmith
