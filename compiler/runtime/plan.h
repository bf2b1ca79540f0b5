// A compiled model as plain data: which kernels to call, and on what memory. A model that runs in
// process and one in an exported library follow the same plan.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <tuple>
#include "ir/array.h"
#include "runtime/formula.h"
#include "runtime/index_range.h"

namespace tilesmith {

struct Plan {
  /// Formulas name sizes by their places in `sizes`.
  struct Size {
    std::string name;  ///< As the user knows it.
    int64_t least = 0;
    int64_t most = 0;
  };

  struct Port {
    std::string name;
    Type type = Type::F32;
    Shape shape;                           ///< -1 for a dimension that is open.
    std::vector<Formula> open_shape = {};  ///< Empty if none is.
    std::string declaration = {};          ///< Likewise. As in `f32[batch, 3]`.

    int64_t bytes() const { return byte_count(type, shape); }
  };

  /// Two lengths that must be equal, or else the run is refused.
  struct Requirement {
    Formula left;
    Formula right;
    std::string complaint;
  };

  /// Which list a place is in. A kernel does not touch an argument that is `Unused`. `Sizes` holds
  /// those of the call.
  enum class Area : int64_t { Unused, Input, Output, Constant, Scratch, Sizes };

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

  /// An output, or a whole block of scratch memory, that must have this many bytes.
  struct Need {
    Place place;
    Formula bytes;
  };

  /// A size that depends on data, and is the i64 at `value`.
  struct Reading {
    size_t size = 0;
    Place value;
  };

  /// What a call needs to know of the sizes, and what it adds to them.
  struct Sizing {
    std::vector<size_t> sizes;  ///< The kernel's, in its order.
    std::vector<Need> needs;    ///< For what it writes.
    Formula workspace;          ///< Both parts, if they are open.
    Formula worker_workspace;
    std::optional<Reading> reading;
    std::vector<Requirement> requirements;  ///< Those that can be checked after that.
  };

  struct Setting {
    size_t size = 0;
    Formula value;
  };

  /// Two whole blocks of scratch memory, which change places. So a loop carries its values on
  /// without a copy.
  struct Swap {
    size_t from = 0;
    size_t to = 0;
  };

  /// A block of scratch memory whose bytes are appended to those collected for the block `stack`.
  struct Row {
    size_t block = 0;
    Formula bytes;
    size_t stack = 0;
  };

  /// Its parts take effect in this order.
  struct Jump {
    std::vector<Row> rows;
    std::vector<size_t> stacks;     ///< Each gets the rows collected for it, and starts anew.
    std::vector<Setting> settings;  ///< All at once.
    std::vector<Swap> swaps;
    std::vector<Requirement> requirements;
    size_t to = 0;  ///< A call, or the end of the list.
  };

  /// With a `flag`, which is a bool, there is a jump for false and one for true. Otherwise one.
  struct Exit {
    std::optional<Place> flag;
    std::vector<Jump> jumps;
  };

  struct Call {
    size_t kernel = 0;
    std::vector<Place> arguments;  ///< One for each of the kernel's parameters.
    std::optional<Condition> only_if = {};
    std::optional<Check> check = {};  ///< Of what this call has written.
    std::optional<Sizing> sizing = {};
    std::optional<Exit> exit = {};  ///< Without one, the next call follows.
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
  std::vector<Size> sizes = {};
  std::vector<Requirement> requirements = {};  ///< On the sizes that the inputs give.
};

inline std::string declaration_of(const Plan::Port& port) {
  return port.declaration.empty() ? to_string(port.type, port.shape) : port.declaration;
}

/// For support/serialize.h: constants travel apart.
inline auto members(Plan& plan) {
  auto& [a, b, constants, c, d, e, f, g, h] = plan;
  return std::tie(a, b, c, d, e, f, g, h);
}

}  // namespace tilesmith
