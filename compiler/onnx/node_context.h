// What an operator sees of its node, and how it defines tensors.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <vector>

#include "ir/operators.h"
#include "onnx/builder.h"
#include "onnx/file.h"
#include "onnx/graph_scope.h"

namespace tilesmith {

/// The newest opset whose specification the operators have been read against.
inline constexpr int64_t newest_opset = 29;

using Integers = std::vector<int64_t>;

/// Accessors throw InputError. They note what was asked for, so that an input or an attribute that
/// the operator knows nothing of is refused and not ignored.
class NodeContext {
 public:
  /// With `widen`, the operator sees f16 and bf16 inputs as f32.
  NodeContext(GraphScope& scope, const OnnxNode& node, int64_t opset, Inputs inputs, bool widen,
              bool is_subtracted);

  const std::string& op() const { return node_.op; }
  /// Whether another node takes this one's result from this one's first input.
  bool is_subtracted() const { return is_subtracted_; }
  int64_t opset() const { return opset_; }
  Arena& arena() const { return builder().arena(); }
  ModelBuilder& builder() const { return scope_.builder(); }
  GraphScope& scope() const { return scope_; }
  size_t input_count() const { return inputs_.size(); }
  bool has_input(size_t place) const { return place < inputs_.size() && inputs_[place]; }
  size_t output_count() const { return node_.outputs.size(); }
  bool has_output(size_t place) const;

  Value input(size_t place, Domain domain = Domain::Any);
  std::optional<Value> optional_input(size_t place, Domain domain = Domain::Any);
  /// One that must have the type of the input at `other`.
  Value input_like(size_t place, size_t other);
  /// The values of an input that decides a shape: a scalar or a list.
  Array values_of(size_t place, Domain domain);
  Integers integers_of(size_t place);
  /// Likewise for one number, if the node has that input.
  std::optional<int64_t> integer_of(size_t place);
  /// The attribute `name` before opset `moved`, and since then the input at `place`.
  std::optional<Integers> integers_of(std::string_view name, int64_t moved, size_t place);
  /// The elements of a scalar or a list of integers, as i64. They may be data.
  std::vector<Expr> elements_of(size_t place);
  std::optional<std::vector<Expr>> elements_of(std::string_view name, int64_t moved, size_t place);
  /// An integer with no variables, as an extent. If it depends on data, then each run reads it back
  /// between two tasks, and ends if it is negative. It is at most `bound`.
  Extent extent_of(Expr number, const std::optional<Extent>& bound = {});
  Extent read_size(const Value& scalar, const Extent& bound) {
    return extent_of(scalar[{}], bound);
  }
  /// Likewise for the elements of an input.
  Extents extents_of(size_t place);
  std::optional<Extents> extents_of(std::string_view name, int64_t moved, size_t place);

  /// `T` is one of Attribute's alternatives.
  template <class T>
  std::optional<T> attribute(std::string_view name) {
    const Attribute* found = find_attribute(name);
    if (found == nullptr) return std::nullopt;
    if (!std::holds_alternative<T>(*found)) wrong_kind(name);
    return std::get<T>(*found);
  }
  int64_t integer(std::string_view name, int64_t fallback);
  double real(std::string_view name, double fallback);
  bool flag(std::string_view name, bool fallback = false);
  /// One of `options`, of which the first is the default.
  std::string_view choice(std::string_view name, std::initializer_list<std::string_view> options);
  /// An element type. ONNX's code for none, which is 0, gives `fallback` too.
  Type type(std::string_view name, Type fallback);
  /// For an attribute that cannot change the result.
  void ignore(std::string_view name) { find_attribute(name); }
  /// Those of `names` that the node has, to be passed on to another operator.
  Attributes attributes(const std::vector<std::string>& names);

  /// The first result of another operator, as the specification of `opset` has it.
  Value apply(std::string_view op, Inputs inputs, Attributes attributes = {},
              int64_t opset = newest_opset);

  std::vector<Axis> axes(char letter, const Extents& shape) {
    return builder().axes(letter, shape);
  }
  Value compute(const Extents& shape, const std::function<Expr(Indices)>& element);
  Value reduce(const Extents& shape, Reducer reducer, const Extents& over,
               const std::function<Expr(Indices, Indices)>& term);
  Value zeros(Type type, const Extents& shape);
  /// A scan of this type along the axis `step`. Its formula gets the tensor that it defines.
  Value scan(Type type, const Extents& shape, size_t step,
             const std::function<Expr(const Value&, Indices)>& element);
  Value scan(Type type, const Extents& shape, size_t step, Reducer reducer, const Extents& over,
             const std::function<Expr(const Value&, Indices, Indices)>& term);
  Value converted(const Value& value, Type type);
  /// f16 and bf16 as f32, and anything else as it is.
  Value widened(const Value& value);

  /// Refuses what was not asked for, and rounds widened results to the first input's type.
  Outputs finish(Outputs outputs);

 private:
  /// The operator without its domain, which names its tensors.
  std::string_view label() const;
  Value list_input(size_t place, Domain domain);
  const Attribute* find_attribute(std::string_view name);
  [[noreturn]] static void wrong_kind(std::string_view name);

  GraphScope& scope_;
  const OnnxNode& node_;
  int64_t opset_;
  Inputs inputs_;
  bool widen_;
  bool is_subtracted_;
  std::set<size_t> inputs_read_;
  std::set<std::string, std::less<>> attributes_read_;
};

/// What `attribute` or `integers_of` gave for something that a node must have.
template <class T>
T required(std::optional<T> given, const std::string& name) {
  if (!given) throw InputError("`" + name + "` is missing");
  return *std::move(given);
}

}  // namespace tilesmith
