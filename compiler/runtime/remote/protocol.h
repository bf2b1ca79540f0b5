// What Tilesmith and `tilesmith-worker` say to each other. Each request gets one reply.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "runtime/gpu/device_code.h"
#include "runtime/plan.h"
#include "support/machine/cpu.h"

namespace tilesmith::remote {

/// The two ends must have the same. Raise it with any change to this file, to the types that it
/// sends, or to how a kernel is called.
inline constexpr uint32_t protocol_version = 2;

/// For building the code on a device, and for running each `setup`.
inline constexpr double launch_limit_seconds = 600;

enum class Message : uint32_t {
  Hello,    ///< `Greeting`, answered by `MachineInfo`.
  Reserve,  ///< A count of bytes. Tensors are numbered in the order of these requests.
  Fill,     ///< The bytes of the tensor that was reserved last.
  Forget,   ///< Frees every tensor, and starts their numbers again.
  Load,     ///< `Loading`. It replaces the package that was loaded before.
  Run,      ///< `Runs`, answered by the milliseconds of each.
  Keep,     ///< Remembers the outputs, for `Inspect` to compare later ones with.
  Inspect,  ///< Offsets into each output, answered by `Elements` for each.
  Fetch,    ///< The place of an output, answered by its bytes.
  Done,
  Failed,  ///< `Trouble`.
  Died,    ///< `Death`. The worker's last words.
};

enum class Phase : uint8_t { Connect, Allocate, Fill, Launch, Run };

struct Greeting {
  Target::Kind kind = Target::Kind::Cpu;
  int32_t threads = 0;  ///< 0 for as many as the worker has CPUs.
};

struct MachineInfo {
  Cpu cpu;
  int32_t threads = 0;
  std::optional<DeviceInfo> device;
};

/// Compiled kernels, and a plan in which each `setup` has yet to run.
struct Package {
  Plan plan;
  std::string library;  ///< For a CPU: a shared object with the two entries of each kernel.
  std::optional<DeviceCode> device_code;
};

struct Loading {
  Package package;
  std::vector<uint64_t> constants;  ///< Tensors, by their numbers.
  std::vector<uint64_t> inputs;
};

struct Runs {
  int64_t count = 1;
  double limit_seconds = 0;   ///< For each. 0 is none.
  bool cold_weights = false;  ///< Whether constants leave the CPU's caches before each.
  bool with_copies = true;    ///< Whether a device's time includes that of inputs and outputs.
};

/// Those that were asked for, and then others that look wrong, the worst first.
struct Elements {
  std::vector<int64_t> offsets;
  std::string bytes;
};

struct Trouble {
  enum class Cause : uint8_t { Machinery, Unfit, Fault, BadInput };

  Phase phase = Phase::Connect;
  Cause cause = Cause::Machinery;
  std::string message;
};

struct Death {
  int32_t phase = 0;
  int32_t signal = 0;
};

}  // namespace tilesmith::remote
