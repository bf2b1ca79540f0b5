// A schedule is a value: a loop program, and the trace that made it.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "arith/options.h"
#include "schedule/indexed_program.h"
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
  /// The same two without a copy, at the cost of the nests that the step touches. A refusal leaves
  /// this schedule as it was.
  Refusable<void> apply_in_place(const Step& step);
  Refusable<void> extend_in_place(Step step);
  /// Takes back the steps that `trial` takes in place, unless it returns true. Returns the same.
  bool tentatively(const std::function<bool()>& trial);

  /// Put together when it is first asked for after a step. `indexed` finds a part at once.
  const Program& program() const;
  const IndexedProgram& indexed() const { return indexed_; }
  const Trace& trace() const { return trace_; }
  const ScheduleOptions& options() const { return *options_; }
  /// Every name defined so far. Some may be stale.
  const std::map<std::string, Handle, std::less<>>& names() const { return names_; }
  /// `stem`, with a number after it if that is taken.
  std::string unused_name(std::string_view stem) const;

 private:
  struct Whole;
  /// What takes one step back.
  struct Undo {
    std::optional<IndexedProgram::Patch> patch;
    std::vector<std::pair<std::string, std::optional<Handle>>> names;
  };

  Refusable<void> take(Step step, bool name_results);
  IndexedProgram::Patch change(IndexedProgram::Patch patch);

  std::shared_ptr<const ScheduleOptions> options_;
  std::map<std::string, Handle, std::less<>> names_;
  IndexedProgram indexed_;
  std::shared_ptr<Whole> whole_;  ///< Copies of this schedule share it.
  Trace trace_;
  std::optional<std::vector<Undo>> undo_;  ///< Since the outermost trial began.
};

/// `stem`, or else that and `separator` before the next number that is not taken.
std::string first_unused(std::string_view stem, char separator,
                         const std::function<bool(const std::string&)>& is_taken);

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
                                            const ScheduleOptions& options = {},
                                            const std::function<void(size_t)>& before_step = {});

/// `file:line:column: refused: step: reason [check]`, with the line and the hint.
std::string diagnostic(const Source& source, const Step& step, const Refusal& refusal);

}  // namespace tilesmith
