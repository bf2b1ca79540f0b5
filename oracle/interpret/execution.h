// What comes of running a kernel, interpreted or native.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ir/kernel.h"
#include "ir/program.h"
#include "oracle/check/verdict.h"
#include "runtime/remote/suspects.h"

namespace tilesmith::oracle {

/// The first thing that a kernel did wrong: a finding that has yet to be blamed.
struct Fault {
  Finding::Kind kind;
  std::string message;
};

/// The most that any one copy of an allocated buffer used.
struct Usage {
  Buffer buffer;
  int64_t elements = 0;
  Shape extents;  ///< Of the box around them.
};

/// What a kernel did as it is written, before LLVM or a GPU's compiler has worked on it. A
/// statement of a vector loop counts once for all its lanes.
struct Effort {
  int64_t loads = 0;
  int64_t stores = 0;
  int64_t divisions = 0;   ///< Of integers.
  int64_t operations = 0;  ///< All the others.
  int64_t guards = 0;      ///< Branches and selects.
  int64_t barriers = 0;
  int64_t serial_stores = 0;  ///< Those outside any parallel loop, or in a launch of one thread.
};

struct Execution {
  Arrays outputs;  ///< Empty after a fault.
  std::optional<Fault> fault;
  std::vector<Usage> usage;  ///< Of each allocation. Only the interpreter knows it.
  Effort effort = {};        ///< Only `effort_of` asks for it.
};

using remote::poison;

/// Throws a Fault if the target would not start the launch.
void require_launchable(const Launch& launch, const Target& target);
/// Likewise unless a buffer at `offset` is aligned, and within `room` bytes of shared memory or of
/// a workspace.
void require_room(const Buffer& buffer, int64_t offset, int64_t room, bool is_shared);

/// An element of any type, as the nearest double.
double number_at(const Array& values, int64_t offset);

/// `T[1, 2]`, from a row-major offset.
std::string element_name(TensorName tensor, std::span<const int64_t> shape, int64_t offset);

}  // namespace tilesmith::oracle
