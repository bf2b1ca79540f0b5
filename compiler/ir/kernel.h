// A kernel: the statements that lowering makes of a loop program, and that each pass rewrites.
#pragma once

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
using Statement = std::variant<For, If, Allocate, Assign, Store>;
using Block = std::vector<Statement>;

/// `var` runs over [0, extent). Loops that are not nested may have the same variable.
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
  /// the worker's own part of it. A buffer that has none is on the stack.
  std::optional<int64_t> offset;
};

/// Names a value, for the rest of the enclosing block.
struct Assign {
  Expr var;
  Expr value;
};

struct Store {
  TensorName tensor;
  std::vector<Expr> indices;
  Expr value;
};

/// Scratch memory in bytes: one common part, then one part for each worker.
struct WorkspaceSize {
  int64_t common = 0;
  int64_t per_worker = 0;
  int64_t total(int workers) const { return common + (per_worker * workers); }
};

struct Kernel {
  std::shared_ptr<Arena> arena;
  /// The workload's inputs, consts and outputs, under their names, and the let tensors that
  /// `setup` fills for `body`. A pass may reshape one, but keeps the order of its elements.
  std::vector<Buffer> parameters;
  Block setup;  ///< Reads only consts. It runs once, when compiling.
  Block body;
  WorkspaceSize workspace;
};

}  // namespace tilesmith
