// A campaign's folder. See docs/fuzzing.md for what it holds.
#pragma once

#include <filesystem>
#include <vector>

#include "fuzz/target.h"

namespace tilesmith::fuzz {

class CampaignFolder {
 public:
  /// Makes it if need be. Throws InputError if it cannot, or if it has another format.
  explicit CampaignFolder(std::filesystem::path root);
  /// Removes the scratch folder.
  ~CampaignFolder();
  CampaignFolder(const CampaignFolder&) = delete;
  CampaignFolder& operator=(const CampaignFolder&) = delete;

  std::filesystem::path corpus(const FuzzTarget& target) const;
  /// Named after its signature and its text, so that finding it again overwrites it.
  std::filesystem::path finding(const FuzzTarget& target, const Failure& failure,
                                std::string_view text) const;
  /// A new, empty folder that lasts until the campaign ends.
  std::filesystem::path new_scratch();

 private:
  std::filesystem::path root_;
  std::filesystem::path scratch_;
  int scratches_ = 0;
};

/// The files directly in `folder`, sorted. None if there is no such folder.
std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder);

}  // namespace tilesmith::fuzz
