// A campaign: workers fuzz the targets in turn, while what they find is minimized and stored.
#pragma once

#include <filesystem>
#include <vector>

#include "fuzz/process/child.h"
#include "fuzz/target.h"

namespace tilesmith::fuzz {

/// Of the folder and of its report.
inline constexpr int campaign_format = 1;

struct CampaignOptions {
  std::vector<const FuzzTarget*> targets;
  Clock::duration time = std::chrono::seconds(60);
  std::optional<int64_t> cases;  ///< Stops after so many, if there is time for them.
  int jobs = 1;
  uint64_t seed = 0;
  std::filesystem::path folder;
  std::filesystem::path fuzzer;  ///< The libFuzzer program.
  /// Holds a folder of seeds for each target. Absent, no stored case is read at all.
  std::optional<std::filesystem::path> seeds;
  Plant plant;
  std::string focus;
  std::string runner;
  bool stop_at_first = false;

  std::function<void(const std::string& line)> on_progress;
  std::function<bool()> interrupted;
};

struct StoredFinding {
  const FuzzTarget* target;
  Failure failure;
  bool flaky = false;
  std::string file;
  std::string replay;  ///< A command.
};

struct TargetResult {
  const FuzzTarget* target;
  double seconds = 0;  ///< Summed over its workers.
  double cpu_seconds = 0;
  int64_t edges = 0;  ///< The most that one worker covered.
  Counters counters;
};

struct CampaignResult {
  double seconds = 0;
  std::vector<TargetResult> targets;
  std::vector<StoredFinding> findings;

  int64_t cases() const;
};

/// Throws InputError for a folder that it cannot use, and MissingDependency without its fuzzer.
CampaignResult run_campaign(const CampaignOptions& options);

}  // namespace tilesmith::fuzz
