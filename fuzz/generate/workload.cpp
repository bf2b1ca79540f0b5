#include "fuzz/generate/workload.h"

#include <algorithm>
#include <array>

#include "fuzz/generate/families.h"

namespace tilesmith::fuzz {
namespace {

constexpr size_t max_rank = 5;

struct Family {
  void (*add)(WorkloadBuilder& builder, const Tensor& x);
  unsigned weight;
  int most_stages = 1;
  size_t least_rank = 1;
  size_t most_rank = max_rank;
  bool takes_empty = false;
  /// The type that a new input for it should have, if it has a favourite.
  std::optional<Type> type;
};

constexpr std::array families = std::to_array<Family>({
    {.add = add_elementwise, .weight = 12, .least_rank = 0, .takes_empty = true},
    {.add = add_join, .weight = 9, .least_rank = 0, .takes_empty = true},
    {.add = add_clamp, .weight = 3, .least_rank = 0, .takes_empty = true},
    {.add = add_cast, .weight = 3, .least_rank = 0, .takes_empty = true},
    {.add = add_data_division, .weight = 3, .least_rank = 0, .takes_empty = true},
    {.add = add_nibbles, .weight = 1},
    {.add = add_index_arithmetic, .weight = 10},
    {.add = add_transpose, .weight = 4, .least_rank = 2, .takes_empty = true},
    {.add = add_broadcast, .weight = 4, .least_rank = 0, .most_rank = 4, .takes_empty = true},
    {.add = add_reshape, .weight = 4},
    {.add = add_slice, .weight = 5},
    {.add = add_padding, .weight = 5, .takes_empty = true},
    {.add = add_concatenation, .weight = 2, .takes_empty = true},
    {.add = add_gather, .weight = 3},
    {.add = add_scramble, .weight = 4},
    {.add = add_reduction, .weight = 9, .takes_empty = true},
    {.add = add_argmax, .weight = 2, .takes_empty = true},
    {.add = add_matmul, .weight = 9, .takes_empty = true, .type = Type::F32},
    {.add = add_byte_dot_product, .weight = 2, .most_stages = 2, .type = Type::U8},
    {.add = add_bf16_dot_product, .weight = 2, .most_stages = 2, .type = Type::BF16},
    {.add = add_tile_product, .weight = 6, .most_stages = 2, .least_rank = 0, .type = Type::F32},
    {.add = add_softmax, .weight = 2, .most_stages = 4, .type = Type::F32},
    {.add = add_normalization, .weight = 2, .most_stages = 3, .type = Type::F32},
    {.add = add_scan, .weight = 6},
    {.add = add_coupled_scans, .weight = 2, .most_stages = 3},
    {.add = add_fold, .weight = 3, .most_stages = 4, .most_rank = 4, .takes_empty = true},
    {.add = add_scatter, .weight = 5},
    {.add = add_stencil, .weight = 9},
    {.add = add_pooling, .weight = 4, .most_stages = 2},
    {.add = add_convolution, .weight = 6, .most_stages = 2, .least_rank = 2},
    {.add = add_winograd, .weight = 1, .most_stages = 5, .least_rank = 2, .type = Type::F32},
});

bool takes(const Family& family, const Tensor& x) {
  return x.shape.size() >= family.least_rank && x.shape.size() <= family.most_rank &&
         (family.takes_empty || element_count(x.shape) > 0);
}

Tensor new_source(WorkloadBuilder& builder, const Family& family) {
  Choices& choices = builder.choices;
  const size_t rank = std::clamp(choices.weighted(std::array{1U, 6U, 14U, 8U, 4U, 2U}),
                                 family.least_rank, family.most_rank);
  Shape shape = draw_shape(choices, rank, builder.elements());
  if (family.takes_empty && rank > 0 && choices.chance(1, 25)) shape[choices.below(rank)] = 0;
  return builder.operand(family.type && !choices.chance(1, 3) ? *family.type : draw_type(choices),
                         shape);
}

/// Mostly the last stage, so that graphs are deep. An earlier tensor makes a branch.
std::optional<Tensor> old_source(WorkloadBuilder& builder) {
  if (builder.tensors().empty() || builder.choices.chance(1, 16)) return std::nullopt;
  const Tensor& last = builder.tensors().back();
  const bool has_shrunk = element_count(last.shape) * 8 < builder.elements();
  Tensor x = builder.choices.chance(has_shrunk ? 3 : 1, 6) ? builder.choices.pick(builder.tensors())
                                                           : last;
  if (element_count(x.shape) > 4 * builder.elements()) return std::nullopt;
  return x;
}

void add_family(WorkloadBuilder& builder, int most_stages = max_stages) {
  const std::optional<Tensor> x = old_source(builder);
  std::array<unsigned, families.size()> weights{};
  std::ranges::transform(families, weights.begin(), [&](const Family& family) {
    const bool fits = builder.stage_count() + family.most_stages <= most_stages;
    return fits && (!x || takes(family, *x)) ? family.weight : 0;
  });
  if (std::ranges::max(weights) == 0) return;
  const Family& family = families[builder.choices.weighted(weights)];
  family.add(builder, x ? *x : new_source(builder, family));
}

}  // namespace

Workload generate_workload(Choices& choices) {
  const auto stages =
      static_cast<int>(1 + choices.weighted(std::array{3U, 5U, 8U, 5U, 3U, 1U, 1U, 1U}));
  // Only a large tensor leaves the stack, and takes a place in the workspace.
  WorkloadBuilder builder(
      choices, {}, choices.chance(1, 24) ? 2048 : choices.pick({24, 256, 384, 384, 512, 640}));
  while (builder.stage_count() < stages) add_family(builder);
  return std::move(builder).finish();
}

Workload generate_large_workload(Choices& choices) {
  const bool is_long = choices.chance(1, 64);
  WorkloadBuilder builder(choices, {}, is_long ? 64 : int64_t{1} << choices.between(13, 18));
  const int64_t stages = is_long ? choices.between(100, 200) : choices.between(1, 3);
  while (builder.stage_count() < stages) add_family(builder, is_long ? INT_MAX : max_stages);
  return std::move(builder).finish();
}

Workload with_rule_instances(Choices& choices, Workload workload, std::span<const Expr> patterns) {
  WorkloadBuilder builder(choices, std::move(workload), 384);
  if (builder.stage_count() < max_stages) {
    const Family needs{};
    const std::optional<Tensor> x = old_source(builder);
    add_rule_instances(builder, x && takes(needs, *x) ? *x : new_source(builder, needs), patterns);
  }
  return std::move(builder).finish();
}

Workload extend_workload(Choices& choices, Workload workload) {
  WorkloadBuilder builder(choices, std::move(workload), 384);
  add_family(builder);
  return std::move(builder).finish();
}

}  // namespace tilesmith::fuzz
