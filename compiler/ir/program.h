// A loop program: the tree of loops and stages that schedule steps rewrite.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "ir/target.h"
#include "ir/trace.h"
#include "ir/workload.h"

namespace tilesmith {

using LoopId = Id<struct LoopTag>;
using StageId = Id<struct StageTag>;

// clang-format off
enum class LoopKind : uint8_t {
  Serial, Unrolled, Parallel, Vector,
  BlockX, BlockY, BlockZ,
  ThreadX, ThreadY, ThreadZ,
  VirtualX, VirtualY, VirtualZ,
};
// clang-format on

/// The iterations of such a loop are independent, unless they are the threads of one reduction.
constexpr bool is_concurrent(LoopKind kind) {
  return kind >= LoopKind::Parallel;
}
constexpr bool is_block(LoopKind kind) {
  return kind >= LoopKind::BlockX && kind <= LoopKind::BlockZ;
}
constexpr bool is_thread(LoopKind kind) {
  return kind >= LoopKind::ThreadX && kind <= LoopKind::ThreadZ;
}
constexpr bool is_virtual(LoopKind kind) {
  return kind >= LoopKind::VirtualX;
}
/// Whether a GPU runs the iterations side by side, along one of the six axes of a launch.
constexpr bool is_launched(LoopKind kind) {
  return is_block(kind) || is_thread(kind);
}

enum class Scope : uint8_t { Global, Shared, Local };

std::string_view to_string(LoopKind kind);
std::string_view to_string(Scope scope);

/// Hints that change no value. Keys that no pass knows are kept and shown.
using Annotations = std::map<std::string, std::string, std::less<>>;
inline constexpr std::string_view auto_unroll_key = "pragma_auto_unroll_max_step";
inline constexpr std::string_view prefetch_key = "prefetch_bytes";
/// Nothing if the key is absent, or its value is no integer.
std::optional<int64_t> integer_hint(const Annotations& annotations, std::string_view key);

/// The stride of `axis`, in elements, leaves `offset` when it is divided by `factor`.
struct StrideAlignment {
  size_t axis = 0;
  int64_t factor = 1;
  int64_t offset = 0;
};

/// Storage that outlives the iterations of `loop`, and keeps only a window of `axis`.
struct Rolling {
  LoopId loop;
  size_t axis = 0;
};

/// A tensor's storage.
struct Buffer {
  TensorName name;
  Role role = Role::Let;
  Type type = Type::F32;
  Shape shape;
  OpenShape open_shape = {};
  Scope scope = Scope::Global;
  /// Where each element is kept, if not in row-major order. Stages never see it.
  std::optional<IndexMap> layout;
  Shape layout_shape;  ///< The box around what `layout` gives.
  std::vector<StrideAlignment> alignments;
  std::optional<Rolling> rolling;

  const Shape& stored_shape() const { return layout ? layout_shape : shape; }
};

/// In the order in which they were added, and found by name.
class Buffers {
 public:
  auto begin() const { return list_.begin(); }
  auto end() const { return list_.end(); }
  auto begin() { return list_.begin(); }
  auto end() { return list_.end(); }
  size_t size() const { return list_.size(); }

  bool contains(TensorName name) const { return places_.contains(name); }
  const Buffer& at(TensorName name) const { return list_[place_of(name)]; }
  Buffer& at(TensorName name) { return list_[place_of(name)]; }
  void add(Buffer buffer);
  void remove(TensorName name);

 private:
  size_t place_of(TensorName name) const;

  std::vector<Buffer> list_;
  std::map<TensorName, size_t> places_;
};

/// Computes the element of `tensor` at its axes, wherever `predicate` holds.
struct Stage {
  /// A reduction starts from its identity just before its outermost reduction loop, unless it has
  /// been decomposed into a stage that starts it and one that updates it. Padding decomposes too:
  /// the start fills in the constant, and the update stores the first side of its `select`.
  enum class Part : uint8_t { Whole, Start, Update };

  StageId id;
  TensorName tensor;
  Definition definition;
  Part part = Part::Whole;
  /// What each axis is, in terms of the loops around the stage. Steps only ever substitute into
  /// these, so the splits and fusions that made them can be read back.
  std::vector<Expr> bindings;
  std::vector<Expr> reduction_bindings;
  /// Over the loops. It makes the iteration domain exact. A conjunct guards those after it.
  Expr predicate;
  Annotations annotations;
  /// If positive, lowering spreads the stage over its block's threads, in vectors up to this wide.
  int64_t fetch_width = 0;

  bool operator==(const Stage&) const = default;
};

struct Loop;
using Node = std::variant<Loop, Stage>;

struct Loop {
  LoopId id;
  Expr var;  ///< No other loop has it.
  Expr extent;
  LoopKind kind = LoopKind::Serial;
  std::vector<Node> body;
  Annotations annotations;
  std::string intrinsic;  ///< Set on the outermost loop of a tensorized nest.

  bool operator==(const Loop&) const = default;
};

/// Where a let tensor lives is derived: in the innermost loop around all its accesses and outside
/// its own reduction loops, fresh and unwritten in each iteration.
struct Program {
  std::shared_ptr<Arena> arena;
  Target target;
  Buffers buffers;
  std::vector<Node> body;
  uint32_t ids_used = 0;  ///< Ids are never reused, so a stale one finds nothing.

  const Buffer& buffer(TensorName name) const { return buffers.at(name); }
  Buffer& buffer(TensorName name) { return buffers.at(name); }
};

}  // namespace tilesmith
