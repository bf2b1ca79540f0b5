// A shift: one worker process on one target, from its start to its end.
#pragma once

#include "fuzz/campaign/plan.h"
#include "fuzz/campaign/reductions.h"
#include "fuzz/campaign/worker_process.h"

namespace tilesmith::fuzz {

/// What a worker that died leaves to the next.
struct Leftovers {
  std::string backlog;  ///< The cases that waited for a batch.
  /// A death while LLVM built a batch. It is held back until those cases have run alone, and
  /// reported only if none of them takes the blame.
  std::optional<Sighting> unpinned;

  bool empty() const { return backlog.empty() && !unpinned; }
};

class Shift {
 public:
  /// The worker starts from the files in `corpus`.
  Shift(const CampaignOptions& options, CampaignFolder& folder, const Slice& slice, uint64_t seed,
        std::span<const std::filesystem::path> corpus, Leftovers leftovers);
  ~Shift();
  Shift(const Shift&) = delete;
  Shift& operator=(const Shift&) = delete;

  /// Ends the shift if its time is up or `stop` says so. Returns whether the worker has ended.
  bool poll(bool stop);
  /// The failures since the last call, and after its end the worker's own death.
  std::vector<Sighting> take_sightings();

  /// Its figures, as of the worker's last report.
  void add_to(TargetResult& result) const;
  int64_t resident_bytes() const { return tilesmith::resident_bytes(worker_->pid()); }
  /// What is left of the slice, if the worker has died.
  std::optional<Slice> rest() const;
  /// Once its last sightings have been taken.
  Leftovers leftovers() const { return {worker_->board()->backlog.read(), unpinned_}; }
  /// The case that the worker was on when it ended.
  std::string last_case() const { return worker_->board()->text.read(); }

 private:
  Counters counters() const;

  const FuzzTarget& target_;
  Slice slice_;
  Outbox outbox_;
  Clock::time_point start_ = Clock::now();
  int64_t failures_read_ = 0;
  std::optional<Sighting> unpinned_;
  bool has_ended_ = false;
  std::unique_ptr<Child> worker_;
};

}  // namespace tilesmith::fuzz
