// The caller's side of a `tilesmith-worker`, on this machine or on another.
#pragma once

#include <map>
#include <memory>

#include "runtime/remote/channel.h"
#include "support/error.h"
#include "support/process/coprocess.h"

namespace tilesmith::remote {

std::string_view to_string(Phase phase);

/// The worker, its machine or the way to it failed. That says nothing of the kernel.
class MachineryFailure : public MissingDependency {
 public:
  MachineryFailure(Phase when, const std::string& cause);

  Phase phase;
};

/// The worker is sure that the kernel failed.
class KernelFailure : public InternalError {
 public:
  enum class Kind : uint8_t { Crash, Hang, Unfit };

  KernelFailure(Phase when, Kind how, const std::string& cause)
      : InternalError(cause), phase(when), kind(how) {}

  Phase phase;
  Kind kind;
};

struct WorkerOptions {
  std::string command;  ///< For the shell. If empty, the worker that came with this program.
  Greeting greeting;
};

/// It starts when first needed, and again after either kind of failure, which any member may throw.
class Worker {
 public:
  explicit Worker(WorkerOptions options);
  ~Worker();

  const MachineInfo& machine();

  /// The plan has its constants. An array is sent only once, and so must never change.
  void load(const Package& package, std::span<const Array> inputs);

  /// The milliseconds of each.
  std::vector<double> run(const Runs& runs);

  void keep_outputs();
  std::vector<Elements> inspect(const std::vector<Shape>& offsets);

  /// By the names of the plan's ports.
  Arrays outputs();

  /// Frees the arrays that were sent.
  void forget();

  /// Ends the process, and with it all that it holds.
  void stop();

 private:
  Coprocess& process();
  uint64_t number_of(const Array& tensor);
  /// The reply's body is in `into` if that is given. A patience of 0 has no end.
  std::string ask(Phase phase, Message message, std::string_view body, double patience_seconds,
                  std::span<std::byte> into = {});

  WorkerOptions options_;
  std::unique_ptr<Coprocess> process_;
  MachineInfo machine_;
  /// By address and size. Holding the array keeps its address from being reused.
  std::map<std::pair<const std::byte*, size_t>, std::pair<uint64_t, Array>> sent_;
  std::vector<Plan::Port> outputs_;
  double run_limit_seconds_ = 0;
};

}  // namespace tilesmith::remote
