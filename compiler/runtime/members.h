// The types that both exported libraries and workers serialize. A change to one of them needs a new
// `protocol_version`.
#pragma once

#include <tuple>

#include "runtime/gpu/device_code.h"
#include "runtime/plan.h"
#include "support/machine/cpu.h"

namespace tilesmith {

// For support/serialize.h. Structured bindings name every member, so a new one does not compile
// until it is listed here.
inline auto members(Cpu& cpu) {
  auto& [a, b, c, d] = cpu;
  return std::tie(a, b, c, d);
}
inline auto members(Plan::Port& port) {
  auto& [a, b, c] = port;
  return std::tie(a, b, c);
}
inline auto members(Plan::Condition& condition) {
  auto& [a, b] = condition;
  return std::tie(a, b);
}
inline auto members(IndexRange& range) {
  auto& [a, b] = range;
  return std::tie(a, b);
}
inline auto members(Plan::Check& check) {
  auto& [a, b] = check;
  return std::tie(a, b);
}
inline auto members(Plan::Call& call) {
  auto& [a, b, c, d] = call;
  return std::tie(a, b, c, d);
}
inline auto members(Plan& plan) {
  auto& [a, b, constants, c, d, e, f] = plan;
  return std::tie(a, b, c, d, e, f);
}
inline auto members(DeviceLaunch& launch) {
  auto& [a, b, c] = launch;
  return std::tie(a, b, c);
}
inline auto members(DeviceNeeds& needs) {
  auto& [a, b, c, d] = needs;
  return std::tie(a, b, c, d);
}
inline auto members(DeviceCode::Launches& launches) {
  auto& [a, b] = launches;
  return std::tie(a, b);
}
inline auto members(DeviceCode& code) {
  auto& [a, b, c] = code;
  return std::tie(a, b, c);
}

}  // namespace tilesmith
