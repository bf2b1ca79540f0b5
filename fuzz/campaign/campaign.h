// A campaign: workers fuzz the targets in turn, while what they find is minimized and stored.
#pragma once

#include <filesystem>
#include <vector>

#include "fuzz/campaign/result.h"
#include "fuzz/target.h"
#include "support/process/child.h"

namespace tilesmith::fuzz {

struct CampaignOptions {
  std::vector<const FuzzTarget*> targets;
  Clock::duration time = std::chrono::seconds(60);
  std::optional<int64_t> cases;  ///< Stops after so many, if there is time for them.
  int jobs = 1;
  std::optional<uint64_t> seed;  ///< Absent, one is drawn.
  std::filesystem::path folder;
  std::filesystem::path fuzzer;  ///< The libFuzzer program.
  /// Holds a folder of seeds for each target. Absent, no stored case is read at all.
  std::optional<std::filesystem::path> seeds;
  /// The planted fault, the runner and the adapter. Workers start their own of those.
  Context context;
  std::string focus;
  bool stop_at_first = false;

  /// Once the folder's report is this campaign's.
  std::function<void()> on_start;
  std::function<void(const std::string& line)> on_news;
  /// About once a second, with the number of failures that wait to be reduced.
  std::function<void(const CampaignResult& result, size_t waiting)> on_status;
  std::function<bool()> interrupted;
};

/// Resumes the folder's campaign, if that did not finish and had the same options. Throws
/// InputError for a folder that it cannot use, and MissingDependency without its fuzzer.
CampaignResult run_campaign(const CampaignOptions& options);

}  // namespace tilesmith::fuzz
