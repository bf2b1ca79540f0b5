// An ONNX graph that is being generated.
#pragma once

#include <functional>
#include <optional>
#include <set>

#include "fuzz/graph/generate.h"
#include "onnx/node_context.h"
#include "support/choices.h"

namespace tilesmith::fuzz {

/// A tensor of the graph. One with no name is an optional input that is left out.
struct Edge {
  std::string name;
  Type type = Type::F32;
  Shape shape;
  bool is_open = false;  ///< Data decides its shape, of which `shape` is only an example.

  int64_t rank() const { return std::ssize(shape); }
};

/// What a node needs of its main operand.
struct Wanted {
  Domain domain = Domain::Any;
  int64_t least_rank = 0;
  int64_t most_rank = 5;
  bool may_be_empty = true;
};

/// The importer's account of the tensors with these names. Throws what the importer throws.
std::vector<Edge> edges_named(OnnxModel model, const std::vector<std::string>& names);

class GraphBuilder {
 public:
  /// Goes on from the nodes of `model`. Throws InputError if they are not valid.
  GraphBuilder(Choices& choices, OnnxModel model, Mix mix = Mix::Networks);

  Choices& choices() const { return *choices_; }
  int64_t opset() const { return model_.opset; }
  const OnnxModel& model() const { return model_; }
  Mix mix() const { return mix_; }
  /// How many subgraphs the next node is in.
  int depth() const { return depth_; }

  bool has_open_edge() const;
  /// Whether recipes get operands whose shapes depend on data. They take those shapes for fixed, so
  /// the importer or a run may then rightly refuse the node.
  void offer_open_edges(bool offers) { offers_open_edges_ = offers; }

  Type draw_type(Domain domain);
  Shape draw_shape(int64_t rank, bool may_be_empty = false);
  /// One of `rank` axes, which since opset 11 may count from the end.
  int64_t draw_axis(int64_t rank);
  /// Some of them, in any order.
  Integers draw_axes(int64_t rank);
  /// A shape that broadcasts to `shape`.
  Shape draw_narrower(Shape shape);

  /// Mostly a recent result, so that nodes form chains.
  Edge operand(const Wanted& wanted);
  /// An earlier tensor, a new input or new weights.
  Edge tensor(Type type, const Shape& shape);
  /// Mostly known when compiling.
  Edge weights(Type type, const Shape& shape);
  Edge input(Type type, const Shape& shape);
  Edge constant(const Array& values);
  /// A list that may decide a shape. Some take nodes to compute.
  Edge integers(const Integers& values);
  Edge numbers(Type type, const Shape& shape, const std::vector<double>& values);
  /// `edge` in `type`, by a node if need be.
  Edge converted(const Edge& edge, Type type);

  /// Adds a node, and returns its first result. The importer says what that is, so it throws
  /// InputError if it refuses the node.
  Edge add(std::string_view op, const std::vector<Edge>& inputs, Attributes attributes = {},
           size_t outputs = 1);
  /// Adds a node whose result is a sequence.
  Edge add_sequence(std::string_view op, const std::vector<Edge>& inputs, Attributes attributes);
  void add_function(const std::string& op, const OnnxFunction& function) {
    model_.functions.emplace(op, function);
  }

  using Edges = std::vector<Edge>;
  /// The nodes that `fill` adds, as a subgraph. It gets an input like each of `parameters`, may
  /// read all that the graph has, and returns the outputs.
  Subgraph subgraph(Edges parameters, const std::function<Edges(const Edges&)>& fill);
  /// The newest tensor, if there is one.
  std::optional<Edge> newest() const;

  std::string fresh_name(char letter);

  /// Most results that nothing reads become outputs, and so do a few that something does.
  OnnxModel finish() &&;

 private:
  const OnnxNode& append(std::string_view op, const std::vector<Edge>& inputs,
                         Attributes attributes, size_t outputs);

  Choices* choices_;
  OnnxModel model_;
  std::vector<Edge> edges_;  ///< Inputs and results, oldest first.
  std::set<std::string> names_;
  bool offers_open_edges_ = false;
  Mix mix_;
  int depth_ = 0;
};

}  // namespace tilesmith::fuzz
