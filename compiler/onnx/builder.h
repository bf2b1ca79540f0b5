// The workload of a model that is being imported.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

#include "graph/fold.h"
#include "graph/model.h"
#include "ir/workload.h"
#include "runtime/index_range.h"

namespace tilesmith {

using Indices = std::span<const Expr>;

/// A tensor, as operators see it.
struct Value {
  Arena* arena = nullptr;
  TensorName name;
  Type type = Type::F32;
  Shape shape;

  size_t rank() const { return shape.size(); }
  Expr operator[](Indices indices) const { return arena->load(name, type, indices); }
};

/// As in `f32[2, 3]`.
std::string to_string(const Value& value);

/// No name from the model enters the workload: a tensor is named by a label and a count.
class ModelBuilder {
 public:
  Arena& arena() { return *workload_.arena; }

  /// `values` are used only if the input turns out to decide a shape.
  Value input(const std::string& port, Type type, const Shape& shape, std::optional<Array> values);
  Value constant(Array values);
  Value let(std::string_view label, Definition definition);
  /// Makes `value` an output, or else a copy of it.
  TensorName output(const Value& value);

  using IndexChecks = std::vector<std::pair<Value, IndexRange>>;
  /// Has each run end with an error unless the range holds the distance in the scalar `farthest`.
  void check_indices(const Value& farthest, IndexRange range) {
    index_checks_.emplace_back(farthest, std::move(range));
  }
  const IndexChecks& index_checks() const { return index_checks_; }

  /// The values of a const.
  std::optional<Array> known(const Value& value) const;
  /// Folds `value` now, and makes consts of the inputs that it depends on. Throws InputError if one
  /// of those has no values.
  Array evaluate(const Value& value);
  /// Likewise, but nothing if it depends on an input.
  std::optional<Array> folded(const Value& value);

  /// Another one each time, for the random operators that bring none.
  uint64_t fresh_seed() { return seeds_drawn_++; }

  Workload finish() &&;

 private:
  struct Input {
    std::string port;
    std::optional<Array> values;
  };

  Value add(std::string_view label, Tensor tensor);

  Workload workload_;
  Folder folder_;
  std::map<TensorName, Input> inputs_;
  std::map<std::string, int> label_counts_;
  IndexChecks index_checks_;
  uint64_t seeds_drawn_ = 0;
};

}  // namespace tilesmith
