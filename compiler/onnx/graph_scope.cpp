#include "onnx/graph_scope.h"

#include <fmt/format.h>

#include <set>

#include "ir/limits.h"
#include "onnx/operators.h"
#include "onnx/sequences.h"
#include "support/text/encoding.h"

namespace tilesmith {
namespace {

/// Of subgraphs and calls. Only a function that calls itself comes near it.
constexpr int max_nesting = 64;

/// Lists every unsupported operator at once, so that the user need not find them one by one. A
/// subgraph has its turn when it is inlined: a branch that is never taken may hold anything.
void require_supported(const std::vector<OnnxNode>& nodes, const OnnxModel& model) {
  constexpr size_t nodes_shown = 3;
  std::map<std::string, std::vector<std::string>> unsupported;
  std::set<std::string> called;
  for (std::vector bodies = {&nodes}; !bodies.empty();) {
    const std::vector<OnnxNode>& body = *bodies.back();
    bodies.pop_back();
    for (const OnnxNode& node : body) {
      if (const auto function = model.functions.find(node.op); function != model.functions.end()) {
        if (called.insert(node.op).second) bodies.push_back(&function->second.body.nodes);
      } else if (node.op != "SplitToSequence" && find_operator(node.op) == nullptr) {
        unsupported[node.op].push_back(describe(node));
      }
    }
  }
  std::string list;
  for (auto& [op, users] : unsupported) {
    if (const size_t count = users.size(); count > nodes_shown) {
      users.resize(nodes_shown);
      users.push_back(fmt::format("and {} more", count - nodes_shown));
    }
    list += fmt::format("\n  {}: {}", printable(op), fmt::join(users, ", "));
  }
  if (!list.empty()) throw InputError("these operators are not supported:" + list);
}

}  // namespace

GraphScope::GraphScope(ModelBuilder& builder, const OnnxModel& model)
    : builder_(builder), model_(model), opset_(model.opset) {
  require_supported(model.nodes, model);
}

GraphScope::GraphScope(const GraphScope& parent, const GraphScope* outer, int64_t opset,
                       Attributes arguments)
    : builder_(parent.builder_),
      model_(parent.model_),
      root_(parent.root_),
      outer_(outer),
      depth_(parent.depth_ + 1),
      opset_(opset),
      arguments_(std::move(arguments)) {
  if (depth_ > max_nesting)
    throw InputError(fmt::format("functions and subgraphs nest more than {} deep", max_nesting));
}

void GraphScope::bind(const std::string& name, std::optional<Value> value) {
  if (!values_.emplace(name, std::move(value)).second)
    throw InputError(fmt::format("{:?} is defined twice", name));
}

std::optional<Value> GraphScope::look_up(const std::string& name) const {
  if (const auto found = values_.find(name); found != values_.end()) return found->second;
  if (outer_ != nullptr) return outer_->look_up(name);
  throw InputError(fmt::format("{:?} is used, but nothing defines it", name));
}

Outputs GraphScope::define(const Arrays& initializers, const std::vector<OnnxNode>& nodes,
                           const std::vector<std::string>& outputs) {
  if (opset_ < 1 || opset_ > newest_opset) {
    throw InputError(
        fmt::format("opset {} is not supported: the newest is {}", opset_, newest_opset));
  }
  for (const auto& [name, values] : initializers) {
    if (!values_.contains(name)) bind(name, builder_.constant(values));
  }
  std::set<std::vector<std::string>> differences;
  for (const OnnxNode& node : nodes) {
    if (node.op == "Sub") differences.insert(node.inputs);
  }
  for (const OnnxNode& node : without_sequences(nodes, outputs)) {
    const bool is_subtracted = !node.inputs.empty() && !node.outputs.empty() &&
                               differences.contains({node.inputs[0], node.outputs[0]});
    if (root_ == this) builder_.sizes().enter(current_node_ = describe(node));
    about(describe(node), [&] { define_node(node, is_subtracted); });
  }
  Outputs values;
  for (const std::string& name : outputs) values.push_back(required(look_up(name), name));
  return values;
}

void GraphScope::define_node(OnnxNode node, bool is_subtracted) {
  if (++root_->nodes_defined_ > max_graph_nodes) {
    throw InputError(
        fmt::format("with its functions inlined, the model has over {} nodes", max_graph_nodes));
  }
  resolve_references(node.attributes);
  Inputs inputs(node.inputs.size());
  for (size_t place = 0; place < inputs.size(); ++place) {
    if (!node.inputs[place].empty()) inputs[place] = look_up(node.inputs[place]);
  }
  const auto function = model_.functions.find(node.op);
  const Outputs outputs = function == model_.functions.end()
                              ? apply(node, std::move(inputs), opset_, is_subtracted)
                              : inline_function(function->second, inputs, node.attributes);
  for (size_t place = 0; place < node.outputs.size(); ++place) {
    if (node.outputs[place].empty()) continue;
    if (place >= outputs.size()) throw InputError(fmt::format("it has no output {}", place));
    if (outputs[place].arena == nullptr)
      throw InputError(fmt::format("output {} is not supported", place));
    bind(node.outputs[place], outputs[place]);
  }
}

/// A reference to an argument that has no value leaves the attribute out.
void GraphScope::resolve_references(Attributes& attributes) const {
  for (auto entry = attributes.begin(); entry != attributes.end();) {
    if (const auto* reference = std::get_if<AttributeReference>(&entry->second)) {
      if (root_ == this) throw InputError("only a function can refer to an attribute");
      const auto argument = arguments_.find(reference->name);
      if (argument == arguments_.end()) {
        entry = attributes.erase(entry);
        continue;
      }
      entry->second = argument->second;
    }
    ++entry;
  }
}

Outputs GraphScope::apply(const OnnxNode& node, Inputs inputs, int64_t opset, bool is_subtracted) {
  const OnnxOperator& op = *find_operator(node.op);
  NodeContext context(*this, node, opset, std::move(inputs),
                      op.halves == OnnxOperator::Halves::InF32, is_subtracted);
  return context.finish(op.define(context));
}

Outputs GraphScope::inline_subgraph(const OnnxGraph& graph, const Inputs& inputs) {
  if (inputs.size() != graph.inputs.size()) {
    throw InputError(fmt::format("its subgraph needs {} inputs, but has {}", inputs.size(),
                                 graph.inputs.size()));
  }
  require_supported(graph.nodes, model_);
  return GraphScope(*this, this, opset_, arguments_).define_body(graph, inputs);
}

Outputs GraphScope::inline_function(const OnnxFunction& function, const Inputs& inputs,
                                    Attributes arguments) {
  if (inputs.size() > function.body.inputs.size()) {
    throw InputError(fmt::format("it has {} inputs, but its function takes {}", inputs.size(),
                                 function.body.inputs.size()));
  }
  arguments.insert(function.defaults.begin(), function.defaults.end());
  return GraphScope(*this, nullptr, function.opset.value_or(model_.opset), std::move(arguments))
      .define_body(function.body, inputs);
}

Outputs GraphScope::define_body(const OnnxGraph& graph, const Inputs& inputs) {
  for (size_t place = 0; place < graph.inputs.size(); ++place)
    bind(graph.inputs[place], place < inputs.size() ? inputs[place] : std::nullopt);
  return define(graph.initializers, graph.nodes, graph.outputs);
}

}  // namespace tilesmith
