// A kernel laid out for the lane machine: a flat list of steps, over two tables of expressions in
// which each is kept once.
//
// A *lane* is an iteration of a vector loop, or a thread of a GPU. Each variable has a *clock*,
// which ticks when it changes. An expression has the clock of its innermost variable, and is
// computed again only when that has ticked. So what a register tile shares is computed once for all
// its statements.
#pragma once

#include "ir/kernel.h"
#include "oracle/lanes/algebra.h"

namespace tilesmith::oracle {

struct LaneProgram {
  /// A place in `indices` or in `nodes`.
  using Slot = uint32_t;
  /// That of constants, and that of the variables with which a gather tries each index.
  static constexpr uint32_t stopped_clock = 0;
  static constexpr uint32_t gather_clock = 1;

  /// An integer that depends on no data.
  struct Index {
    /// `Const` is the number of the lane, and `Var` what a step sets. `Add` is any linear sum.
    Op op = Op::Add;
    Type type = Type::Index;
    Type operand_type = Type::Index;
    int lanes = 1;  ///< 1 if it is the same in all.
    uint32_t clock = stopped_clock;
    int64_t constant = 0;
    std::vector<std::pair<Slot, int64_t>> terms = {};  ///< Its operands; in a sum, with factors.

    auto operator<=>(const Index&) const = default;
  };

  /// Memory that one or more buffers lie in.
  struct Region {
    enum class Owner : uint8_t {
      Caller,  ///< A parameter.
      Kernel,
      Iteration,  ///< Of a parallel loop, or a block of a launch.
      Lane,
    };
    Owner owner = Owner::Kernel;
    int64_t bytes = 0;
    int64_t word_bytes = 8;  ///< What one word stands for: an element of its narrowest buffer.
    int lanes = 1;           ///< How many copies a lane's own has.
  };

  struct Storage {
    Buffer buffer;
    uint32_t region = 0;
    int64_t offset = 0;  ///< In bytes.
  };

  /// The element `common + varying + constant`, in each lane.
  struct Access {
    uint32_t storage = 0;
    Slot common = 0;
    Slot varying = 0;
    int64_t constant = 0;
    int lanes = 1;
    int alignment = 1;  ///< In elements, where a vector starts.
    /// The parallel loop or the launch that it is in, counted from 1.
    uint32_t team = 0;
    bool may_race = false;  ///< Whether that team writes to the region, and shares it.

    auto operator<=>(const Access&) const = default;
  };

  /// A value of the algebra.
  struct Node {
    enum class Kind : uint8_t { Index, Float, Load, Gather, Operation };
    Kind kind = Kind::Operation;
    LaneOperation operation = {};
    bool reads_memory = false;
    uint32_t clock = stopped_clock;
    std::vector<Slot> operands = {};  ///< Of a gather, those that choose the element.
    /// For a gather, the part of the offset that follows from `variables`, which stand for those.
    Slot index = 0;
    std::vector<Slot> variables = {};
    bool is_separable = false;  ///< Whether it follows from them alone.
    int64_t bits = 0;           ///< Of a float.
    Access access = {};

    auto operator<=>(const Node&) const = default;
  };

  struct Step {
    enum class Kind : uint8_t {
      Store,
      Loop,
      Repeat,
      If,
      Else,
      EndIf,
      Allocate,
      Barrier,
      Launch,
      End
    };
    Kind kind = Kind::End;
    Slot value = 0;  ///< A stored node; or an index, for an extent or a condition.
    Slot variable = 0;
    uint32_t jump = 0;  ///< To the other end of a loop, a branch or a launch.
    int lanes = 1;
    bool is_parallel = false;
    int32_t shuffle = 0;
    Access access = {};
    Grid grid = {};  ///< `variable` is the number of its block.
  };

  std::vector<Index> indices = {{}};  ///< The first is 0.
  std::vector<Node> nodes;
  std::vector<Region> regions;  ///< The first are the parameters.
  std::vector<Storage> storages;
  std::vector<Step> steps;  ///< Those of `setup` and then those of `body`, each with an `End`.
  uint32_t clocks = gather_clock + 1;
};

/// For a kernel as it stands after any pass. Throws CannotFollow, or a Fault for one that could not
/// run at all. It adds expressions to the kernel's arena.
/// The workload tells which tensors are scans, which read themselves and yet reduce nothing so.
LaneProgram lane_program(const Kernel& kernel, const Workload& workload);

}  // namespace tilesmith::oracle
