// A campaign's folder. See docs/campaigns.md for what it holds.
#pragma once

#include <filesystem>

#include "fuzz/campaign/result.h"
#include "fuzz/target.h"

namespace tilesmith::fuzz {

class CampaignFolder {
 public:
  /// Makes it if need be, and keeps other campaigns out of it. Throws InputError if it cannot, or
  /// if it has another format. Unless it `keeps_corpus`, the corpus ends with the campaign.
  CampaignFolder(std::filesystem::path root, const std::filesystem::path& fuzzer,
                 bool keeps_corpus);
  ~CampaignFolder();
  CampaignFolder(const CampaignFolder&) = delete;
  CampaignFolder& operator=(const CampaignFolder&) = delete;

  /// Nothing if there was none, or if its report is damaged: `warn` then hears where that is kept.
  std::optional<CampaignResult> last_campaign(
      const std::function<void(const std::string&)>& warn) const;
  /// Gives up on resuming the last campaign. What that had yet to reduce joins the findings.
  void start_afresh();
  void save(const CampaignResult& result) const;
  /// Removes what was kept only to resume from.
  void finish();

  std::filesystem::path findings() const { return root_ / "findings"; }
  std::filesystem::path unreduced() const { return root_ / "unreduced"; }
  std::filesystem::path corpus(const FuzzTarget& target) const { return corpus_ / target.name; }
  std::filesystem::path coverage(const FuzzTarget& target) const { return coverage_ / target.name; }
  /// A new, empty folder, which goes when the campaign ends, however it ends.
  std::filesystem::path new_scratch();

 private:
  std::filesystem::path root_;
  std::filesystem::path work_;
  std::filesystem::path corpus_;
  std::filesystem::path coverage_;
  int lock_ = -1;
  int scratches_ = 0;
};

/// Throws InputError if a campaign there would replace or remove another's file.
void require_usable(const std::filesystem::path& folder);
/// Throws InputError unless it is this version's.
void check_format(const std::filesystem::path& folder);
bool is_campaign_folder(const std::filesystem::path& folder);
/// Throws InputError.
CampaignResult read_report(const std::filesystem::path& folder);

}  // namespace tilesmith::fuzz
