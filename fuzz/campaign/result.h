// Where a campaign stands. As JSON it is the report, and the checkpoint that a campaign resumes
// from.
#pragma once

#include <vector>

#include "fuzz/counters.h"
#include "fuzz/failure.h"

namespace tilesmith::fuzz {

/// Of the folder and of its report.
inline constexpr int campaign_format = 1;

struct CampaignFinding {
  std::string target;
  Failure failure;
  bool flaky = false;
  std::string file;
  std::string replay;  ///< A command.
  std::string listing;
  double seen_at = 0;  ///< In seconds of the campaign.
  double seconds_to_reduce = 0;
};

struct TargetResult {
  std::string name;
  std::string summary;
  double seconds = 0;  ///< Summed over its workers.
  double cpu_seconds = 0;
  int64_t edges = 0;
  Counters counters = {};
};

struct Moment {
  double seconds = 0;
  int64_t cases = 0;
  int64_t edges = 0;  ///< Of all targets together.
  int64_t findings = 0;
  /// The most that was resident since the moment before.
  int64_t own_bytes = 0;
  int64_t worker_bytes = 0;  ///< Of all workers together.
};

/// Findings with one blame. One fault often shows in several kinds.
struct Group {
  std::string blame;
  std::vector<const CampaignFinding*> findings = {};  ///< The shortest first.
  int64_t sightings = 0;  ///< Cases that failed so, of which most were never reduced.
};

struct CampaignResult {
  enum class State : uint8_t { Running, Interrupted, Finished };

  State state = State::Running;
  /// The options that a command must share with this campaign to resume it.
  std::string settings;
  std::string commit;
  uint64_t seed = 0;
  int64_t jobs = 1;
  std::string plant;
  std::string focus;
  int64_t resumptions = 0;

  double seconds = 0;
  std::vector<TargetResult> targets;
  std::vector<CampaignFinding> findings;
  std::vector<Moment> timeline;

  int64_t cases() const;
  /// Of all targets together.
  Counters counters() const;
  std::vector<Group> groups() const;
  /// Whether it ran models, and held them only to Tilesmith's own reading of ONNX.
  bool leaves_import_unjudged() const;
};

std::string_view to_string(CampaignResult::State state);

/// By processor time, which a busy machine does not distort. Replayed cases count too.
double cases_per_cpu_second(const TargetResult& target);

Json::object_t to_json(const CampaignResult& result);
/// Throws InputError.
CampaignResult campaign_from(const Json& json);

}  // namespace tilesmith::fuzz
