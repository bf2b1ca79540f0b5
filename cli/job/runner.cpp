#include "cli/job/runner.h"

#include <fmt/core.h>

#include "cli/command.h"
#include "driver/device_kernel.h"
#include "graph/executable.h"
#include "remote/package.h"
#include "runtime/gpu/host.h"

namespace tilesmith::cli {
namespace {

std::shared_ptr<Device> device_for(const Target& target, StandIn stand_in) {
  try {
    return open_device(target);
  } catch (const MissingDependency& error) {
    if (stand_in == StandIn::Nothing || target.kind != Target::Kind::Cuda) throw;
    Console::note(
        fmt::format("The CUDA code runs on the host, since there is no device: {}", error.what()));
    return open_host_device(HostBuild::Fast);
  }
}

/// The executable goes before what it runs on.
template <class Place, class Code>
auto running(const Job& job, std::shared_ptr<Place> place, std::shared_ptr<Code> executable) {
  return [&job, both = std::pair(std::move(place), std::move(executable))](
             const std::function<void(size_t)>& after_call) -> const Arrays& {
    return both.second->run(job.inputs, after_call);
  };
}

Runner on_worker(const Job& job) {
  remote::Worker& worker = *job.worker;
  remote::load_model(worker, job.model, job.parts.calls,
                     compile_job(job, job.parts.tasks, compile_options(job)), job.inputs);
  const auto time = [&worker] { return worker.run({}).at(0); };
  const std::function<double()> time_kernels = [&worker] {
    return worker.run({.with_copies = false}).at(0);
  };
  const std::optional<DeviceInfo>& device = worker.machine().device;
  return {.run = [&worker, time,
                  outputs = std::make_shared<Arrays>()](const AfterCall&) -> const Arrays& {
            time();
            return *outputs = worker.outputs();
          },
          .device = device ? device->name : "",
          .time = time,
          .time_kernels = device ? time_kernels : nullptr};
}

Runner in_process(const Job& job, StandIn stand_in) {
  if (job.library) {
    const auto context = std::make_shared<ExportedContext>(*job.library, job.threads);
    return {[&job, context](const AfterCall&) -> const Arrays& { return context->run(job.inputs); },
            context->device()};
  }
  const std::vector<Module> modules = compile_job(job, job.parts.tasks, compile_options(job));
  if (!job.target.is_gpu()) {
    const auto pool = std::make_shared<ThreadPool>(job.threads);
    const auto executable =
        std::make_shared<Executable>(job.model, job.parts.calls, modules, *pool);
    return {.run = running(job, pool, executable), .code = executable->code()};
  }
  const std::shared_ptr<Device> device = device_for(job.target, stand_in);
  const auto executable =
      std::make_shared<Executable>(job.model, job.parts.calls, modules, *device);
  return {.run = running(job, device, executable),
          .device = device->info().name,
          .time_kernels = [&code = *executable] { return code.time_launches(); }};
}

}  // namespace

Runner runner_for(const Job& job, StandIn stand_in) {
  if (job.worker) return on_worker(job);
  Runner runner = in_process(job, stand_in);
  runner.time = [run = runner.run] { return milliseconds_of([&] { run({}); }); };
  return runner;
}

}  // namespace tilesmith::cli
