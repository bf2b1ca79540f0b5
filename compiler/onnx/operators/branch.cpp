// An `If` whose condition is known when compiling is the branch that it takes. Otherwise each
// branch has basic blocks of its own, and hands its results to the block after both.

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "onnx/operators.h"
#include "onnx/operators/indexing.h"

namespace tilesmith {
namespace {

struct Arm {
  Outputs results;
  size_t first_block = 0;
  size_t last_block = 0;
  Jump jump;
};

Arm define_arm(NodeContext& node, const OnnxGraph& graph, size_t first_block,
               ModelBuilder::Next next) {
  Arm arm = {.results = node.scope().inline_subgraph(graph, {}), .first_block = first_block};
  if (arm.results.empty()) throw InputError("a branch has no outputs");
  for (const Value& result : arm.results)
    arm.jump.handovers.push_back({.from = node.builder().hand_on("Arm", result)});
  arm.last_block = node.builder().end_block(arm.jump.handovers.back().from, next);
  return arm;
}

/// An extent in which the arms differ becomes a size, which each sets.
Value merged_result(ModelBuilder& builder, std::array<Arm, 2>& arms, size_t place) {
  Extents shape = arms[0].results[place].shape;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const Extent& other = arms[1].results[place].shape[axis];
    if (shape[axis] == other) continue;
    const Expr size =
        builder.sizes().add_size(fmt::format("If_{}.{}.{}", arms[0].first_block, place, axis),
                                 std::max(shape[axis].most(), other.most()));
    for (Arm& arm : arms)
      arm.jump.settings.push_back(
          {size, max(arm.results[place].shape[axis], 0).length(size.arena())});
    shape[axis] = Extent(builder.sizes(), size);
  }
  Value result = builder.parameter("If", arms[0].results[place].type, shape);
  for (Arm& arm : arms) arm.jump.handovers[place].to = result.name;
  return result;
}

/// No tensor has a rank that is open, so the choice has to be made now. Exporters write `squeeze`
/// as a test for an extent of 1. The model is then compiled for the sizes at which that holds.
bool decide_now(NodeContext& node, const Value& condition, const std::string& difference) {
  ModelBuilder& builder = node.builder();
  if (builder.can_evaluate(condition)) return builder.evaluate(condition).int_at(0) != 0;
  if (const auto sides = builder.equality_in(scalar_in(condition, "cond")))
    return equate(sides->first, sides->second);
  throw InputError(fmt::format(
      "its branches give {}, and so its condition must be known when compiling", difference));
}

Outputs if_then_else(NodeContext& node) {
  ModelBuilder& builder = node.builder();
  const Value condition = node.input(0, Domain::Bool);
  const Expr flag = scalar_in(condition, "cond");
  const Subgraph then = required(node.attribute<Subgraph>("then_branch"), "then_branch");
  const Subgraph otherwise = required(node.attribute<Subgraph>("else_branch"), "else_branch");
  const auto inlined = [&](bool holds) {
    return node.scope().inline_subgraph(holds ? *then : *otherwise, {});
  };
  if (const std::optional<Array> known = builder.folded(condition))
    return inlined(known->int_at(0) != 0);

  const ModelBuilder::Mark start = builder.mark();
  const size_t before =
      builder.end_block(builder.hand_on("Takes", node.compute({}, [&](Indices) { return flag; })),
                        ModelBuilder::Next::Inside);
  std::array<Arm, 2> arms;
  arms[0] = define_arm(node, *then, before + 1, ModelBuilder::Next::Beside);
  arms[1] = define_arm(node, *otherwise, arms[0].last_block + 1, ModelBuilder::Next::After);
  if (arms[0].results.size() != arms[1].results.size()) {
    throw InputError(fmt::format("its branches have {} and {} outputs", arms[0].results.size(),
                                 arms[1].results.size()));
  }

  Outputs results;
  for (const Value& first : arms[0].results) {
    const Value& second = arms[1].results[results.size()];
    if (first.type == second.type && first.rank() == second.rank()) {
      results.push_back(merged_result(builder, arms, results.size()));
      continue;
    }
    const std::string difference = fmt::format("{} and {}", to_string(first), to_string(second));
    if (first.type != second.type) throw InputError("its branches give " + difference);
    builder.rewind(start);
    return inlined(decide_now(node, condition, difference));
  }
  builder.jumps_of(before) = {{.to = arms[1].first_block}, {.to = arms[0].first_block}};
  for (Arm& arm : arms) {
    arm.jump.to = arms[1].last_block + 1;
    builder.jumps_of(arm.last_block) = {arm.jump};
  }
  return results;
}

constexpr auto branch_family = std::to_array<OnnxOperator>({
    {"If", if_then_else},
});

}  // namespace

std::span<const OnnxOperator> branch_operators() {
  return branch_family;
}

}  // namespace tilesmith
