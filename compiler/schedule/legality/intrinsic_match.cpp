#include "schedule/legality/intrinsic_match.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/access_sets.h"
#include "analysis/footprint.h"
#include "ir/text/parse.h"
#include "ir/text/print.h"
#include "schedule/edit.h"

namespace tilesmith {
namespace {

constexpr auto intrinsic_table = std::to_array<Intrinsic>({
    {"matmul_f32_4x4x4", R"(
input A: f32[4, 4]
input B: f32[4, 4]
output C[i<4, j<4]: f32 = sum(k<4; A[i, k] * B[k, j]))"},
    {"matmul_f32_4x16x4", R"(
input A: f32[4, 4]
input B: f32[4, 16]
output C[i<4, j<16]: f32 = sum(k<4; A[i, k] * B[k, j]))"},
    {"dot_u8_i8_4x4", R"(
input A: u8[4]
input B: i8[4, 4]
output C[j<4]: i32 = sum(k<4; i32(A[k]) * i32(B[j, k])))"},
    {"dot_u8_i8_16x4", R"(
input A: u8[4]
input B: i8[16, 4]
output C[j<16]: i32 = sum(k<4; i32(A[k]) * i32(B[j, k])))"},
});

/// Whether `e` is `pattern` but for its loads, each of which varies with no loop of the tile that
/// the pattern's does not. `tile` pairs each of the pattern's axes with a loop variable.
bool is_instance(Expr e, Expr pattern, std::span<const std::pair<Expr, Expr>> tile) {
  if (e.op() != pattern.op() || e.type() != pattern.type()) return false;
  if (e.op() == Op::Load) {
    return std::ranges::all_of(tile, [&](const auto& pair) {
      return contains(pattern, pair.first) || !contains(e, pair.second);
    });
  }
  if (e.op() == Op::Cast) return is_instance(e[0], pattern[0], tile);
  invariant(e.op() == Op::Mul, "an intrinsic is a sum of products");
  return (is_instance(e[0], pattern[0], tile) && is_instance(e[1], pattern[1], tile)) ||
         (is_instance(e[1], pattern[0], tile) && is_instance(e[0], pattern[1], tile));
}

}  // namespace

std::span<const Intrinsic> intrinsics() {
  return intrinsic_table;
}

std::optional<std::string> mismatch(const Site& site, size_t depth, std::string_view intrinsic,
                                    const ArithOptions& options) {
  const Case tile =
      parse_case(std::ranges::find(intrinsic_table, intrinsic, &Intrinsic::name)->definition);
  const Definition& pattern = *tile.workload.tensors.back().definition;
  std::vector<Axis> axes = pattern.axes;
  axes.insert(axes.end(), pattern.reduction_axes.begin(), pattern.reduction_axes.end());

  const Stage& stage = *site.stage;
  const auto loops = std::span(site.loops).subspan(depth);
  if (site.attachment_depth() > depth || extents_of(axes_of(loops)) != extents_of(axes)) {
    return fmt::format("it needs a nest of one stage with the extents {}",
                       fmt::join(extents_of(axes), ", "));
  }
  std::vector<std::pair<Expr, Expr>> pairs;
  for (size_t i = 0; i < loops.size(); ++i) {
    const Loop& loop = *loops[i];
    const bool reduces = i >= pattern.axes.size();
    const auto is_spatial = [&](Expr binding) { return contains(binding, loop.var); };
    if (site.reduces_over(loop) != reduces ||
        std::ranges::any_of(stage.bindings, is_spatial) == reduces) {
      return fmt::format("{} must be a {} loop", name_of(loop), reduces ? "reduction" : "spatial");
    }
    if (loop.kind != LoopKind::Serial)
      return fmt::format("{} must be a serial loop", name_of(loop));
    if (contains(stage.predicate, loop.var))
      return fmt::format("a guard depends on {}", name_of(loop));
    pairs.emplace_back(axes[i].var, loop.var);
  }
  if (stage.definition.reducer != pattern.reducer ||
      !is_instance(in_loop_terms(stage, stage.definition.value), pattern.value, pairs)) {
    return fmt::format("the intrinsic is `{}`", to_string(tile.workload.tensors.back()));
  }
  const Access stores = stores_of(site, depth);
  if (!determines(options, axes_of(std::span(site.loops).first(depth)), {&stores, 1},
                  std::span(stores.loops).first(pattern.axes.size()),
                  extents_of(stage.definition.axes))) {
    return "its lanes must write different elements";
  }
  return std::nullopt;
}

}  // namespace tilesmith
