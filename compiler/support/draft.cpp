#include "support/draft.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <memory>

#include "support/error.h"

namespace tilesmith {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(const std::string& path, std::string_view cause) {
  throw InputError(fmt::format("cannot write {}: {}", path, cause));
}

void write_as(const std::string& name, const std::string& path, std::string_view contents) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path.c_str(), "wb"),
                                                             std::fclose);
  const bool written =
      file &&
      (contents.empty() || std::fwrite(contents.data(), contents.size(), 1, file.get()) == 1) &&
      std::fflush(file.get()) == 0;
  if (!written) fail(name, std::generic_category().message(errno));
}

fs::path behind_links(const std::string& path) {
  std::error_code error;
  const fs::path file =
      fs::is_symlink(path, error) ? fs::weakly_canonical(path, error) : fs::absolute(path, error);
  if (error) fail(path, error.message());
  return file;
}

}  // namespace

void require_replaceable(const std::string& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (fs::is_directory(status)) fail(path, "it is a folder");
  if (fs::is_other(status)) fail(path, "it is not a plain file");
  if (!fs::status_known(status)) fail(path, error.message());
  fs::path folder = behind_links(path).parent_path();
  while (!fs::exists(folder, error)) folder = folder.parent_path();
  if (access((folder / "").c_str(), W_OK) != 0) fail(path, std::generic_category().message(errno));
}

void write_through(const std::string& path, std::string_view contents) {
  write_as(path, path, contents);
}

Draft::Draft(const std::string& path) : named_(path), replaced_(behind_links(path)) {
  require_replaceable(path);
  const fs::path folder = fs::path(replaced_).parent_path();
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail(path, error.message());
  // The file's own name may leave no room for more.
  draft_ =
      folder / fmt::format(".tilesmith-{}-{:x}.part", gettid(), std::hash<std::string>()(path));
}

Draft::~Draft() {
  std::remove(draft_.c_str());
}

void Draft::write(std::string_view contents) const {
  write_as(named_, draft_, contents);
}

void Draft::commit() const {
  std::error_code error;
  // Some file systems have no permissions to set.
  if (const fs::file_status old = fs::status(replaced_, error); fs::exists(old))
    fs::permissions(draft_, old.permissions() & fs::perms::all, error);
  fs::rename(draft_, replaced_, error);
  if (error) fail(named_, error.message());
}

}  // namespace tilesmith
