// What runs inside a libFuzzer process, and what it leaves for its campaign.
#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "fuzz/campaign/coverage.h"
#include "fuzz/target.h"
#include "support/process/child.h"

namespace tilesmith::fuzz {

/// A worker's own folder.
struct Outbox {
  std::filesystem::path folder;

  /// Links to the cases that it starts from, numbered in order.
  std::filesystem::path start() const { return folder / "start"; }
  std::filesystem::path kept() const { return folder / "kept"; }
  std::filesystem::path temporary() const { return folder / "tmp"; }
  std::filesystem::path counters() const { return folder / "counters"; }
  /// The nth failure as JSON, then a NUL, then its case.
  std::filesystem::path failure(int64_t n) const {
    return folder / ("failure-" + std::to_string(n));
  }

  /// Makes the folders. Throws InputError.
  void start_from(std::span<const std::filesystem::path> cases) const;
};

struct WorkerOptions {
  std::string target;
  std::string plant = {};
  std::string focus = {};
  std::string runner = {};
  std::string against = {};
  /// These are empty outside a campaign, where the first failure aborts, as libFuzzer expects.
  std::string outbox = {};
  std::string coverage = {};
  std::string corpus = {};
  int board = -1;
  int64_t cases = INT64_MAX;
  /// Whether it only sorts the cases that it starts from, and makes none.
  bool distills = false;
};

/// As `--name=value`, which libFuzzer passes over.
std::vector<std::string> to_arguments(const WorkerOptions& options);
WorkerOptions parse_worker_options(std::span<const std::string> arguments);

class Worker {
 public:
  /// `edges` count how often the running case has taken each edge of the compiler.
  Worker(const WorkerOptions& options, std::span<uint8_t> edges);

  /// Runs the cases that waited for a batch when the worker before it died, each alone.
  void take_over();
  bool finished() const;
  /// A new case, or a mutant of `text`. Nothing if libFuzzer should mutate the bytes.
  std::optional<std::string> next_case(std::string_view text, uint64_t seed);
  /// Whether the case passed.
  bool run(std::string_view text);
  /// For between two cases, so that neither gets the credit for the edges that a batch takes.
  void run_full_batches();
  /// Runs the cases that still wait for a batch, and saves the counters.
  void finish();

  /// Moves each case that it starts from among those kept, if it adds coverage or fails.
  void distill();

 private:
  void run_batches(size_t at_least);
  void save_counters();
  void report(const Failure& failure, std::string_view text);

  const FuzzTarget& target_;
  WorkerOptions options_;
  Outbox outbox_;
  std::span<uint8_t> edges_;
  std::optional<CoverageMap> coverage_;
  std::unique_ptr<Board> board_;
  Context context_;
  bool replaying_ = true;  ///< libFuzzer runs its corpus before it asks for a case.
  int64_t failures_reported_ = 0;
  std::map<std::string, Clock::time_point> next_report_;  ///< By signature.
  Clock::time_point last_save_ = Clock::now();
};

}  // namespace tilesmith::fuzz
