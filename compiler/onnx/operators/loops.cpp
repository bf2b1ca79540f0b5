// `Loop` and `Scan`. A body is compiled once, and the plan repeats its calls.

#include <fmt/format.h>

#include <algorithm>

#include "onnx/operators.h"
#include "onnx/operators/indexing.h"
#include "onnx/operators/repetition.h"

namespace tilesmith {
namespace {

Outputs inputs_from(NodeContext& node, size_t first) {
  Outputs values;
  for (size_t place = first; place < node.input_count(); ++place)
    values.push_back(node.input(place));
  return values;
}

/// The results of a body, of which the first `carried` are carried on.
Trip trip_of(const Outputs& results, size_t carried) {
  if (results.size() < carried) {
    throw InputError(
        fmt::format("it carries {} values, but its body gives only {}", carried, results.size()));
  }
  return {.next = slice_of(results, 0, carried), .rows = slice_of(results, carried)};
}

/// Null if it is known to be true.
Expr loop_condition(NodeContext& node, const Value& condition) {
  if (condition.type != Type::Bool)
    throw InputError(fmt::format("its condition is {}, and not a bool", to_string(condition)));
  const Expr flag = scalar_in(condition, "cond");
  const std::optional<Array> known = node.builder().folded(condition);
  return known && known->int_at(0) != 0 ? Expr() : flag;
}

/// A body may declare its first two inputs as lists of one element.
Value as_declared(NodeContext& node, const OnnxGraph& body, size_t place, Expr value) {
  const auto declared = body.declared.find(body.inputs[place]);
  const bool is_list = declared != body.declared.end() && declared->second.shape &&
                       declared->second.shape->size() == 1;
  return node.compute(Extents(is_list ? 1 : 0, Extent(1)), [&](Indices) { return value; });
}

Outputs loop_operator(NodeContext& node) {
  const Subgraph body = required(node.attribute<Subgraph>("body"), "body");
  if (body->inputs.size() < 2 || body->outputs.empty())
    throw InputError("its body must take a trip's number and a condition, and give a condition");
  Repetition loop = {.initial = inputs_from(node, 2)};
  if (const std::optional<Value> limit = node.optional_input(0, Domain::Integer)) {
    loop.limit = as_type(Type::I64, scalar_in(*limit, "M"));
    if (!node.builder().reads_inputs(*limit))
      loop.known_limit = node.builder().known_extent(loop.limit);
  }
  if (const std::optional<Value> condition = node.optional_input(1))
    loop.enters = loop_condition(node, *condition);
  loop.body = [&](const Value& number, const Outputs& carried) {
    // A trip is taken only if the condition holds.
    Inputs inputs = {as_declared(node, *body, 0, number[{}]),
                     as_declared(node, *body, 1, node.arena().number(Type::Bool, 1))};
    inputs.insert(inputs.end(), carried.begin(), carried.end());
    const Outputs results = node.scope().inline_subgraph(*body, inputs);
    Trip trip = trip_of(slice_of(results, 1), carried.size());
    trip.goes_on = loop_condition(node, results[0]);
    if (!trip.goes_on && !loop.limit)
      throw InputError("it has no `M`, and its body's condition is always true, so it never ends");
    return trip;
  };
  return define_loop(node, loop);
}

/// A tensor that is walked along an axis.
struct Walked {
  Value value;
  size_t axis = 0;
  bool is_reversed = false;
};

Value slice_at(NodeContext& node, const Value& x, size_t axis, Expr place) {
  Extents shape = x.shape;
  shape.erase(shape.begin() + static_cast<ptrdiff_t>(axis));
  if (x.shape[axis] == 0) return node.zeros(x.type, shape);
  return node.compute(shape, [&](Indices i) {
    std::vector<Expr> source = slice_of(i, 0);
    source.insert(source.begin() + static_cast<ptrdiff_t>(axis),
                  clamped_index(place, x.shape[axis]));
    return x[source];
  });
}

/// The last states, and then the stacks, over the first `length` steps of each of `walked`.
Outputs scanned(NodeContext& node, const OnnxGraph& body, const Outputs& states,
                const std::vector<Walked>& walked, const Extent& length) {
  Repetition loop = counted_to(node, length, states);
  loop.body = [&](const Value& number, const Outputs& carried) {
    Inputs inputs(carried.begin(), carried.end());
    for (const auto& [value, axis, is_reversed] : walked) {
      const Expr place = is_reversed ? loop.limit - number[{}] - 1 : number[{}];
      inputs.emplace_back(slice_at(node, value, axis, place));
    }
    return trip_of(node.scope().inline_subgraph(body, inputs), carried.size());
  };
  return define_loop(node, loop);
}

/// An attribute with a number for each of `count` tensors. They are 0 by default.
Integers one_for_each(NodeContext& node, std::string_view name, size_t count) {
  Integers list = node.attribute<Integers>(name).value_or(Integers(count, 0));
  if (list.size() != count)
    throw InputError(fmt::format("`{}` has {} numbers, and not {}", name, list.size(), count));
  if (name.ends_with("directions") &&
      std::ranges::any_of(list, [](int64_t way) { return way != 0 && way != 1; }))
    throw InputError(fmt::format("`{}` may hold only 0 and 1", name));
  return list;
}

void require_same_extent(const Value& value, size_t axis, const Extent& extent) {
  if (equate(value.shape[axis], extent)) return;
  throw InputError(
      fmt::format("axis {} of {} must have {} elements", axis, to_string(value), extent));
}

/// Opset 8 scans each entry of a batch on its own, as far as `sequence_lens` says. Zeros follow.
Outputs scan_batches(NodeContext& node, const OnnxGraph& body, const Outputs& states,
                     const Outputs& sequences) {
  const Integers directions = one_for_each(node, "directions", sequences.size());
  const std::optional<Value> lengths = node.optional_input(0, Domain::Integer);
  for (const Value& sequence : sequences) require_rank(sequence, 2);
  const Extent batch = sequences[0].shape[0];
  const Extent longest = sequences[0].shape[1];
  for (const Value& sequence : sequences) require_same_extent(sequence, 1, longest);
  for (const Value& value : joined(states, sequences)) {
    require_rank(value, 1);
    require_same_extent(value, 0, batch);
  }
  if (lengths) require_shape(*lengths, "sequence_lens", {batch});

  Repetition entries = counted_to(node, batch, {});
  entries.body = [&](const Value& entry, const Outputs&) {
    const auto own = [&](const Value& value) { return slice_at(node, value, 0, entry[{}]); };
    const Extent length = lengths ? node.read_size(own(*lengths), longest) : longest;
    ensure_at_most(length, longest);
    Outputs initial(states.size());
    std::ranges::transform(states, initial.begin(), own);
    std::vector<Walked> walked;
    walked.reserve(sequences.size());
    for (const Value& sequence : sequences)
      walked.push_back({own(sequence), 0, directions[walked.size()] == 1});
    Trip trip = {.rows = scanned(node, body, initial, walked, length)};
    for (Value& stack : std::span(trip.rows).subspan(lengths ? states.size() : trip.rows.size())) {
      stack = node.compute(joined({longest}, slice_of(stack.shape, 1)), [&](Indices i) {
        return select(lt(i[0], length), stack[i], node.arena().number(stack.type, 0));
      });
    }
    return trip;
  };
  return define_loop(node, entries);
}

/// With the first axis of `stack` in the place `axis`.
Value laid_out(NodeContext& node, const Value& stack, size_t axis, bool is_reversed) {
  if (axis == 0 && !is_reversed) return stack;
  Extents shape = slice_of(stack.shape, 1);
  shape.insert(shape.begin() + static_cast<ptrdiff_t>(axis), stack.shape[0]);
  return node.compute(shape, [&](Indices i) {
    const Expr step = is_reversed ? plus(-i[axis], stack.shape[0] - 1) : i[axis];
    return stack[joined(joined({step}, slice_of(i, 0, axis)), slice_of(i, axis + 1))];
  });
}

Outputs scan_operator(NodeContext& node) {
  const Subgraph body = required(node.attribute<Subgraph>("body"), "body");
  const Outputs inputs = inputs_from(node, node.opset() < 9 ? 1 : 0);
  const int64_t count = required(node.attribute<int64_t>("num_scan_inputs"), "num_scan_inputs");
  if (count < 1 || count > std::ssize(inputs)) {
    throw InputError(
        fmt::format("`num_scan_inputs` is {}, but must be from 1 to {}", count, inputs.size()));
  }
  const Outputs states = slice_of(inputs, 0, inputs.size() - count);
  const Outputs sequences = slice_of(inputs, states.size());
  if (node.opset() < 9) return scan_batches(node, *body, states, sequences);

  const Integers axes = one_for_each(node, "scan_input_axes", count);
  const Integers directions = one_for_each(node, "scan_input_directions", count);
  std::vector<Walked> walked;
  walked.reserve(count);
  for (const Value& sequence : sequences) {
    const size_t place = walked.size();
    walked.push_back({sequence, axis_in(axes[place], sequence.rank()), directions[place] == 1});
    require_same_extent(sequence, walked[place].axis, sequences[0].shape[walked[0].axis]);
  }
  Outputs results = scanned(node, *body, states, walked, sequences[0].shape[walked[0].axis]);
  const std::span stacks = std::span(results).subspan(states.size());
  const Integers places = one_for_each(node, "scan_output_axes", stacks.size());
  const Integers ways = one_for_each(node, "scan_output_directions", stacks.size());
  for (size_t k = 0; k < stacks.size(); ++k)
    stacks[k] = laid_out(node, stacks[k], axis_in(places[k], stacks[k].rank()), ways[k] == 1);
  return results;
}

constexpr auto loop_family = std::to_array<OnnxOperator>({
    {"Loop", loop_operator},
    {"Scan", scan_operator},
});

}  // namespace

std::span<const OnnxOperator> loop_operators() {
  return loop_family;
}

}  // namespace tilesmith
