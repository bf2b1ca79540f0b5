#include "support/files/writing.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <random>
#include <utility>

#include "support/error.h"
#include "support/files/reading.h"

namespace tilesmith {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const fs::path& path, std::string_view cause) {
  throw InputError(fmt::format("cannot write {}: {}", path.string(), cause));
}

/// Failures name the file as the user did.
class OpenFile {
 public:
  OpenFile(const fs::path& file, int flags, fs::path named)
      : named_(std::move(named)), descriptor_(open(file.c_str(), flags | O_CLOEXEC, 0666)) {
    require(descriptor_ >= 0);
  }
  ~OpenFile() {
    if (descriptor_ >= 0) ::close(descriptor_);
  }
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;

  void write(std::string_view bytes) const {
    while (!bytes.empty()) {
      const ssize_t count = ::write(descriptor_, bytes.data(), bytes.size());
      require(count >= 0 || errno == EINTR);
      bytes.remove_prefix(std::max<ssize_t>(count, 0));
    }
  }
  void sync() const { require(fsync(descriptor_) == 0 || errno == EINVAL); }
  /// A network's file system reports a full disk only now.
  void close() { require(::close(std::exchange(descriptor_, -1)) == 0); }

 private:
  void require(bool succeeded) const {
    if (!succeeded) fail_to_write(named_, errno);
  }

  fs::path named_;
  int descriptor_;
};

/// Where the file is or will be, even if a link points to nothing yet.
fs::path place_of(const fs::path& path) {
  std::error_code error;
  fs::path place = fs::weakly_canonical(fs::absolute(path, error), error);
  std::error_code absent;
  for (int links = 0; !error && fs::is_symlink(place, absent); ++links) {
    if (links == MAXSYMLINKS) fail_to_write(path, ELOOP);
    place = fs::weakly_canonical(place.parent_path() / fs::read_symlink(place, error), error);
  }
  if (error) fail_to_write(path, error.value());
  return place;
}

/// The file's own name may leave no room for more.
fs::path hidden_name_beside(const fs::path& place) {
  std::random_device random;
  return place.parent_path() / fmt::format(".tilesmith-{:08x}{:08x}.part", random(), random());
}

bool is_stream(const fs::path& path) {
  std::error_code absent;
  return path == "/dev/stdout" || path.parent_path() == "/dev/fd" ||
         fs::is_character_file(path, absent) || fs::is_fifo(path, absent);
}

/// To `folder`, or to the nearest above it that exists.
void require_access(fs::path folder, const fs::path& named) {
  for (std::error_code absent; !fs::exists(folder, absent);) folder = folder.parent_path();
  if (access((folder / "").c_str(), W_OK) != 0) fail_to_write(named, errno);
}

bool holds(const fs::path& file, std::string_view contents) {
  std::error_code absent;
  return fs::file_size(file, absent) == contents.size() && read_file(file) == contents;
}

}  // namespace

std::string opening_of(const fs::path& file) {
  if (std::error_code absent; !fs::is_regular_file(file, absent)) return {};
  std::string opening(4096, '\0');
  opening.resize(std::ifstream(file).read(opening.data(), std::ssize(opening)).gcount());
  return opening;
}

void fail_to_write(const fs::path& path, int code) {
  const std::string cause = std::generic_category().message(code);
  if (std::ranges::count(std::array{ENOSPC, EDQUOT, EFBIG, EIO, EMFILE, ENFILE, ENOMEM}, code) > 0)
    throw DiskFault(fmt::format("cannot write {}: {}", path.string(), cause));
  refuse(path, cause);
}

void require_writable(const fs::path& path, IsOurs is_ours, std::span<const std::string> inputs) {
  if (is_stream(path)) return;
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (!fs::status_known(status)) fail_to_write(path, error.value());
  if (fs::is_directory(status)) refuse(path, "it is a folder");
  if (!path.has_filename()) refuse(path, "that is a folder's name");
  if (fs::is_other(status)) refuse(path, "it is not a plain file");
  const fs::path place = place_of(path);
  for (const std::string& input : inputs) {
    if (fs::equivalent(path, input, error) ||
        fs::weakly_canonical(fs::absolute(input, error), error) == place)
      refuse(path, "it is an input of this command. Give the output another place");
  }
  if (fs::exists(status) && !fs::is_empty(path, error) && !is_ours(path)) {
    refuse(path,
           "a file is there that is not Tilesmith's to replace. Move it, or give the output "
           "another place");
  }
  require_access(place.parent_path(), path);
}

void require_writable_folder(const fs::path& path) {
  require_access(place_of(path), path);
}

Writes::~Writes() {
  changes_.clear();
  while (!new_folders_.empty()) new_folders_.pop_front();
}

void Writes::make_folders(const fs::path& folder, const fs::path& named) {
  if (std::error_code absent; fs::exists(folder, absent)) return;
  make_folders(folder.parent_path(), named);
  const auto make = [&] {
    if (mkdir(folder.c_str(), 0777) != 0 && errno != EEXIST) fail_to_write(named, errno);
    return folder;
  };
  new_folders_.emplace_front(make, Temporary::Removal::IfEmpty);
}

void Writes::put(const fs::path& path, std::string_view contents, IsOurs is_ours) {
  const bool loses_nothing = !is_ours(path) && holds(path, contents);
  put_from(path, [&](const Sink& sink) { sink(contents); }, loses_nothing ? vouched_for : is_ours);
}

void Writes::put_from(const fs::path& path, const std::function<void(const Sink&)>& fill,
                      IsOurs is_ours) {
  if (is_stream(path)) {
    const OpenFile stream(path, O_WRONLY | O_APPEND, path);
    return fill([&](std::string_view bytes) { stream.write(bytes); });
  }
  require_writable(path, is_ours);
  const fs::path place = place_of(path);
  make_folders(place.parent_path(), path);
  Change& change = changes_[place];
  if (change.draft) refuse(path, "it is the same file as " + change.named.string());
  change.named = path;
  std::optional<OpenFile> file;
  change.draft.emplace([&] {
    fs::path draft = hidden_name_beside(place);
    file.emplace(draft, O_WRONLY | O_CREAT | O_EXCL, path);
    return draft;
  });
  // Some file systems have no permissions to set.
  if (struct stat old; stat(place.c_str(), &old) == 0)
    chmod(change.draft->path().c_str(), old.st_mode & ACCESSPERMS);
  fill([&](std::string_view bytes) { file->write(bytes); });
  file->close();
}

void Writes::make_executable(const fs::path& path) {
  const auto change = changes_.find(place_of(path));
  if (change == changes_.end() || fs::exists(path)) return;
  std::error_code has_no_permissions;
  fs::permissions(change->second.draft->path(),
                  fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                  fs::perm_options::add, has_no_permissions);
}

bool Writes::remove(const fs::path& path, IsOurs is_ours) {
  if (std::error_code absent; !fs::is_regular_file(path, absent) || !is_ours(path)) return false;
  // Of a link, only the link goes.
  changes_[place_of(fs::absolute(path).parent_path()) / path.filename()].named = path;
  return true;
}

void Writes::back_up() {
  bool gives_up_files = false;
  for (auto& [place, change] : changes_) {
    change.had_file = access(place.c_str(), F_OK) == 0;
    gives_up_files |= change.had_file;
    if (!change.had_file || changes_.size() == 1) continue;
    change.backup.emplace([&] {
      fs::path backup = hidden_name_beside(place);
      // Some file systems have no links. There a change cannot be taken back.
      if (link(place.c_str(), backup.c_str()) != 0 && (errno == ENOSPC || errno == EDQUOT))
        fail_to_write(change.named, errno);
      return backup;
    });
  }
  // Were the power to fail, the old files could be gone before the new ones are on the disk.
  for (const auto& [place, change] : changes_) {
    if (gives_up_files && change.draft)
      OpenFile(change.draft->path(), O_RDONLY, change.named).sync();
  }
}

void Writes::commit() {
  back_up();
  std::vector<decltype(changes_)::pointer> order;
  order.reserve(changes_.size());
  for (auto& entry : changes_) order.push_back(&entry);
  // A process that is killed between two of these has then lost nothing.
  std::ranges::stable_partition(order, [](auto* entry) { return entry->second.draft.has_value(); });
  {
    const auto lock = uninterrupted();
    for (size_t done = 0; done < order.size(); ++done) {
      const auto& [place, change] = *order[done];
      if (change.draft ? rename(change.draft->path().c_str(), place.c_str()) == 0
                       : unlink(place.c_str()) == 0 || errno == ENOENT)
        continue;
      const int code = errno;
      for (const auto* entry : std::span(order).first(done)) {
        if (entry->second.backup)
          rename(entry->second.backup->path().c_str(), entry->first.c_str());
        if (!entry->second.had_file) unlink(entry->first.c_str());
      }
      fail_to_write(change.named, code);
    }
    for (const auto& [place, change] : changes_) {
      if (change.backup) unlink(change.backup->path().c_str());
    }
    for (const fs::path& folder : emptied_) rmdir(folder.c_str());
  }
  changes_.clear();
  for (Temporary& folder : new_folders_) folder.keep();
}

void remove_abandoned_drafts(const fs::path& folder) {
  std::error_code absent;
  for (const fs::path& file : fs::directory_iterator(folder, absent)) {
    if (file.filename().native().starts_with(".tilesmith-") && file.extension() == ".part")
      unlink(file.c_str());
  }
}

void write_file(const fs::path& path, std::string_view contents, IsOurs is_ours) {
  Writes writes;
  writes.put(path, contents, is_ours);
  writes.commit();
}

}  // namespace tilesmith
