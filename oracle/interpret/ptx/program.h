// One kernel of a module with the functions that it calls, decoded for the machine.
#pragma once

#include <functional>

#include "oracle/interpret/ptx/warp.h"

namespace tilesmith::oracle::ptx {

using Action = std::function<void(Warp& warp, Mask lanes)>;

struct Predicate {
  Slot slot = 0;
  bool is_negated = false;

  bool holds(Warp& warp, unsigned lane) const {
    return ((warp[slot][lane] & 1U) != 0) != is_negated;
  }
};

struct Instruction {
  enum class Flow : uint8_t {
    Next,
    Branch,  ///< To `target`.
    Return,  ///< To the place that `slot` holds.
    Exit,
    Meet,     ///< The lanes whose mask `slot` holds take it together.
    Aligned,  ///< The whole warp does.
    Barrier,  ///< The whole block does.
  };

  Action action = {};
  Flow flow = Flow::Next;
  size_t target = 0;
  Slot slot = 0;
  Action on_return = {};  ///< Of a call.
  std::optional<Predicate> guard = {};
  const Statement* statement = nullptr;
};

/// What a special register such as `%tid.x` holds.
using Special = std::function<uint64_t(const Grid& grid, int64_t block, int64_t thread)>;

struct Program {
  std::vector<Instruction> code;  ///< The kernel's comes first.
  Slot slots = 0;
  std::map<uint64_t, Slot> literals;
  std::vector<std::pair<Slot, Special>> specials;
  std::vector<Slot> return_places;  ///< Each holds 0 while its function is not running.
  std::vector<Variable> variables;  ///< The kernel's parameters come first.
  size_t parameters = 0;
  /// The narrowest access to shared memory, and to local memory.
  std::map<Space, int> granules = {{Space::Shared, 8}, {Space::Local, 8}};
};

/// The module outlives it. Throws CannotFollow, which names an instruction that is not known.
Program link(const Module& module, const Function& entry);

}  // namespace tilesmith::oracle::ptx
