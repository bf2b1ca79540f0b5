// What runs inside a libFuzzer process, and what it leaves for its campaign.
#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "fuzz/process/child.h"
#include "fuzz/target.h"

namespace tilesmith::fuzz {

/// A worker's own folder.
struct Outbox {
  std::filesystem::path folder;

  std::filesystem::path corpus() const { return folder / "corpus"; }  ///< What libFuzzer kept.
  std::filesystem::path counters() const { return folder / "counters"; }
  /// The nth failure: serialized, then a NUL, then its case.
  std::filesystem::path failure(int n) const { return folder / ("failure-" + std::to_string(n)); }
};

struct WorkerOptions {
  std::string target;
  std::string plant;
  std::string focus;
  std::string runner;
  /// Empty outside a campaign, where the first failure aborts, as libFuzzer expects.
  std::string outbox;
  int board = -1;
  int64_t cases = INT64_MAX;
};

/// As `--name=value`, which libFuzzer passes over.
std::vector<std::string> to_arguments(const WorkerOptions& options);
WorkerOptions parse_worker_options(std::span<const std::string> arguments);

class Worker {
 public:
  explicit Worker(const WorkerOptions& options);

  const FuzzTarget& target() const { return target_; }
  bool finished() const;
  /// A new case, or a mutant of `text`. Nothing if libFuzzer should mutate the bytes.
  std::optional<std::string> next_case(std::string_view text, uint64_t seed);
  /// Whether the case passed.
  bool run(std::string_view text);
  void save_counters();

 private:
  void report(const Failure& failure, std::string_view text);

  const FuzzTarget& target_;
  WorkerOptions options_;
  std::unique_ptr<Board> board_;
  Context context_;
  bool replaying_ = true;  ///< libFuzzer runs its corpus before it asks for a case.
  int failures_reported_ = 0;
  Clock::time_point last_save_ = Clock::now();
};

}  // namespace tilesmith::fuzz
