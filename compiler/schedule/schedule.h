// A schedule is a value: a loop program, and the trace that made it.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "arith/options.h"
#include "ir/program.h"
#include "ir/target.h"
#include "schedule/schema.h"
#include "support/error.h"

namespace tilesmith {

using StepObserver = std::function<void(const Trace& taken, const Step& next)>;

struct ScheduleOptions {
  Target target;
  ArithOptions arith;
  /// Legality checks to pass over. Only planted faults do that.
  CheckNames waived_checks;
  /// Whether to run the verifier after each step.
  bool verify = false;
  /// Hears of each step, and of those before it, just before it is tried. It may be empty.
  StepObserver on_step;
};

/// What a name in a trace stands for. Inputs and consts are tensors, and samples are integers.
using Handle = std::variant<LoopId, StageId, TensorName, int64_t>;

class Schedule {
 public:
  /// One loop nest a tensor, in the order of the workload, which has been validated.
  explicit Schedule(const Workload& workload, ScheduleOptions options = {});

  /// This schedule and one step more. A step that does not fit its schema, or uses a name that was
  /// never defined, throws InputError.
  Refusable<Schedule> apply(const Step& step) const;
  /// Likewise, but gives the step as many results as it has, under unused names. The new trace's
  /// last step shows them.
  Refusable<Schedule> extend(Step step) const;
  /// The same two without a copy of the trace or of the whole program. A refusal leaves this
  /// schedule as it was.
  Refusable<void> apply_in_place(const Step& step);
  Refusable<void> extend_in_place(Step step);

  const Program& program() const { return *program_; }
  const Trace& trace() const { return trace_; }
  const ScheduleOptions& options() const { return *options_; }
  /// Every name defined so far. Some may be stale.
  const std::map<std::string, Handle, std::less<>>& names() const { return names_; }
  /// `stem`, with a number after it if that is taken.
  std::string unused_name(std::string_view stem) const;

 private:
  struct Accepted;
  /// `draft` is a copy of the program, for the step to work on.
  Refusable<Accepted> attempt(const Step& step, std::shared_ptr<Program> draft) const;
  Refusable<void> take(Step step, bool name_results);
  void record(Step step, Accepted accepted, bool name_results);

  std::shared_ptr<const ScheduleOptions> options_;
  /// Copies of this schedule share it, and no step changes what is shared.
  std::shared_ptr<Program> program_;
  /// Equal to it, or null. If no copy shares it, it is the next step's draft.
  std::shared_ptr<Program> spare_;
  size_t stages_ = 0;
  Trace trace_;
  std::map<std::string, Handle, std::less<>> names_;
};

/// Throws InputError at the first step that is unknown, does not fit its schema, uses a name
/// that is never defined, or makes a stage too many. It applies nothing, so no refusal can hide bad
/// input after it.
void check_trace(const Workload& workload, const Trace& trace);

struct RefusedStep {
  size_t index;  ///< In the trace.
  Refusal refusal;
};

/// Checks the trace, then applies each step.
std::expected<Schedule, RefusedStep> replay(const Workload& workload, const Trace& trace,
                                            const ScheduleOptions& options = {});

/// `file:line:column: refused: step: reason [check]`, with the line and the hint.
std::string diagnostic(const Source& source, const Step& step, const Refusal& refusal);

}  // namespace tilesmith
