// The one way from a workload to code: schedule, lower, generate. Every command, the library, the
// tuner and the oracles take it, so what is fuzzed is what ships.
#pragma once

#include "codegen/native_code.h"
#include "lower/lower.h"
#include "schedule/schedule.h"

namespace tilesmith {

struct CompileOptions {
  /// Where to stop.
  enum class Goal : uint8_t { Schedule, Kernel, Code };

  /// Hears of what is about to happen. `lower.after_pass` sees each pass, and may plant a fault.
  struct Observer {
    /// Of the given trace, by its place there.
    std::function<void(size_t step)> before_step;
    std::function<void(const Schedule&)> before_lowering;
  };

  ScheduleOptions schedule;  ///< It has the target.
  LowerOptions lower;
  CodeOptions code;  ///< The default schedule plans for its CPU.
  Goal goal = Goal::Code;
  Observer observer;
};

inline CompileOptions compile_options(const Target& target, const Cpu& cpu = native_cpu(),
                                      CompileOptions::Goal goal = CompileOptions::Goal::Code) {
  return {.schedule = {.target = target}, .code = {.cpu = cpu}, .goal = goal};
}

/// What each stage made, as far as the goal.
struct Module {
  Schedule schedule;
  Kernel kernel = {};
  /// For a CPU. A GPU's kernels are printed together, by `device_code`.
  std::string code = {};
  CodeOptions options = {};  ///< What that was made with.
};

struct Refused {
  Refusal refusal;
  std::optional<size_t> step = {};  ///< Its place in the trace, unless lowering refused.
};

/// Without a trace, under the default schedule. Throws InputError if the trace is malformed.
std::expected<Module, Refused> compile(const Workload& workload, const std::optional<Trace>& trace,
                                       const CompileOptions& options = {});

/// For a default schedule, or a trace that has compiled before. Throws InputError if the target
/// lacks a type that the workload uses.
Module accepted(std::expected<Module, Refused> compiled);

std::vector<Kernel> kernels_of(std::span<const Module> modules);

}  // namespace tilesmith
