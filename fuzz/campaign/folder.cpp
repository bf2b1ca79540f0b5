#include "fuzz/campaign/folder.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>

#include "fuzz/campaign/campaign.h"
#include "support/error.h"
#include "support/files.h"

namespace tilesmith::fuzz {

namespace fs = std::filesystem;

CampaignFolder::CampaignFolder(fs::path root)
    : root_(std::move(root)), scratch_(root_ / fmt::format("scratch-{}", getpid())) {
  const std::string stamp = fmt::format("tilesmith campaign {}\n", campaign_format);
  const fs::path path = root_ / "format";
  std::error_code ignored;
  if (fs::exists(path, ignored) && read_file(path) != stamp) {
    throw InputError(fmt::format(
        "{}: this version keeps campaigns in format {}, and this folder has another. Use a new one",
        path.string(), campaign_format));
  }
  write_file(path, stamp);
  fs::create_directories(root_ / "findings", ignored);
}

CampaignFolder::~CampaignFolder() {
  std::error_code ignored;
  fs::remove_all(scratch_, ignored);
}

fs::path CampaignFolder::corpus(const FuzzTarget& target) const {
  return root_ / "corpus" / target.name;
}

fs::path CampaignFolder::finding(const FuzzTarget& target, const Failure& failure,
                                 std::string_view text) const {
  std::string stem = failure.signature().substr(0, 80);
  std::ranges::replace_if(stem, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
  const uint64_t hash = mix_text(0, text);
  return root_ / "findings" /
         fmt::format("{}-{:08x}{}", stem, hash >> 32U,
                     target.write_folder != nullptr ? "" : target.extension);
}

fs::path CampaignFolder::new_scratch() {
  fs::path folder = scratch_ / std::to_string(scratches_++);
  fs::remove_all(folder);
  fs::create_directories(folder);
  return folder;
}

std::vector<fs::path> files_in(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
    if (entry.is_regular_file()) files.push_back(entry.path());
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace tilesmith::fuzz
