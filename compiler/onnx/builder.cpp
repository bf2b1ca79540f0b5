#include "onnx/builder.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analysis/constant_nests.h"
#include "graph/dependencies.h"
#include "ir/limits.h"
#include "ir/sizes.h"
#include "ir/traverse.h"
#include "onnx/shapes/safe_reads.h"
#include "support/error.h"

namespace tilesmith {
namespace {

/// In any one tensor that a shape depends on. Real shapes take a few.
constexpr double max_shape_iterations = 1 << 24;
/// A longer tensor is not taken for a list of extents.
constexpr int64_t max_listed = 2 * max_rank;

}  // namespace

std::string to_string(const Value& value) {
  return to_string(value.type, value.shape);
}

ModelBuilder::ModelBuilder(OpenSizes& sizes, Folder& folder)
    : sizes_(sizes),
      folder_(folder),
      workload_{.arena = sizes.shared_arena()},
      symbolic_(sizes, [this](TensorName name) -> const Tensor& {
        if (facts_.at(name).can_fold && !named(name).values) evaluate({.name = name});
        return named(name);
      }) {}

std::vector<Axis> ModelBuilder::axes(char letter, const Extents& shape) {
  if (!is_open(shape) || shape.size() > max_rank) {
    Shape most(shape.size());
    std::ranges::transform(shape, most.begin(), &Extent::most);
    return axes_over(arena(), letter, most);
  }
  element_count(shape);
  std::vector<Expr> lengths;
  lengths.reserve(shape.size());
  // A tensor has a shape even at sizes that a requirement rules out.
  for (const Extent& extent : shape)
    extents_.emplace(lengths.emplace_back(max(extent, 0).length(arena())), extent);
  return axes_over(letter, lengths);
}

ModelBuilder::Facts ModelBuilder::facts_of(const Tensor& tensor) const {
  Facts facts = {.place = workload_.tensors.size(), .reads_inputs = tensor.role == Role::Input};
  facts.can_fold = !facts.reads_inputs;
  if (!tensor.definition) return facts;
  facts.can_fold =
      !depends_on_sizes(*tensor.definition) && work_of(*tensor.definition) <= max_shape_iterations;
  for (const TensorName operand : operands_of(tensor)) {
    facts.reads_inputs |= facts_.at(operand).reads_inputs;
    facts.can_fold &= facts_.at(operand).can_fold;
    facts.work += facts_.at(operand).work;
  }
  // A length that half a network works out is read back, even if its inputs are given.
  if (facts.reads_inputs) facts.work += work_of(*tensor.definition);
  facts.can_fold &= facts.work <= 4 * max_shape_iterations;
  return facts;
}

Value ModelBuilder::add(std::string_view label, Tensor tensor) {
  tensor.name = arena().tensor(fmt::format("{}_{}", label, label_counts_[std::string(label)]++));
  if (tensor.definition && tensor.definition->step)
    tensor.definition->value =
        with_tensor_renamed(tensor.definition->value, own_name(), tensor.name);
  facts_.emplace(tensor.name, facts_of(tensor));
  Value value = {&arena(), tensor.name, tensor.type, as_extents(tensor.shape)};
  std::ranges::transform(tensor.open_shape, value.shape.begin(), [&](Expr length) {
    const auto known = extents_.find(length);
    return known == extents_.end() ? Extent(sizes_, length) : known->second;
  });
  workload_.tensors.push_back(std::move(tensor));
  return value;
}

Value ModelBuilder::input(const std::string& port, Type type, const Extents& shape,
                          std::optional<Array> values) {
  Value value = parameter("Input", type, shape);
  facts_.at(value.name).can_fold = values.has_value();
  inputs_.emplace(value.name, Input{port, std::move(values)});
  return value;
}

Value ModelBuilder::constant(Array values) {
  Tensor tensor = {.role = Role::Const, .type = values.type(), .shape = values.shape()};
  tensor.values = std::move(values);
  return add("Const", std::move(tensor));
}

Value ModelBuilder::let(std::string_view label, Definition definition) {
  Tensor tensor = define({}, Role::Let, std::move(definition));
  // This spares operators the case: their index arithmetic may well divide by an extent.
  if (element_count(tensor.shape) == 0) {
    if (tensor.open_shape.empty()) return constant(Array(tensor.type, tensor.shape));
    tensor.definition = {.axes = tensor.definition->axes, .value = arena().number(tensor.type, 0)};
  }
  const Value value = add(label, std::move(tensor));
  const std::optional<Extents> elements = known_elements(named(value.name));
  return elements ? listing(value.type, fixed(value.shape), *elements) : value;
}

Value ModelBuilder::scan(std::string_view label, const Definition& definition) {
  for (auto [earlier, end] = reusable_.scans.equal_range(definition.value); earlier != end;
       ++earlier) {
    if (earlier->second.first == definition) return earlier->second.second;
  }
  Value value = let(label, definition);
  reusable_.scans.emplace(definition.value, std::pair(definition, value));
  return value;
}

/// For a short list that is worked out from open sizes. What does not vary with them is then a
/// const again, such as the last extent of `[batch, 64]`.
std::optional<Extents> ModelBuilder::known_elements(const Tensor& tensor) {
  const Facts& facts = facts_.at(tensor.name);
  if (facts.reads_inputs || facts.can_fold || is_float(tensor.type) || !tensor.open_shape.empty() ||
      element_count(tensor.shape) > max_listed)
    return std::nullopt;
  Extents elements;
  for (int64_t offset = 0; offset < element_count(tensor.shape); ++offset) {
    std::vector<Expr> indices(tensor.shape.size());
    int64_t rest = offset;
    for (size_t axis = indices.size(); axis-- > 0; rest /= tensor.shape[axis])
      indices[axis] = arena().index(rest % tensor.shape[axis]);
    const std::optional<Extent> element = known_extent(tensor.at(arena(), indices));
    if (!element) return std::nullopt;
    elements.push_back(*element);
  }
  return elements;
}

Value ModelBuilder::listing(Type type, const Shape& shape, const Extents& elements) {
  if (!is_open(elements)) {
    Array values(type, shape);
    for (int64_t k = 0; k < values.size(); ++k) values.set_int(k, elements[k].fixed());
    return constant(values);
  }
  const std::vector<Axis> own = axes_over(arena(), 'i', shape);
  Expr offset = arena().index(0);
  for (const Axis& axis : own) offset = offset.is(0) ? axis.var : offset * axis.extent + axis.var;
  Expr value = elements.back().length(arena());
  for (int64_t k = std::ssize(elements) - 1; k-- > 0;)
    value = select(eq(offset, k), elements[k].length(arena()), value);
  return add("Sizes", define({}, Role::Let, {.axes = own, .value = cast(type, value)}));
}

TensorName ModelBuilder::output(const Value& value) {
  Tensor& tensor = named(value.name);
  if (tensor.role == Role::Let) {
    tensor.role = Role::Output;
    return tensor.name;
  }
  return hand_on("Output", value);
}

Value ModelBuilder::parameter(std::string_view label, Type type, const Extents& shape) {
  const std::vector<Axis> own = axes('i', shape);
  return add(label, {.role = Role::Input,
                     .type = type,
                     .shape = extents_of(own),
                     .open_shape = open_shape_of(own)});
}

TensorName ModelBuilder::hand_on(std::string_view label, const Value& value) {
  const std::vector<Axis> own = axes('i', value.shape);
  return add(label, define({}, Role::Output, {.axes = own, .value = value[variables_of(own)]}))
      .name;
}

size_t ModelBuilder::end_block(TensorName last, Next next) {
  invariant(last == workload_.tensors.back().name, "a block does not end with its last tensor");
  exits_.push_back({.last = last});
  if (next == Next::Inside) outside_.push_back(reusable_);
  reusable_ = outside_.back();
  if (next == Next::After) outside_.pop_back();
  sizes_.enter_block(exits_.size(), !outside_.empty());
  parameter("Block", Type::Bool, {});
  return exits_.size() - 1;
}

ModelBuilder::Mark ModelBuilder::mark() const {
  return {sizes_.mark(),    workload_.tensors.size(),
          readings_.size(), index_checks_.size(),
          exits_.size(),    reusable_,
          outside_.size()};
}

void ModelBuilder::rewind(const Mark& mark) {
  sizes_.rewind(mark.sizes);
  workload_.tensors.resize(mark.tensors);
  readings_.resize(mark.readings);
  index_checks_.resize(mark.index_checks);
  exits_.resize(mark.exits);
  reusable_ = mark.reusable;
  outside_.resize(mark.depth);
  sizes_.enter_block(exits_.size(), !outside_.empty());
}

std::optional<Array> ModelBuilder::known(const Value& value) const {
  return workload_.tensors[facts_.at(value.name).place].values;
}

void ModelBuilder::refuse_to_evaluate(TensorName name) {
  const Tensor& tensor = named(name);
  for (const TensorName operand : operands_of(tensor)) {
    if (!facts_.at(operand).can_fold) refuse_to_evaluate(operand);
  }
  if (tensor.role == Role::Input && !inputs_.contains(name))
    throw InputError("it needs to know, when compiling, a value that a branch or a loop makes");
  if (tensor.role == Role::Input) {
    throw InputError(fmt::format("its shape depends on the values of the input {:?}, so give those",
                                 inputs_.at(name).port));
  }
  const Sizes open = sizes_of(Workload{.arena = workload_.arena, .tensors = {tensor}});
  if (!open.empty()) Extent(sizes_, open.begin()->second).fixed();
  throw InputError(fmt::format("its shape depends on {}, which is too much to compute for one",
                               to_string(tensor.type, tensor.shape)));
}

Array ModelBuilder::evaluate(const Value& value) {
  if (!can_evaluate(value)) refuse_to_evaluate(value.name);
  std::set<size_t> places;
  for (std::vector pending = {value.name}; !pending.empty();) {
    const Tensor& tensor = named(pending.back());
    pending.pop_back();
    if (!tensor.values && places.insert(facts_.at(tensor.name).place).second)
      std::ranges::copy(operands_of(tensor), std::back_inserter(pending));
  }
  for (const size_t place : places) {
    Tensor& tensor = workload_.tensors[place];
    if (tensor.definition) {
      folder_.fold(workload_, place);
    } else {
      tensor.role = Role::Const;
      tensor.values = inputs_.at(tensor.name).values;
    }
    facts_.at(tensor.name).reads_inputs = false;
  }
  return *known(value);
}

std::optional<Array> ModelBuilder::folded(const Value& value) {
  const auto is_input = [&](TensorName name) { return named(name).role == Role::Input; };
  if (!can_evaluate(value) || std::ranges::any_of(needed_for(workload_, {value.name}), is_input))
    return std::nullopt;
  return evaluate(value);
}

Extent ModelBuilder::extent(std::string_view label, Expr number,
                            const std::optional<Extent>& bound) {
  if (const std::optional<Extent> known = known_extent(number)) return *known;
  return own_size(label, number, bound);
}

Extent ModelBuilder::own_size(std::string_view label, Expr number,
                              const std::optional<Extent>& bound) {
  number = as_type(Type::I64, symbolic_.with_originals(number));
  if (const auto earlier = reusable_.read_sizes.find(number); earlier != reusable_.read_sizes.end())
    return earlier->second;
  const Value value = add(label, define({}, Role::Let, {.value = number}));
  if (can_evaluate(value)) return evaluate(value).int_at(0);
  readings_.push_back({sizes_.add_size(value.name.str(), bound), output(value)});
  return reusable_.read_sizes[number] = Extent(sizes_, readings_.back().size);
}

void ModelBuilder::finish(Model& model) && {
  model.index_checks = std::move(index_checks_);
  model.exits = std::move(exits_);
  model.readings = std::move(readings_);
  sizes_.describe_in(model);
  model.workload = with_safe_reads(std::move(workload_));
  separate_blocks(model.workload, model.exits);
}

}  // namespace tilesmith
