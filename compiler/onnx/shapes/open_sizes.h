// The open sizes of a model that is being imported, and what its nodes demand of them.
//
// A node may need two extents to be equal, or one to be no larger, where that is not certain. Three
// things are tried, in this order:
//
//   total == past + tokens   `total` is an input's dimension, and gives way to the other side.
//   min(n, 512) == n         It is false from 513 on, so the range of `n` ends before that.
//   n // 2 * 2 == n          It becomes a requirement, which each run checks.
//
// The first two change extents that earlier nodes have used, so the import starts again. Neither
// drops sizes at which the demand holds.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "arith/analyzer.h"
#include "graph/model.h"
#include "onnx/shapes/extent.h"

namespace tilesmith {

/// Ends an attempt to import. The OpenSizes have learnt something for the next.
struct ImportAgain {};

/// It serves all attempts to import one model. A size's label is what the user calls it.
class OpenSizes {
 public:
  const std::shared_ptr<Arena>& shared_arena() const { return arena_; }
  Arena& arena() const { return *arena_; }
  const Analyzer& analyzer() const { return analyzer_; }

  /// Adds a dimension of the inputs, if it is new. `range` is the user's.
  void declare(const std::string& label, std::optional<Interval> range);
  /// Forgets what belongs to the last attempt.
  void begin_attempt();
  /// Requirements are in the name of this node from now on.
  void enter(std::string node) { node_ = std::move(node); }
  /// Gives the model the labels and the requirements of this attempt.
  void describe_in(Model& model) const;

  /// They belong to this basic block from now on. Those of one that a run may skip say nothing of
  /// the inputs' dimensions.
  void enter_block(size_t block, bool is_conditional) {
    block_ = block;
    is_conditional_ = is_conditional;
  }
  void add_requirement(const Extent& a, const Extent& b, const std::string& complaint);

  /// How far an attempt has come.
  struct Mark {
    size_t sizes = 0;
    size_t requirements = 0;
  };
  Mark mark() const { return {labels_.size(), requirements_.size()}; }
  /// Forgets the sizes and the requirements that have come since.
  void rewind(Mark mark);
  bool has_sizes_since(Mark mark, const Extent& extent) const;

  Extent dimension(const std::string& label);
  bool depends_on_data(const Extent& extent) const {
    return has_sizes_since({.sizes = dimensions_.size()}, extent);
  }
  /// A new size that depends on data. Without a `bound`, it goes as far as a dimension does.
  Expr add_size(const std::string& label, const std::optional<Extent>& bound);

  // These may throw ImportAgain.

  /// That `a == b` or `a <= b`, as `relation` says. Returns false if that never holds.
  bool require(Op relation, const Extent& a, const Extent& b);
  /// Shortens the ranges that are not the user's until a tensor of this shape fits. Throws
  /// InputError if none does.
  void make_room(const Extents& shape);
  /// Lets `length` start from 0 if it is a dimension, unless something has ruled that out.
  void allow_empty(Expr length);

  std::string text_of(Expr length) const;
  /// How the user can make `length` a number.
  std::string advice(Expr length) const;

 private:
  struct Dimension {
    std::string label;
    Interval range = {1, max_size};
    bool is_given = false;  ///< Its range is the user's.
    bool may_be_empty = false;
    Expr replacement = {};
  };

  bool is_required(Expr left, Expr right) const;
  /// Null for a size that depends on data.
  Dimension* dimension_of(Expr size);
  Expr length_of(size_t dimension);
  Expr size_within(const std::string& name, Interval range, int64_t default_most) const;
  bool eliminate(const Extent& zero);
  bool narrow(Expr size, Expr condition);
  [[noreturn]] void start_again();

  std::shared_ptr<Arena> arena_ = std::make_shared<Arena>();
  Analyzer analyzer_;
  std::vector<Dimension> dimensions_;
  std::map<std::string, int64_t> shortened_;  ///< Where `make_room` has ended a size's range.
  size_t attempts_ = 0;

  // Of this attempt.
  std::map<std::string, std::string, std::less<>> labels_;
  std::vector<SizeRequirement> requirements_;
  std::string node_;
  size_t block_ = 0;
  bool is_conditional_ = false;
};

}  // namespace tilesmith
