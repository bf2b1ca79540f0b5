#include "fuzz/campaign/folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "fuzz/findings/stored.h"
#include "support/error.h"
#include "support/files.h"

namespace tilesmith::fuzz {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view stamp_start = "tilesmith campaign ";

/// This kind of lock is the process's own: it ends with a `kill -9`, and no child inherits it.
int lock(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor < 0)
    throw InputError(fmt::format("cannot write {}: {}", path.string(), strerror(errno)));
  // A file system that has no locks is still of use.
  if (lockf(descriptor, F_TLOCK, 0) == 0 || (errno != EAGAIN && errno != EACCES)) return descriptor;
  close(descriptor);
  throw InputError(
      fmt::format("another campaign is running in {}. Give this one another folder with --out",
                  path.parent_path().string()));
}

/// Edges are numbered anew in each build.
std::string name_of_build(const fs::path& fuzzer) {
  return fmt::format("coverage-{:x}-{:x}", fs::file_size(fuzzer),
                     static_cast<uint64_t>(fs::last_write_time(fuzzer).time_since_epoch().count()));
}

std::vector<fs::path> cases_if_any(const fs::path& folder) {
  std::error_code unreadable;
  return fs::is_directory(folder, unreadable) ? stored_cases_in(folder) : std::vector<fs::path>();
}

}  // namespace

CampaignFolder::CampaignFolder(fs::path root, const fs::path& fuzzer, bool keeps_corpus)
    : root_(std::move(root)),
      work_(root_ / ".unfinished"),
      corpus_((keeps_corpus ? root_ : work_) / "corpus"),
      coverage_(work_ / name_of_build(fuzzer)) {
  std::error_code ignored;
  if (fs::exists(root_ / "format", ignored)) {
    check_format(root_);
  } else if (fs::exists(root_ / "report.json", ignored)) {
    throw InputError(
        fmt::format("{} holds a report.json that is no campaign's. Give this one another folder",
                    root_.string()));
  }
  write_file(root_ / "format", fmt::format("{}{}\n", stamp_start, campaign_format));
  lock_ = lock(root_ / ".lock");
  fs::remove_all(work_ / "scratch", ignored);
  // Should this campaign be killed, the last one's pages must not pass for its own.
  for (const char* page : {"report.html", "report.xml"}) fs::remove(root_ / page, ignored);
  fs::create_directories(findings(), ignored);
  fs::create_directories(coverage_, ignored);
}

CampaignFolder::~CampaignFolder() {
  std::error_code ignored;
  fs::remove_all(work_ / "scratch", ignored);
  close(lock_);
}

std::optional<CampaignResult> CampaignFolder::last_campaign(
    const std::function<void(const std::string&)>& warn) const {
  std::error_code ignored;
  if (!fs::exists(root_ / "report.json", ignored)) return std::nullopt;
  try {
    return read_report(root_);
  } catch (const InputError& error) {
    const fs::path kept = root_ / "report.damaged.json";
    fs::rename(root_ / "report.json", kept, ignored);
    warn(fmt::format("warning: {}\n  It is kept as {}, and a new campaign starts", error.what(),
                     kept.string()));
    return std::nullopt;
  }
}

void CampaignFolder::start_afresh() {
  std::error_code ignored;
  for (const fs::path& path : cases_if_any(unreduced()))
    fs::rename(path, findings() / path.filename(), ignored);
  finish();
  fs::create_directories(coverage_, ignored);
}

void CampaignFolder::save(const CampaignResult& result) const {
  write_file(root_ / "report.json", to_string(to_json(result)) + '\n');
}

void CampaignFolder::finish() {
  std::error_code ignored;
  fs::remove_all(work_, ignored);
  fs::remove(unreduced(), ignored);
}

fs::path CampaignFolder::new_scratch() {
  fs::path folder = work_ / "scratch" / std::to_string(scratches_++);
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw InputError(fmt::format("cannot make {}: {}", folder.string(), error.message()));
  return folder;
}

void check_format(const fs::path& folder) {
  const fs::path path = folder / "format";
  std::string stamp = read_file(path);
  stamp.erase(stamp.find_last_not_of("\r\n") + 1);
  if (stamp == fmt::format("{}{}", stamp_start, campaign_format)) return;
  throw InputError(
      fmt::format("{}: this version keeps campaigns in format {}, and this folder has another",
                  path.string(), campaign_format));
}

bool is_campaign_folder(const fs::path& folder) {
  std::error_code unreadable;
  return fs::is_regular_file(folder / "format", unreadable) &&
         read_file(folder / "format").starts_with(stamp_start);
}

CampaignResult read_report(const fs::path& folder) {
  check_format(folder);
  const std::string text = read_file(folder / "report.json");
  return about(folder / "report.json", [&] { return campaign_from(parse_json(text)); });
}

}  // namespace tilesmith::fuzz
