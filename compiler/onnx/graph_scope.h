// The names of one graph while it is imported: the model's own, a subgraph, or a function's body.
// Subgraphs and functions are inlined, so all scopes of a model define tensors of one workload.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "onnx/builder.h"
#include "onnx/file.h"

namespace tilesmith {

/// The inputs of a node. An optional one may be left out.
using Inputs = std::vector<std::optional<Value>>;
/// One that the operator cannot give has no arena.
using Outputs = std::vector<Value>;

/// Members throw InputError.
class GraphScope {
 public:
  /// That of the model's own graph.
  GraphScope(ModelBuilder& builder, const OnnxModel& model);

  ModelBuilder& builder() const { return builder_; }

  void bind(const std::string& name, std::optional<Value> value);
  /// Defines the nodes in their order, and returns the values of `outputs`. A name that is already
  /// bound overrides its initializer.
  Outputs define(const Arrays& initializers, const std::vector<OnnxNode>& nodes,
                 const std::vector<std::string>& outputs);

  /// `graph` may read the names of this scope.
  Outputs inline_subgraph(const OnnxGraph& graph, const Inputs& inputs);
  /// `function` sees only `inputs` and `arguments`.
  Outputs inline_function(const OnnxFunction& function, const Inputs& inputs, Attributes arguments);
  /// Defines one node by its operator's row, as that is specified for `opset`.
  Outputs apply(const OnnxNode& node, Inputs inputs, int64_t opset, bool is_subtracted = false);

  /// The node of the model's own graph that is being defined, as messages name it.
  const std::string& outermost_node() const { return root_->current_node_; }

 private:
  GraphScope(const GraphScope& parent, const GraphScope* outer, int64_t opset,
             Attributes arguments);

  Outputs define_body(const OnnxGraph& graph, const Inputs& inputs);
  void define_node(OnnxNode node, bool is_subtracted);
  void resolve_references(Attributes& attributes) const;
  std::optional<Value> look_up(const std::string& name) const;

  ModelBuilder& builder_;
  const OnnxModel& model_;
  GraphScope* root_ = this;
  const GraphScope* outer_ = nullptr;  ///< Where names that this one lacks are looked up.
  int depth_ = 0;
  int64_t opset_;
  Attributes arguments_;  ///< Of the function that this scope is in.
  std::map<std::string, std::optional<Value>> values_;

  // Kept by the root.
  std::string current_node_;
  size_t nodes_defined_ = 0;
};

}  // namespace tilesmith
