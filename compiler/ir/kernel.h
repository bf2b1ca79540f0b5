// A kernel: the statements that lowering makes of a loop program, and that each pass rewrites.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "ir/program.h"

namespace tilesmith {

struct For;
struct If;
struct Allocate;
struct Assign;
struct Store;
struct Instruction;
struct Launch;
struct Barrier;
using Statement = std::variant<For, If, Allocate, Assign, Store, Instruction, Launch, Barrier>;
using Block = std::vector<Statement>;

/// `var` runs over [0, extent). Loops that are not nested may have the same variable. The extent is
/// constant until `fit-loops`.
struct For {
  Expr var;
  Expr extent;
  LoopKind kind = LoopKind::Serial;
  Block body;
};

struct If {
  Expr condition;
  Block then;
  Block otherwise;
};

/// Storage that is fresh and unwritten each time that `body` is entered.
struct Allocate {
  Buffer buffer;
  Block body;
  /// Once storage is planned: its place, in bytes, in the workspace; inside a parallel loop, in
  /// the worker's own part of it; inside a launch, in the block's shared memory. A buffer that has
  /// none is on the stack, or in registers.
  std::optional<int64_t> offset;
  Expr open_offset = {};  ///< A length that is added to it.
};

/// Names a value, for the rest of the enclosing block.
struct Assign {
  Expr var;
  Expr value;
};

/// Asks for some lines of a parameter to be cached. It reads nothing, and so may point anywhere.
struct Prefetch {
  TensorName tensor;
  Expr byte;
  int64_t lines = 1;
};

struct Store {
  TensorName tensor;
  std::vector<Expr> indices;
  Expr value;
  /// If not 0, a thread stores the value of the thread of its warp whose lane differs from its own
  /// in these bits. All of the warp must take part.
  int32_t shuffle = 0;
  /// Above 1, `value` is a load, and this many elements are copied at once. Outside `local`
  /// memory, both offsets are multiples of it.
  int32_t lanes = 1;
  /// Stores in a row that have the same one make it once.
  std::optional<Prefetch> prefetch = {};
};

struct Intrinsic;

/// Does what the definition of an intrinsic says, to tiles of tensors. See ir/intrinsics.h.
struct Instruction {
  const Intrinsic* intrinsic;
  std::vector<Axis> loops;  ///< One for each of the definition's.
  /// These are loads, in terms of `loops`.
  Expr result;
  std::vector<Expr> operands;
  /// Which results exist, in a tile at an edge. It is the same for all the terms of one.
  Expr guard = {};
  std::optional<Prefetch> prefetch = {};
};

/// The indices of a thread on a GPU, each with its extent: blockIdx.x, .y and .z, then threadIdx.x,
/// .y and .z.
struct Grid {
  std::array<Axis, 6> axes;

  static size_t place_of(LoopKind kind) {
    return static_cast<size_t>(kind) - static_cast<size_t>(LoopKind::BlockX);
  }
  static LoopKind kind_at(size_t place) {
    return static_cast<LoopKind>(place + static_cast<size_t>(LoopKind::BlockX));
  }
  const Axis& operator[](LoopKind kind) const { return axes[place_of(kind)]; }
  std::span<const Axis> block_axes() const { return std::span(axes).first(3); }
  std::span<const Axis> thread_axes() const { return std::span(axes).last(3); }
  int64_t blocks() const { return axes[0].extent * axes[1].extent * axes[2].extent; }
  int64_t threads() const { return axes[3].extent * axes[4].extent * axes[5].extent; }
};

/// Every thread of the grid runs `body`. In it a `local` allocation is one copy a thread, and any
/// other one copy a block. Launches run one after another.
struct Launch {
  Grid grid;
  Block body;
  int64_t shared_bytes = 0;  ///< Once storage is planned.
  /// Until barriers are placed, the threads of a block go through `body` in step.
  bool has_barriers = false;
};

/// Each thread of a block waits here for all the others, and then sees what they wrote.
struct Barrier {};

/// Scratch memory in bytes: one common part, then one part for each worker.
struct WorkspaceSize {
  int64_t common = 0;
  int64_t per_worker = 0;
  int64_t total(int workers) const { return common + (per_worker * workers); }
};

struct Kernel {
  std::shared_ptr<Arena> arena;
  Target target;
  /// The workload's inputs, consts and outputs, under their names, and the let tensors that
  /// `setup` fills for `body`. A pass may reshape one, but keeps the order of its elements.
  std::vector<Buffer> parameters;
  Block setup;  ///< Reads only consts. It runs once, when compiling.
  Block body;
  WorkspaceSize workspace;
  /// Lengths that are added to the two parts of `workspace`.
  Expr open_common = {};
  Expr open_per_worker = {};
  /// Once it is lowered. If there are any, its last parameter holds their values, in this order.
  std::vector<Expr> sizes = {};
};

/// The name of that parameter.
inline constexpr std::string_view sizes_parameter = "open.sizes";

}  // namespace tilesmith
