// Finding one's way in a loop program. Pointers into it last until it is changed.
#pragma once

#include <set>
#include <span>
#include <vector>

#include "ir/program.h"

namespace tilesmith {

/// Outermost first.
using LoopPath = std::vector<const Loop*>;

/// A stage and the loops around it. A depth counts those loops from the outside.
struct Site {
  const Stage* stage = nullptr;
  LoopPath loops;

  bool is_under(LoopId loop) const;
  /// Whether a reduction axis of the stage depends on the loop.
  bool reduces_over(const Loop& loop) const;
  /// Whether the loop's iterations are threads that hold terms of the same elements.
  bool reduces_across(const Loop& loop) const;
  /// Whether what the stage does can differ between the loop's iterations.
  bool varies_with(const Loop& loop) const;
  /// The number of loops outside the outermost reduction loop: all of them, if there is none.
  size_t reduction_depth() const;
  /// The number of loops that also hold other stages.
  size_t attachment_depth() const;
};

/// In the order of the program's text.
std::vector<Site> sites_of(const Program& program);
std::vector<Site> sites_of(std::span<const Node> nests);
std::optional<Site> find_site(std::span<const Node> nests, StageId stage);
inline std::optional<Site> find_site(const Program& program, StageId stage) {
  return find_site(program.body, stage);
}
/// The loops around `loop`, and then itself. Empty if there is no such loop.
LoopPath path_to(std::span<const Node> nests, LoopId loop);
inline LoopPath path_to(const Program& program, LoopId loop) {
  return path_to(program.body, loop);
}

/// The number of loops around both.
size_t shared_depth(const LoopPath& a, const LoopPath& b);

inline Axis axis_of(const Loop& loop) {
  return {loop.var, loop.extent.int_value()};
}
std::vector<Axis> axes_of(std::span<const Loop* const> loops);

/// A scan does not count as a reader of its own tensor, here or below.
bool reads(const Stage& stage, TensorName tensor);
std::vector<Site> writers_of(std::span<const Site> sites, TensorName tensor);
std::vector<Site> readers_of(std::span<const Site> sites, TensorName tensor);
std::vector<Site> writers_of(const Program& program, TensorName tensor);
std::vector<Site> readers_of(const Program& program, TensorName tensor);

/// For each tensor, the stages that write or read it, in order.
class Users {
 public:
  explicit Users(std::span<const Site> sites);
  std::span<const Site> of(TensorName tensor) const;

 private:
  std::map<TensorName, std::vector<Site>> sites_;
};

/// Each that the stage reads, once.
std::set<TensorName> inputs_of(const Stage& stage);

/// The loops in which a tensor lives: none for anything but a let.
LoopPath home_of(std::span<const Site> sites, const Buffer& buffer);

/// An expression over the axes of a stage, as one over the loops around it.
Expr in_loop_terms(const Stage& stage, Expr e);

}  // namespace tilesmith
