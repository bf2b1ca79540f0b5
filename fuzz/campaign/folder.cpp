#include "fuzz/campaign/folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "fuzz/findings/storing.h"
#include "support/error.h"
#include "support/files/reading.h"
#include "support/files/writing.h"

namespace tilesmith::fuzz {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view stamp_start = "tilesmith campaign ";

/// This kind of lock is the process's own: it ends with a `kill -9`, and no child inherits it.
int lock(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  if (descriptor < 0) fail_to_write(path, errno);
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

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail_to_write(folder, error.value());
}

/// By its opening if it is damaged, and by its contents if it was laid out anew.
bool is_campaign_report(const fs::path& file) try {
  if (!opening_of(file).starts_with(fmt::format(R"({{"format":{},"state":)", campaign_format)))
    campaign_from(parse_json(read_source(file).text));
  return true;
} catch (const InputError&) {
  return false;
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
  require_usable(root_);
  if (!is_campaign_folder(root_))
    write_file(root_ / "format", fmt::format("{}{}\n", stamp_start, campaign_format));
  make_folder(findings());
  lock_ = lock(root_ / ".lock");
  std::error_code ignored;
  fs::remove_all(work_ / "scratch", ignored);
}

CampaignFolder::~CampaignFolder() {
  std::error_code ignored;
  fs::remove_all(work_ / "scratch", ignored);
  rmdir(work_.c_str());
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
    write_file(kept, read_file(root_ / "report.json"), is_campaign_report);
    warn(fmt::format("warning: {}\n  It is kept as {}, and a new campaign starts", error.what(),
                     kept.string()));
    return std::nullopt;
  }
}

void CampaignFolder::start_afresh() {
  for (const fs::path& path : cases_if_any(unreduced())) {
    // One that cannot be read stays, and the campaign says so.
    try {
      if (const StoredCase stored = load_case(path); stored.record) {
        store_finding(stored, place_for(stored, findings()), Extras::None);
        remove_finding(path);
      }
    } catch (const InputError&) {
      continue;
    }
  }
  finish();
}

void CampaignFolder::save(const CampaignResult& result) const {
  write_file(root_ / "report.json", print_json(to_json(result)) + '\n', is_campaign_report);
}

void CampaignFolder::finish() {
  std::error_code ignored;
  fs::remove_all(work_, ignored);
  rmdir(unreduced().c_str());
}

fs::path CampaignFolder::new_scratch() {
  fs::path folder = work_ / "scratch" / std::to_string(scratches_++);
  make_folder(folder);
  make_folder(coverage_);
  return folder;
}

void require_usable(const fs::path& folder) {
  if (is_campaign_folder(folder)) {
    check_format(folder);
  } else {
    require_writable(folder / "format", unmarked);
    for (const fs::path& emptied : {folder / ".unfinished", folder / "unreduced"}) {
      if (std::error_code absent; fs::exists(fs::symlink_status(emptied, absent))) {
        throw InputError(fmt::format(
            "cannot write {}: it is there, and is no campaign's. Give this one another folder",
            emptied.string()));
      }
    }
  }
  require_writable(folder / "report.json", is_campaign_report);
  for (const char* name : {"findings", "unreduced", "corpus"})
    require_writable_folder(folder / name);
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
  return opening_of(folder / "format").starts_with(stamp_start);
}

CampaignResult read_report(const fs::path& folder) {
  check_format(folder);
  const std::string text = read_file(folder / "report.json");
  return about(folder / "report.json", [&] { return campaign_from(parse_json(text)); });
}

}  // namespace tilesmith::fuzz
