// A fuzz target: one kind of case, and how to make, run and shrink it. A case is text, so that it
// can be stored, read and replayed. A new target is one file and one row in targets/table.cpp.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "fuzz/counters.h"
#include "fuzz/failure.h"
#include "fuzz/plants.h"
#include "oracle/smt/solver.h"
#include "support/choices.h"
#include "support/files/scratch_folder.h"

namespace tilesmith::oracle {
class Runner;
}

namespace tilesmith::fuzz {

class Adapter;
struct GpuBatches;
class NativeQueues;

/// What lasts from one case to the next.
struct Context {
  Plant plant;
  /// A primitive or a rule to concentrate on, or empty.
  std::string focus;
  /// A command that starts a worker, on which code runs as well; or empty.
  std::string runner;
  /// The adapter of another compiler, for the targets that need one; or empty.
  std::string against;
  std::shared_ptr<Adapter> adapter;
  std::shared_ptr<Adapter> readers;  ///< For the second reading of ONNX, once it has been started.
  /// Whether `run` tries every variant of a case, and not only the one that the case picks.
  bool exhaustive = false;
  /// While a finding is replayed or reduced, its variant, in the place of the one that a case
  /// picks.
  std::optional<Variant> pinned;
  /// Likewise its device. A case that does not get to run there has not passed.
  std::string device;
  Variant variant;  ///< Of the case that is running.
  Counters counters;
  /// A generator that calls the compiler first tells this the case so far, which becomes the
  /// finding if the process then dies. It may be empty.
  std::function<void(std::string_view text)> on_attempt;
  /// Told what is about to run, which is blamed if the process then dies. It may be empty.
  std::function<void(std::string_view phase)> on_phase;
  /// Likewise for the device and the variant.
  std::function<void(std::string_view device)> on_device;
  std::function<void(const Variant&)> on_variant;
  /// Made by the first case that needs one: that takes longer than most cases do.
  std::shared_ptr<smt::Solver> solver;
  std::shared_ptr<GpuBatches> gpu;
  std::shared_ptr<oracle::Runner> connection;
  /// If it is set, a target may put off its slow oracles, and tell this of the cases that fail
  /// them.
  std::function<void(const Failure&, std::string_view text)> on_late_failure;
  /// If it is set, the native runs of a CPU may wait there. Whoever sets it runs them.
  std::shared_ptr<NativeQueues> native_queues;
  /// While a finding is reduced, its blame. Oracles that cannot give that may be left out.
  std::string blame_sought;
  /// Set when a case has left the process unfit for another, as a fault on a device does.
  bool is_damaged = false;
};

/// Whether a case has the finding that is being reduced. It survives any text, and any crash.
using StillFails = std::function<bool(const std::string& text)>;

struct FuzzTarget {
  std::string_view name;
  std::string_view summary;
  std::string_view extension;  ///< Of its files, as in `.tile`.
  unsigned share;              ///< Its part of a campaign's time, against the others' shares.
  /// Whether `#` starts a comment, so that a finding's file can open with its record.
  bool has_comments = true;
  /// The subcommand that replays its findings.
  std::string_view command = "replay";
  /// What it asks of another compiler's adapter. Empty if it tests Tilesmith alone.
  std::string_view request = {};
  bool needs_second_reading = false;

  std::string (*generate)(Choices& choices, Context& context);
  /// `text` may be anything. Null leaves mutation to libFuzzer, byte by byte.
  std::string (*mutate)(std::string_view text, Choices& choices, Context& context) = nullptr;
  /// Depends on no earlier case. Whatever it throws is a finding too.
  std::optional<Failure> (*run)(std::string_view text, Context& context);
  /// The smallest case that it can find that still fails, as `text` does.
  std::string (*reduce)(std::string text, const StillFails& still_fails);
  /// These two may crash, as the case may, and may be null. One gives a case that is no text as
  /// text for people, and the other adds to a finding's folder what other tools need to run it.
  std::string (*listing)(std::string_view text) = nullptr;
  void (*write_folder)(std::string_view text, const ScratchFolder& folder) = nullptr;
};

std::span<const FuzzTarget* const> fuzz_targets();
/// Throws InputError.
const FuzzTarget& find_fuzz_target(std::string_view name);

/// Those that test Tilesmith alone, or with an adapter those that suit it.
std::vector<const FuzzTarget*> targets_for(const Context& context);
/// `target` if it is among those, or else the first of them for the same cases. Throws InputError.
const FuzzTarget& counterpart(const FuzzTarget& target, const Context& context);

/// Starts what the target needs and each fork would otherwise start anew, or have to install within
/// its time limit. Throws MissingDependency.
void prepare(const FuzzTarget& target, Context& context);

/// Null without a runner.
std::shared_ptr<oracle::Runner> runner_of(Context& context);

/// Makes `picked` the variant of the case that is running, unless another is pinned.
const Variant& use_variant(Context& context, const Variant& picked);

/// `run`, which is all or a part of a case of `target`, with exceptions turned into findings.
std::optional<Failure> run_as_case(const FuzzTarget& target, const Context& context,
                                   const std::function<std::optional<Failure>()>& run);
/// Likewise for `target.run`.
std::optional<Failure> run_case(const FuzzTarget& target, std::string_view text, Context& context);

}  // namespace tilesmith::fuzz
