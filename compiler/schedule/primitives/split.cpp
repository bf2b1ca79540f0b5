// io, ii = split(i, [_, 4])
//
//   for i<10              for io<3
//     B[i] = ...    =>      for ii<4
//                             B[io * 4 + ii] = ... where io * 4 + ii < 10
//
// At most one factor is `_`. If the product exceeds the extent, the stages get a guard. The kind of
// a parallel or a block loop goes to the outermost part, and any other kind to the innermost.

#include <algorithm>

#include "ir/build.h"
#include "schedule/primitive.h"
#include "support/rounding.h"

namespace tilesmith::primitives {
namespace {

constexpr Check split_factors{"split.factors"};

Refusable<std::vector<int64_t>> extents_for(const Factors& factors, int64_t extent) {
  std::vector<int64_t> extents;
  for (const auto& factor : factors) {
    if (factor && *factor < 1)
      return refuse(split_factors, fmt::format("the factor {} is not positive", *factor));
    extents.push_back(factor.value_or(1));
  }
  const auto given = checked_product(extents);
  if (!given) return std::unexpected(given.error());
  if (const auto hole = std::ranges::find(factors, std::optional<int64_t>());
      hole != factors.end()) {
    extents[hole - factors.begin()] = ceil_div(extent, *given);
  } else if (*given < extent) {
    return refuse(
        split_factors,
        fmt::format("the factors multiply to {}, but the loop has {} iterations", *given, extent),
        "write `_` for one factor");
  }
  return extents;
}

Outcome apply_split(Edit& edit, const Arguments& arguments) {
  const auto id = arguments.get<LoopId>(0);
  const int64_t extent = edit.loop(id).extent.int_value();
  const auto extents = extents_for(arguments.get<Factors>(1), extent);
  if (!extents) return std::unexpected(extents.error());
  const auto product = checked_product(*extents);
  if (!product) return std::unexpected(product.error());

  auto [body, index] = edit.place_of(id);
  Loop whole = std::move(std::get<Loop>(body[index]));
  std::vector<Loop> parts;
  Results results;
  Expr value;
  for (const int64_t part : *extents) {
    const std::string name =
        edit.name_for(parts.size(), fmt::format("{}{}", name_of(whole), parts.size()));
    parts.push_back(new_loop(edit.program, name, part));
    results.emplace_back(parts.back().id);
    value = value ? value * std::max<int64_t>(part, 1) + parts.back().var : parts.back().var;
  }
  (whole.kind == LoopKind::Parallel || is_block(whole.kind) ? parts.front() : parts.back()).kind =
      whole.kind;
  parts.front().annotations = whole.annotations;
  parts.front().intrinsic = whole.intrinsic;

  for_each_stage(whole.body, [&](Stage& stage) {
    rebind(stage, {{whole.var, value}});
    // First, since the other conjuncts were simplified within the old loop's range.
    if (*product != extent) stage.predicate = both(lt(value, extent), stage.predicate);
  });
  Loop innermost = std::move(parts.back());
  parts.pop_back();
  innermost.body = std::move(whole.body);
  body[index] = nested(std::move(parts), std::move(innermost));
  return results;
}

}  // namespace

Primitive split() {
  return {{.name = "split",
           .parameters = {{"loop", Parameter::Kind::Loop}, {"factors", Parameter::Kind::Factors}},
           .checks = {split_factors}},
          Primitive::Gives::Loops,
          apply_split};
}

}  // namespace tilesmith::primitives
