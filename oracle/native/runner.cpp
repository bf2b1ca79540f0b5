#include "oracle/native/runner.h"

namespace tilesmith::oracle {

remote::Worker& Runner::worker(const Target& target) {
  return workers_.try_emplace(target.kind, remote::WorkerOptions{command_, {.kind = target.kind}})
      .first->second;
}

Execution Runner::run(const Target& target, const std::function<void(remote::Worker&)>& load) try {
  remote::Worker& other = worker(target);
  other.forget();
  load(other);
  other.run({.limit_seconds = remote::launch_limit_seconds});
  return {.outputs = other.outputs()};
} catch (const remote::KernelFailure& failure) {
  using Kind = remote::KernelFailure::Kind;
  if (failure.kind == Kind::Unfit) throw MissingDependency(failure.what());
  return {.fault = Fault{failure.kind == Kind::Hang ? Finding::Kind::Hang : Finding::Kind::Crash,
                         failure.what()}};
}

Latitude latitude_of(const Target& target, const remote::MachineInfo& machine) {
  if (target.kind != Target::Kind::OpenCl) return {};
  return opencl_latitude(machine.device->rounds_division, machine.device->keeps_subnormals);
}

}  // namespace tilesmith::oracle
