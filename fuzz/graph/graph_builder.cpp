#include "fuzz/graph/graph_builder.h"

#include <algorithm>

#include "driver/inputs.h"
#include "fuzz/graph/open_dimensions.h"
#include "ir/sizes.h"
#include "onnx/import.h"
#include "onnx/node_order.h"
#include "onnx/operators/indexing.h"

namespace tilesmith::fuzz {
namespace {

/// Larger weights are inputs, which take no room in the case.
constexpr int64_t most_constant_bytes = 4096;
constexpr int64_t most_input_elements = 1200;

}  // namespace

std::vector<Edge> edges_named(OnnxModel model, const std::vector<std::string>& names) {
  if (names.empty()) return {};
  model.outputs = names;
  const Model imported = import_model(model);
  const SizeValues sizes = with_small_sizes(imported);
  std::vector<Edge> edges;
  edges.reserve(names.size());
  for (const auto& [name, tensor] : imported.outputs) {
    const Tensor& own = imported.workload[tensor];
    edges.push_back({name, own.type, shape_at(own, sizes), !own.open_shape.empty()});
  }
  return edges;
}

GraphBuilder::GraphBuilder(Choices& choices, OnnxModel model, Mix mix)
    : choices_(&choices), model_(std::move(model)), mix_(mix) {
  std::vector<std::string> tensors;
  tensors.reserve(model_.inputs.size());
  for (const OnnxInput& input : model_.inputs) tensors.push_back(input.name);
  for (const auto& [name, values] : model_.initializers) names_.insert(name);
  for (const OnnxNode& node : model_.nodes) {
    names_.insert(node.outputs.begin(), node.outputs.end());
    if (node.op != "SplitToSequence") tensors = joined(tensors, node.outputs);
  }
  std::erase(tensors, "");
  names_.insert(tensors.begin(), tensors.end());
  edges_ = edges_named(model_, tensors);
}

bool GraphBuilder::has_open_edge() const {
  return std::ranges::any_of(edges_, &Edge::is_open);
}

Type GraphBuilder::draw_type(Domain domain) {
  if (admits(domain, Type::F32) && !choices_->chance(1, 3)) return Type::F32;
  std::vector<Type> types;
  for (const Type type : data_types) {
    if (admits(domain, type) && (type != Type::BF16 || opset() >= 13)) types.push_back(type);
  }
  return choices_->pick(types);
}

Shape GraphBuilder::draw_shape(int64_t rank, bool may_be_empty) {
  Shape shape(rank);
  for (int64_t& extent : shape)
    extent = choices_->pick({1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 9, 12, 16, 17, 33, 70});
  while (element_count(shape) > most_input_elements)
    shape[choices_->below(rank)] = choices_->between(1, 3);
  if (may_be_empty && rank > 0 && choices_->chance(1, 30)) shape[choices_->below(rank)] = 0;
  return shape;
}

int64_t GraphBuilder::draw_axis(int64_t rank) {
  return choices_->between(opset() >= 11 ? -rank : 0, rank - 1);
}

Integers GraphBuilder::draw_axes(int64_t rank) {
  Integers axes;
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (!choices_->chance(1, 2)) continue;
    const int64_t named = opset() >= 11 && choices_->chance(1, 3) ? axis - rank : axis;
    axes.insert(axes.begin() + choices_->between(0, std::ssize(axes)), named);
  }
  return axes;
}

Shape GraphBuilder::draw_narrower(Shape shape) {
  if (!choices_->chance(1, 2)) return shape;
  for (int64_t& extent : shape) extent = choices_->chance(1, 3) ? 1 : extent;
  return slice_of(shape, choices_->chance(1, 2) ? choices_->below(shape.size() + 1) : 0);
}

Edge GraphBuilder::operand(const Wanted& wanted) {
  for (size_t place = edges_.size(); place-- > 0;) {
    Edge edge = edges_[place];
    if (edge.is_open && !offers_open_edges_) continue;
    if (edge.rank() < wanted.least_rank || edge.rank() > wanted.most_rank ||
        (element_count(edge.shape) == 0 && !wanted.may_be_empty) || choices_->chance(1, 4)) {
      continue;
    }
    if (admits(wanted.domain, edge.type)) return edge;
    if (choices_->chance(1, 2)) return converted(edge, draw_type(wanted.domain));
  }
  const int64_t rank = std::clamp<int64_t>(choices_->pick({1, 2, 2, 3, 3, 4, 4, 4, 5, 0}),
                                           wanted.least_rank, wanted.most_rank);
  const Type type = draw_type(wanted.domain);
  const Shape shape = draw_shape(rank, wanted.may_be_empty);
  return choices_->chance(1, 10) ? weights(type, shape) : input(type, shape);
}

Edge GraphBuilder::tensor(Type type, const Shape& shape) {
  for (size_t place = edges_.size(); place-- > 0;) {
    const Edge& edge = edges_[place];
    if (edge.is_open && !offers_open_edges_) continue;
    if (edge.type == type && edge.shape == shape && choices_->chance(1, 2)) return edge;
  }
  return choices_->chance(1, 2) ? weights(type, shape) : input(type, shape);
}

Edge GraphBuilder::weights(Type type, const Shape& shape) {
  if (byte_count(type, shape) > most_constant_bytes || choices_->chance(1, 8)) {
    return input(type, shape);
  }
  const auto style = choices_->chance(1, 8)
                         ? choices_->pick(value_styles)
                         : value_styles.at(choices_->weighted(std::array{12U, 6U, 1U}));
  return constant(generate_values(type, shape, style, choices_->bits()));
}

Edge GraphBuilder::input(Type type, const Shape& shape) {
  model_.inputs.push_back(declaration_of(fresh_name('x'), type, shape));
  return edges_.emplace_back(model_.inputs.back().name, type, shape);
}

Edge GraphBuilder::constant(const Array& values) {
  Edge edge = {fresh_name('c'), values.type(), values.shape()};
  if (opset() >= 9 && choices_->chance(1, 8)) {
    model_.nodes.push_back(
        {.op = "Constant", .outputs = {edge.name}, .attributes = {{"value", values}}});
  } else {
    model_.initializers.emplace(edge.name, values);
  }
  return edge;
}

Edge GraphBuilder::integers(const Integers& values) {
  const bool is_computed = choices_->chance(1, 16);
  Array list(Type::I64, {std::ssize(values)});
  for (int64_t k = 0; k < list.size(); ++k) {
    list.set_int(k,
                 is_computed ? static_cast<int64_t>(-static_cast<uint64_t>(values[k])) : values[k]);
  }
  return is_computed ? add("Neg", {constant(list)}) : constant(list);
}

Edge GraphBuilder::numbers(Type type, const Shape& shape, const std::vector<double>& values) {
  Array array(type, shape);
  for (int64_t offset = 0; offset < array.size(); ++offset) {
    const double value = values[offset % values.size()];
    if (is_float(type)) {
      array.set_float(offset, value);
    } else {
      array.set_int(offset, static_cast<int64_t>(value));
    }
  }
  return constant(array);
}

Edge GraphBuilder::converted(const Edge& edge, Type type) {
  return edge.type == type ? edge : add("Cast", {edge}, {{"to", int64_t{onnx_code(type)}}});
}

const OnnxNode& GraphBuilder::append(std::string_view op, const std::vector<Edge>& inputs,
                                     Attributes attributes, size_t outputs) {
  OnnxNode node = {.op = std::string(op), .attributes = std::move(attributes)};
  for (const Edge& input : inputs) node.inputs.push_back(input.name);
  while (!node.inputs.empty() && node.inputs.back().empty()) node.inputs.pop_back();
  while (node.outputs.size() < outputs) node.outputs.push_back(fresh_name('t'));
  return model_.nodes.emplace_back(std::move(node));
}

Edge GraphBuilder::add(std::string_view op, const std::vector<Edge>& inputs, Attributes attributes,
                       size_t outputs) {
  model_.outputs = append(op, inputs, std::move(attributes), outputs).outputs;
  const std::vector<Edge> results = edges_named(model_, model_.outputs);
  // The first result is the one most worth going on from.
  edges_.insert(edges_.end(), results.rbegin(), results.rend());
  return results.front();
}

Edge GraphBuilder::add_sequence(std::string_view op, const std::vector<Edge>& inputs,
                                Attributes attributes) {
  return {.name = append(op, inputs, std::move(attributes), 1).outputs.front()};
}

Subgraph GraphBuilder::subgraph(Edges parameters, const std::function<Edges(const Edges&)>& fill) {
  const auto outer_nodes = std::ssize(model_.nodes);
  const auto outer_inputs = std::ssize(model_.inputs);
  const auto outer_edges = std::ssize(edges_);
  // While it is filled, it is part of this graph, so that the importer can tell its shapes.
  OnnxGraph inner;
  // ONNX Runtime needs the ranks. The extents may yet be opened.
  const auto declare = [&](const Edge& port) {
    inner.declared[port.name] = {port.name, port.type, std::vector<Dimension>(port.rank())};
  };
  for (Edge& parameter : parameters) {
    parameter.name = input(parameter.type, parameter.shape).name;
    edges_.back().is_open = parameter.is_open;
    inner.inputs.push_back(parameter.name);
    declare(parameter);
  }
  ++depth_;
  for (Edge result : fill(parameters)) {
    result.name = append("Identity", {result}, {}, 1).outputs.front();
    inner.outputs.push_back(result.name);
    declare(result);
  }
  --depth_;
  inner.nodes.assign(model_.nodes.begin() + outer_nodes, model_.nodes.end());
  model_.nodes.resize(outer_nodes);
  const auto own_inputs = model_.inputs.begin() + outer_inputs;
  model_.inputs.erase(own_inputs, own_inputs + std::ssize(parameters));
  edges_.erase(edges_.begin() + outer_edges, edges_.end());
  return std::make_shared<const OnnxGraph>(std::move(inner));
}

std::optional<Edge> GraphBuilder::newest() const {
  return edges_.empty() ? std::nullopt : std::optional(edges_.back());
}

OnnxModel GraphBuilder::finish() && {
  const std::set<std::string> read = names_read_by(model_.nodes);
  model_.outputs.clear();
  for (const Edge& edge : edges_) {
    const bool is_wanted =
        read.contains(edge.name) ? choices_->chance(1, 12) : !choices_->chance(1, 8);
    if (is_wanted || &edge == &edges_.back()) model_.outputs.push_back(edge.name);
  }
  if (choices_->chance(1, 30)) {
    const std::string twice = choices_->pick(model_.outputs);
    model_.outputs.insert(model_.outputs.begin(), twice);
  }
  return std::move(model_);
}

std::string GraphBuilder::fresh_name(char letter) {
  for (size_t number = 0;; ++number) {
    const auto [name, is_new] = names_.insert(letter + std::to_string(number));
    if (is_new) return *name;
  }
}

}  // namespace tilesmith::fuzz
