#include "oracle/check/compilation.h"

#include <algorithm>

#include "driver/compile.h"
#include "driver/device_kernel.h"
#include "ir/text/print.h"
#include "oracle/native/runner.h"

namespace tilesmith::oracle {
namespace {

/// The verifier speaks after a pass has ended, and names it first.
void blame_pass(Compilation& compilation, std::string_view running) {
  Finding& error = *compilation.error;
  const std::vector<PassOutput>& passes = compilation.passes;
  const bool has_ended = !passes.empty() && error.message.starts_with(passes.back().pass);
  error.blame = has_ended ? passes.back().pass : running;
  const size_t earlier = passes.size() - (has_ended ? 1 : 0);
  error.before = earlier == 0 ? to_string(compilation.schedule->program())
                              : to_string(passes[earlier - 1].kernel);
  if (has_ended) error.after = to_string(passes.back().kernel);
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
  const auto [target, cpu, sizes] = platform_of(tile.target, options);
  CompileOptions watched = {
      options.schedule, options.lower, {.cpu = cpu}, CompileOptions::Goal::Kernel, {}};
  watched.schedule.target = target;
  watched.schedule.verify = watched.lower.verify = true;
  watched.lower.waived_checks = options.schedule.waived_checks;

  Compilation compilation;
  const std::vector<std::string_view> passes = pass_names(target);
  std::string_view running = tile.trace ? "schedule" : "default_schedule";
  std::optional<size_t> step;
  const auto begin = [&](std::string_view activity) {
    running = activity;
    if (options.on_activity) options.on_activity(activity);
  };
  watched.observer.before_step = [&](size_t place) {
    begin((*tile.trace)[*(step = place)].primitive);
  };
  watched.observer.before_lowering = [&](const Schedule& schedule) {
    compilation.schedule = schedule;
    step.reset();
    begin(passes.front());
  };
  watched.lower.after_pass = [&](std::string_view pass, Kernel& kernel) {
    if (options.lower.after_pass) options.lower.after_pass(pass, kernel);
    compilation.passes.push_back({std::string(pass), kernel});
    begin(passes[std::min(compilation.passes.size(), passes.size() - 1)]);
  };
  compilation.error = attempt(running, options, [&] {
    auto module = compile(tile.workload, tile.trace, watched);
    if (module) compilation.kernel = std::move(module->kernel);
    if (!module) compilation.refusal = module.error().refusal;
  });

  if (!step) {
    if (compilation.error && compilation.schedule) blame_pass(compilation, running);
    return compilation;
  }
  const Trace accepted(tile.trace->begin(), tile.trace->begin() + static_cast<ptrdiff_t>(*step));
  compilation.schedule = replay(tile.workload, accepted, watched.schedule).value();
  if (!compilation.error) {
    compilation.refused_step = step;
    return compilation;
  }
  compilation.error->blame = running;
  compilation.error->step = step;
  compilation.error->position = (*tile.trace)[*step].position;
  compilation.error->before = to_string(compilation.schedule->program());
  return compilation;
}

}  // namespace tilesmith::oracle
