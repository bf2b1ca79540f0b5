// A shift: one worker process on one target, from its start to its end.
#pragma once

#include "fuzz/campaign/campaign.h"
#include "fuzz/campaign/triage.h"
#include "fuzz/campaign/worker.h"

namespace tilesmith::fuzz {

/// A stretch of one job's time.
struct Slice {
  size_t target;  ///< Among the campaign's.
  Clock::duration time;
  int64_t cases;
};

/// Each job's slices, in order. Targets get their shares of the whole, in as few slices as can be:
/// a worker starts by replaying a corpus.
std::vector<std::vector<Slice>> plan_slices(const CampaignOptions& options);

class Shift {
 public:
  /// The worker starts from the files in `corpus`, and uses the empty folder `scratch`.
  Shift(const CampaignOptions& options, const Slice& slice, uint64_t seed,
        std::span<const std::filesystem::path> corpus, const std::filesystem::path& scratch);

  /// Hands over new failures, and ends the shift if its time is up or `stop` says so. Returns
  /// whether the worker has ended.
  bool poll(Triage& triage, bool stop);

  /// As of the worker's last report.
  Counters counters() const;
  /// Once it has ended: adds its figures to `result`, and moves what it kept into `corpus`. Returns
  /// what is left of the slice if the worker died.
  std::optional<Slice> close(TargetResult& result, const std::filesystem::path& corpus);
  /// The case that the worker was on when it ended.
  std::string last_case() const { return worker_.board().text(); }

 private:
  const FuzzTarget& target_;
  Slice slice_;
  Outbox outbox_;
  Clock::time_point start_ = Clock::now();
  int failures_read_ = 0;
  Child worker_;
};

}  // namespace tilesmith::fuzz
