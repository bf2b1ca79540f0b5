#include "oracle/check/compilation.h"

#include <algorithm>

#include "autoschedule/autoschedule.h"
#include "driver/device_kernel.h"
#include "ir/text/print.h"
#include "oracle/native/runner.h"

namespace tilesmith::oracle {
namespace {

void apply_trace(const Trace& trace, const CheckOptions& options, Compilation& compilation) {
  for (size_t index = 0; index < trace.size() && !compilation.refusal; ++index) {
    compilation.error = attempt(trace[index].primitive, options, [&] {
      Refusable<Schedule> next = compilation.schedule->apply(trace[index]);
      if (next) {
        compilation.schedule = *std::move(next);
      } else {
        compilation.refusal = std::move(next).error();
        compilation.refused_step = index;
      }
    });
    if (compilation.error) {
      compilation.error->step = index;
      compilation.error->position = trace[index].position;
      compilation.error->before = to_string(compilation.schedule->program());
      return;
    }
  }
}

void run_passes(const CheckOptions& options, Compilation& compilation) {
  const std::vector<std::string_view> names = pass_names(compilation.schedule->program().target);
  const auto running = [&] { return names[std::min(compilation.passes.size(), names.size() - 1)]; };

  LowerOptions watched = options.lower;
  watched.verify = true;
  watched.waived_checks = options.schedule.waived_checks;
  watched.after_pass = [&](std::string_view pass, Kernel& kernel) {
    if (options.lower.after_pass) options.lower.after_pass(pass, kernel);
    compilation.passes.push_back({std::string(pass), kernel});
    if (options.on_activity) options.on_activity(running());
  };
  compilation.error = attempt(running(), options, [&] {
    Refusable<Kernel> kernel = lower(compilation.schedule->program(), watched);
    if (kernel) {
      compilation.kernel = *std::move(kernel);
    } else {
      compilation.refusal = std::move(kernel).error();
    }
  });
  if (!compilation.error || compilation.passes.empty()) return;
  // The verifier speaks after a pass has ended, and names it first.
  const std::string& ended = compilation.passes.back().pass;
  Finding& error = *compilation.error;
  const bool has_ended = error.message.starts_with(ended);
  error.blame = has_ended ? std::string_view(ended) : running();
  const size_t earlier = compilation.passes.size() - (has_ended ? 1 : 0);
  error.before = earlier == 0 ? to_string(compilation.schedule->program())
                              : to_string(compilation.passes[earlier - 1].kernel);
  if (has_ended) error.after = to_string(compilation.passes.back().kernel);
}

}  // namespace

std::optional<Finding> attempt(std::string_view activity, const CheckOptions& options,
                               const std::function<void()>& act) {
  if (options.on_activity) options.on_activity(activity);
  try {
    act();
    return std::nullopt;
  } catch (const InputError&) {
    throw;
  } catch (const MissingDependency&) {
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    return Finding{.kind = Finding::Kind::InternalError,
                   .blame = std::string(activity),
                   .message = error.what()};
  }
}

tune::Platform platform_of(const Target& target, const CheckOptions& options) {
  if (!options.runner) return {resolved(target), options.cpu};
  return tune::platform_of(target, options.runner->machine(target));
}

Compilation compile_case(const Case& tile, const CheckOptions& options) {
  ScheduleOptions scheduling = options.schedule;
  const auto [target, cpu] = platform_of(tile.target, options);
  scheduling.target = target;
  scheduling.verify = true;

  Compilation compilation;
  compilation.error = attempt(tile.trace ? "schedule" : "default_schedule", options, [&] {
    compilation.schedule = tile.trace ? Schedule(tile.workload, scheduling)
                                      : default_schedule(tile.workload, scheduling, model_of(cpu));
  });
  if (!compilation.error && tile.trace) apply_trace(*tile.trace, options, compilation);
  if (!compilation.error && !compilation.refusal) run_passes(options, compilation);
  return compilation;
}

}  // namespace tilesmith::oracle
