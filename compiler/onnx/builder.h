// The workload of a model that is being imported.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "graph/fold.h"
#include "graph/model.h"
#include "ir/workload.h"
#include "onnx/shapes/open_sizes.h"
#include "onnx/shapes/symbolic.h"
#include "runtime/index_range.h"

namespace tilesmith {

using Indices = std::span<const Expr>;

/// A tensor, as operators see it.
struct Value {
  Arena* arena = nullptr;
  TensorName name;
  Type type = Type::F32;
  Extents shape;

  size_t rank() const { return shape.size(); }
  Expr operator[](Indices indices) const { return arena->load(name, type, indices); }
};

/// As in `f32[2, 3]`.
std::string to_string(const Value& value);

/// No name from the model enters the workload: a tensor is named by a label and a count.
class ModelBuilder {
 public:
  /// Both outlive it.
  ModelBuilder(OpenSizes& sizes, Folder& folder);
  ModelBuilder(const ModelBuilder&) = delete;
  ModelBuilder& operator=(const ModelBuilder&) = delete;

  Arena& arena() { return *workload_.arena; }
  OpenSizes& sizes() { return sizes_; }
  /// One axis for each extent, named `i0`, `i1`, ... after `letter`.
  std::vector<Axis> axes(char letter, const Extents& shape);

  /// `values` are used only if the input turns out to decide a shape.
  Value input(const std::string& port, Type type, const Extents& shape,
              std::optional<Array> values);
  Value constant(Array values);
  Value let(std::string_view label, Definition definition);
  /// `definition` reads itself as `own_name()`. An equal scan is defined only once, so that the
  /// sizes that are read from two such are equal too.
  Value scan(std::string_view label, const Definition& definition);
  TensorName own_name() { return arena().tensor(".self"); }
  /// A tensor of integers or bools that holds `elements`. It is a const unless one is open.
  Value listing(Type type, const Shape& shape, const Extents& elements);
  /// Makes `value` an output, or else a copy of it.
  TensorName output(const Value& value);

  /// Has each run end with an error unless the range holds the distance in the scalar `farthest`.
  void check_indices(const Value& farthest, IndexRange range) {
    index_checks_.push_back({output(farthest), std::move(range)});
  }

  /// The values of a const.
  std::optional<Array> known(const Value& value) const;
  /// Whether `evaluate` would succeed.
  bool can_evaluate(const Value& value) const { return facts_.at(value.name).can_fold; }
  /// Folds `value` now, and makes consts of the inputs that it depends on. Throws InputError if one
  /// of those has no values, or if it depends on an open size.
  Array evaluate(const Value& value);
  /// Likewise, but nothing if it depends on an input or an open size.
  std::optional<Array> folded(const Value& value);

  // An integer `number` has no variables.

  /// Nothing if it depends on data, or cannot be told from the sizes alone.
  std::optional<Extent> known_extent(Expr number) { return symbolic_.extent_of(number); }
  /// That, or else a size that each run reads back. It ends the run if it is negative.
  Extent extent(std::string_view label, Expr number, const std::optional<Extent>& bound);
  /// A size that is read back even if it follows from others. Its readers then know nothing of
  /// those.
  Extent own_size(std::string_view label, Expr number, const std::optional<Extent>& bound);

  std::optional<std::pair<Extent, Extent>> equality_in(Expr condition) {
    return symbolic_.equality_in(condition);
  }
  /// Whether `value` depends on an input or a parameter.
  bool reads_inputs(const Value& value) const { return facts_.at(value.name).reads_inputs; }

  // Branches and loops, as in graph/control_flow.h.

  /// Where the next block lies: within a branch or a loop that begins, in the other arm of a
  /// branch, or after the one that ends.
  enum class Next : uint8_t { Inside, Beside, After };
  /// `last` is the newest tensor. Returns the number of the block that it ends.
  size_t end_block(TensorName last, Next next);
  /// Of a block that has ended.
  std::vector<Jump>& jumps_of(size_t block) { return exits_[block].jumps; }
  Value parameter(std::string_view label, Type type, const Extents& shape);
  /// A copy of `value` for a jump to take.
  TensorName hand_on(std::string_view label, const Value& value);

  /// What is made only once. A branch or a loop takes its own with it when it ends.
  struct Reusable {
    std::map<Expr, Extent> read_sizes;
    std::unordered_multimap<Expr, std::pair<Definition, Value>> scans;  ///< By their values.
  };

  /// How far the import has come.
  struct Mark {
    OpenSizes::Mark sizes;
    size_t tensors = 0;
    size_t readings = 0;
    size_t index_checks = 0;
    size_t exits = 0;
    Reusable reusable;
    size_t depth = 0;
  };
  Mark mark() const;
  /// Forgets all that has come since.
  void rewind(const Mark& mark);

  /// Another one each time, for the random operators that bring none.
  uint64_t fresh_seed() { return seeds_drawn_++; }
  /// The trip's number, an i64, in each loop around the node that is being defined.
  std::vector<Expr>& trips() { return trips_; }

  /// Gives the model all but its ports.
  void finish(Model& model) &&;

 private:
  struct Input {
    std::string port;
    std::optional<Array> values;
  };

  struct Facts {
    size_t place = 0;
    bool reads_inputs = false;
    bool can_fold = true;
    double work = 0;  ///< Along every path from the inputs.
  };

  Value add(std::string_view label, Tensor tensor);
  Facts facts_of(const Tensor& tensor) const;
  Tensor& named(TensorName name) { return workload_.tensors[facts_.at(name).place]; }
  std::optional<Extents> known_elements(const Tensor& tensor);
  [[noreturn]] void refuse_to_evaluate(TensorName name);

  OpenSizes& sizes_;
  Folder& folder_;
  Workload workload_;
  SymbolicValues symbolic_;
  std::map<TensorName, Facts> facts_;
  std::map<Expr, Extent> extents_;  ///< What each length of an axis stands for.
  Reusable reusable_;
  std::vector<SizeReading> readings_;
  std::map<TensorName, Input> inputs_;
  std::map<std::string, int> label_counts_;
  std::vector<IndexCheck> index_checks_;
  std::vector<BlockExit> exits_;
  /// For each branch or loop that the current block is in, what was reusable before it.
  std::vector<Reusable> outside_;
  uint64_t seeds_drawn_ = 0;
  std::vector<Expr> trips_;
};

}  // namespace tilesmith
