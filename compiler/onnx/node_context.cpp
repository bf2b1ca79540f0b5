#include "onnx/node_context.h"

#include <fmt/format.h>

#include <algorithm>

#include "ir/limits.h"

namespace tilesmith {
namespace {

/// Whether a tool left the attribute as a note to itself. No operator has a name that is private
/// or qualified, and the others here say where a node came from, or which memory it may reuse.
bool is_annotation(std::string_view name) {
  constexpr auto notes = std::to_array<std::string_view>(
      {"comment", "consumed_inputs", "doc_string", "name", "onnx_node_name"});
  return name.starts_with('_') || name.find_first_of(".:/") != std::string_view::npos ||
         std::ranges::count(notes, name) > 0;
}

}  // namespace

NodeContext::NodeContext(GraphScope& scope, const OnnxNode& node, int64_t opset, Inputs inputs,
                         bool widen, bool is_subtracted)
    : scope_(scope),
      node_(node),
      opset_(opset),
      inputs_(std::move(inputs)),
      widen_(widen),
      is_subtracted_(is_subtracted) {}

bool NodeContext::has_output(size_t place) const {
  return place < node_.outputs.size() && !node_.outputs[place].empty();
}

Value NodeContext::input(size_t place, Domain domain) {
  if (!has_input(place)) throw InputError(fmt::format("input {} is missing", place));
  inputs_read_.insert(place);
  const Value& value = *inputs_[place];
  if (!admits(domain, value.type)) {
    constexpr std::array domains = {"anything", "numbers", "integers",
                                    "floats",   "bools",   "integers"};
    throw InputError(fmt::format("input {} is {}, but only {} are supported", place,
                                 to_string(value), domains[static_cast<size_t>(domain)]));
  }
  return widen_ ? widened(value) : value;
}

std::optional<Value> NodeContext::optional_input(size_t place, Domain domain) {
  return has_input(place) ? std::optional(input(place, domain)) : std::nullopt;
}

Value NodeContext::input_like(size_t place, size_t other) {
  Value value = input(place);
  if (inputs_[place]->type != inputs_.at(other).value().type) {
    throw InputError(fmt::format("the types of {} and {} differ", to_string(*inputs_[other]),
                                 to_string(*inputs_[place])));
  }
  return value;
}

Value NodeContext::list_input(size_t place, Domain domain) {
  Value value = input(place, domain);
  if (value.rank() <= 1) return value;
  throw InputError(fmt::format("input {} is {}, and not a list", place, to_string(value)));
}

Array NodeContext::values_of(size_t place, Domain domain) {
  return builder().evaluate(list_input(place, domain));
}

Integers NodeContext::integers_of(size_t place) {
  const Array values = values_of(place, Domain::Integer);
  Integers integers(values.size());
  for (int64_t offset = 0; offset < values.size(); ++offset) {
    integers[offset] = values.int_at(offset);
  }
  return integers;
}

std::vector<Expr> NodeContext::elements_of(size_t place) {
  const Value list = list_input(place, Domain::Integer);
  const int64_t count = element_count(list.shape).fixed();
  if (count > static_cast<int64_t>(max_graph_nodes))
    throw InputError(fmt::format("input {} is {}, which is too long", place, to_string(list)));
  std::vector<Expr> elements(count);
  for (int64_t k = 0; k < count; ++k)
    elements[k] = as_type(Type::I64, list[std::vector(list.rank(), arena().index(k))]);
  return elements;
}

std::optional<std::vector<Expr>> NodeContext::elements_of(std::string_view name, int64_t moved,
                                                          size_t place) {
  if (opset_ >= moved) return has_input(place) ? std::optional(elements_of(place)) : std::nullopt;
  const std::optional<Integers> listed = attribute<Integers>(name);
  if (!listed) return std::nullopt;
  std::vector<Expr> elements(listed->size());
  std::ranges::transform(*listed, elements.begin(),
                         [&](int64_t number) { return arena().integer(Type::I64, number); });
  return elements;
}

Extent NodeContext::extent_of(Expr number, const std::optional<Extent>& bound) {
  return builder().extent(label(), number, bound);
}

Extents NodeContext::extents_of(size_t place) {
  input(place);
  return *extents_of({}, 0, place);
}

std::optional<Extents> NodeContext::extents_of(std::string_view name, int64_t moved, size_t place) {
  const std::optional<std::vector<Expr>> elements = elements_of(name, moved, place);
  if (!elements) return std::nullopt;
  Extents extents(elements->size());
  std::ranges::transform(*elements, extents.begin(), [&](Expr e) { return extent_of(e); });
  return extents;
}

std::optional<int64_t> NodeContext::integer_of(size_t place) {
  if (!has_input(place)) return std::nullopt;
  const Integers values = integers_of(place);
  if (values.size() == 1) return values[0];
  throw InputError(fmt::format("input {} is {}, and not a scalar", place, to_string(input(place))));
}

std::optional<Integers> NodeContext::integers_of(std::string_view name, int64_t moved,
                                                 size_t place) {
  if (opset_ < moved) return attribute<Integers>(name);
  if (!has_input(place)) return std::nullopt;
  return integers_of(place);
}

const Attribute* NodeContext::find_attribute(std::string_view name) {
  attributes_read_.emplace(name);
  const auto found = node_.attributes.find(name);
  return found == node_.attributes.end() ? nullptr : &found->second;
}

void NodeContext::wrong_kind(std::string_view name) {
  throw InputError(fmt::format("the attribute `{}` has the wrong type", name));
}

int64_t NodeContext::integer(std::string_view name, int64_t fallback) {
  return attribute<int64_t>(name).value_or(fallback);
}

double NodeContext::real(std::string_view name, double fallback) {
  // Attributes are f32, and so are their defaults.
  return attribute<double>(name).value_or(round_to(Type::F32, fallback));
}

bool NodeContext::flag(std::string_view name, bool fallback) {
  return integer(name, fallback ? 1 : 0) != 0;
}

std::string_view NodeContext::choice(std::string_view name,
                                     std::initializer_list<std::string_view> options) {
  const std::optional<std::string> given = attribute<std::string>(name);
  const auto* chosen = given ? std::ranges::find(options, *given) : options.begin();
  if (chosen != options.end()) return *chosen;
  throw InputError(
      fmt::format("`{}` is {:?}, and not one of {}", name, *given, fmt::join(options, ", ")));
}

Type NodeContext::type(std::string_view name, Type fallback) {
  const int64_t code = integer(name, 0);
  return code == 0 ? fallback : onnx_type(code);
}

Attributes NodeContext::attributes(const std::vector<std::string>& names) {
  Attributes given;
  for (const std::string& name : names) {
    if (const Attribute* found = find_attribute(name)) given.emplace(name, *found);
  }
  return given;
}

Value NodeContext::apply(std::string_view op, Inputs inputs, Attributes attributes, int64_t opset) {
  const OnnxNode part = {
      .op = std::string(op), .outputs = {"y"}, .attributes = std::move(attributes)};
  return about(fmt::format("in its {}", op),
               [&] { return scope_.apply(part, std::move(inputs), opset).front(); });
}

std::string_view NodeContext::label() const {
  return std::string_view(node_.op).substr(node_.op.rfind('.') + 1);
}

Value NodeContext::compute(const Extents& shape, const std::function<Expr(Indices)>& element) {
  const std::vector<Axis> axes = builder().axes('i', shape);
  return builder().let(label(), {.axes = axes, .value = element(variables_of(axes))});
}

Value NodeContext::reduce(const Extents& shape, Reducer reducer, const Extents& over,
                          const std::function<Expr(Indices, Indices)>& term) {
  if (over.empty()) return compute(shape, [&](Indices i) { return term(i, {}); });
  const std::vector<Axis> axes = builder().axes('i', shape);
  const std::vector<Axis> reduction_axes = builder().axes('r', over);
  return builder().let(label(), {.axes = axes,
                                 .reducer = reducer,
                                 .reduction_axes = reduction_axes,
                                 .value = term(variables_of(axes), variables_of(reduction_axes))});
}

Value NodeContext::zeros(Type type, const Extents& shape) {
  return compute(shape, [&](Indices) { return arena().number(type, 0); });
}

Value NodeContext::scan(Type type, const Extents& shape, size_t step,
                        const std::function<Expr(const Value&, Indices)>& element) {
  return scan(type, shape, step, {}, {},
              [&](const Value& self, Indices i, Indices) { return element(self, i); });
}

Value NodeContext::scan(Type type, const Extents& shape, size_t step, Reducer reducer,
                        const Extents& over,
                        const std::function<Expr(const Value&, Indices, Indices)>& term) {
  Definition definition = {.axes = axes('i', shape), .reduction_axes = axes('r', over)};
  if (!over.empty()) definition.reducer = reducer;
  definition.step = definition.axes[step].var;
  definition.value = term({&arena(), builder().own_name(), type, shape},
                          variables_of(definition.axes), variables_of(definition.reduction_axes));
  return builder().scan(label(), definition);
}

Value NodeContext::converted(const Value& value, Type type) {
  if (value.type == type) return value;
  return compute(value.shape, [&](Indices i) { return cast(type, value[i]); });
}

Value NodeContext::widened(const Value& value) {
  return is_half(value.type) ? converted(value, Type::F32) : value;
}

Outputs NodeContext::finish(Outputs outputs) {
  for (size_t place = 0; place < inputs_.size(); ++place) {
    if (has_input(place) && !inputs_read_.contains(place)) {
      throw InputError(fmt::format("input {} is not supported in opset {}", place, opset_));
    }
  }
  for (const auto& [name, value] : node_.attributes) {
    if (!attributes_read_.contains(name) && !is_annotation(name)) {
      throw InputError(
          fmt::format("the attribute {:?} is not supported in opset {}", name, opset_));
    }
  }
  if (widen_ && is_half(inputs_.front()->type)) {
    for (Value& output : outputs) {
      if (output.arena != nullptr && is_float(output.type))
        output = converted(output, inputs_.front()->type);
    }
  }
  return outputs;
}

}  // namespace tilesmith
