#include "tune/platform.h"

#include <fmt/format.h>

#include "autoschedule/autoschedule.h"
#include "runtime/remote/protocol.h"

namespace tilesmith::tune {

Platform platform_of(Target target, const remote::MachineInfo& machine) {
  if (target.model == native_model) target.limits = machine.device.value().limits;
  return {std::move(target), machine.cpu};
}

std::string target_name(const Platform& platform) {
  if (platform.target.is_gpu()) return to_string(platform.target);
  return fmt::format("{}/{}", to_string(platform.cpu.architecture),
                     8 * model_of(platform.cpu).vector_bytes);
}

}  // namespace tilesmith::tune
