// The compilers and devices that GPU code is tried on. Each is looked for once, when first needed.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "runtime/gpu/host.h"
#include "runtime/gpu/nvrtc.h"

namespace tilesmith::oracle {

/// One oracle that runs generated text. It has a device, or the reason why it has none.
struct Station {
  std::string name;
  std::unique_ptr<Device> device;
  std::string missing;
  /// Whether it follows every access, and so is far too slow for a large workload.
  bool is_simulator = false;
};

/// It must not be carried over a fork: drivers have threads.
class Testbed {
 public:
  explicit Testbed(HostBuild host = HostBuild::Watchful) : host_(host) {}

  /// Throws MissingDependency.
  const Nvrtc& nvrtc();
  /// Those that a faulty kernel can harm least come first.
  std::vector<Station>& stations(Target::Kind language);

  /// Set once a kernel has faulted on a device, whose driver may then fail every later call.
  bool is_damaged = false;

 private:
  HostBuild host_;
  std::optional<Nvrtc> nvrtc_;
  std::map<Target::Kind, std::vector<Station>> stations_;
};

}  // namespace tilesmith::oracle
