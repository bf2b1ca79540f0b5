// Another machine, as one more oracle.
#pragma once

#include <map>

#include "ir/kernel.h"
#include "oracle/interpret/execution.h"
#include "oracle/semantics/latitude.h"
#include "remote/package.h"

namespace tilesmith::oracle {

/// Its members throw MissingDependency if the worker fails. It must not connect before a fork.
class Runner {
 public:
  /// For the shell.
  explicit Runner(std::string command) : command_(std::move(command)) {}

  const remote::MachineInfo& machine(const Target& target) { return worker(target).machine(); }

  /// Runs what `load` gives the worker. A crash or a hang is the execution's fault.
  Execution run(const Target& target, const std::function<void(remote::Worker&)>& load);

 private:
  remote::Worker& worker(const Target& target);

  std::string command_;
  std::map<Target::Kind, remote::Worker> workers_;
};

/// What the device of that machine may do to floats.
Latitude latitude_of(const Target& target, const remote::MachineInfo& machine);

}  // namespace tilesmith::oracle
