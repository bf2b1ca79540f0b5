#include "driver/compile.h"

#include <algorithm>

#include "autoschedule/autoschedule.h"
#include "lower/gpu/limits.h"

namespace tilesmith {

std::expected<Module, Refused> compile(const Workload& workload, const std::optional<Trace>& trace,
                                       const CompileOptions& options) {
  using Goal = CompileOptions::Goal;
  const auto& [before_step, before_lowering] = options.observer;
  auto schedule = trace ? replay(workload, *trace, options.schedule, before_step)
                        : default_schedule(workload, options.schedule, model_of(options.code.cpu));
  if (!schedule) return std::unexpected(Refused{schedule.error().refusal, schedule.error().index});
  Module module = {.schedule = *std::move(schedule), .options = options.code};
  if (options.goal == Goal::Schedule) return module;

  if (before_lowering) before_lowering(module.schedule);
  Refusable<Kernel> kernel = lower(module.schedule.program(), options.lower);
  if (!kernel) return std::unexpected(Refused{kernel.error()});
  module.kernel = *std::move(kernel);

  if (options.goal == Goal::Code && !module.kernel.target.is_gpu())
    module.code = generate_code(module.kernel, options.code);
  return module;
}

Module accepted(std::expected<Module, Refused> compiled) {
  if (compiled) return *std::move(compiled);
  const Refusal& refusal = compiled.error().refusal;
  if (refusal.check == checks::type_limit.name) throw InputError(refusal.reason);
  internal_error("a schedule that must be legal was refused: " + refusal.reason);
}

std::vector<Kernel> kernels_of(std::span<const Module> modules) {
  std::vector<Kernel> kernels(modules.size());
  std::ranges::transform(modules, kernels.begin(), &Module::kernel);
  return kernels;
}

}  // namespace tilesmith
