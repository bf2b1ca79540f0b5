// A compiled model as plain data: which kernels to call, and on what memory. A model that runs in
// process and one in an exported library follow the same plan.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <tuple>
#include "ir/array.h"
#include "runtime/index_range.h"

namespace tilesmith {

struct Plan {
  struct Port {
    std::string name;
    Type type = Type::F32;
    Shape shape;

    int64_t bytes() const { return byte_count(type, shape); }
  };

  /// Which list a place is in. A kernel does not touch an argument that is `Unused`.
  enum class Area : int64_t { Unused, Input, Output, Constant, Scratch };

  struct Place {
    Area area = Area::Unused;
    size_t index = 0;
    int64_t offset = 0;  ///< In bytes.
  };

  /// Holds if the bool at `flag`, which an earlier call wrote, is `wanted`.
  struct Condition {
    Place flag;
    bool wanted = true;
  };

  struct Check {
    Place farthest;
    IndexRange range;
  };

  struct Call {
    size_t kernel = 0;
    std::vector<Place> arguments;  ///< One for each of the kernel's parameters.
    std::optional<Condition> only_if = {};
    std::optional<Check> check = {};  ///< Of what this call has written.
  };

  std::vector<Port> inputs;
  std::vector<Port> outputs;  ///< Two of one name get the same values.
  std::vector<Array> constants;
  std::vector<int64_t> scratch;  ///< The bytes of each block that a runner allocates.
  std::vector<Call> calls;
  /// One workspace serves every call. With `n` workers it has `workspace + n * worker_workspace`
  /// bytes.
  int64_t workspace = 0;
  int64_t worker_workspace = 0;
};

/// For support/serialize.h: constants travel apart.
inline auto members(Plan& plan) {
  auto& [a, b, constants, c, d, e, f] = plan;
  return std::tie(a, b, c, d, e, f);
}

}  // namespace tilesmith
