#include "autoschedule/long_sums.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "ir/traverse.h"
#include "support/rounding.h"

namespace tilesmith {
namespace {

constexpr int64_t most_terms_in_a_chain = 256;
constexpr int64_t most_products_in_a_chain = 8192;
constexpr int64_t usual_depth = 160;
/// Beyond 2^26 terms, each doubling may add this much to the depth.
constexpr int usual_bits = 26;
constexpr int64_t depth_a_doubling = 8;

constexpr int most_levels = 8;
constexpr int64_t most_blocks = 32;

/// Of two operands that both change from term to term.
bool is_product(const Definition& sum) {
  const Expr term = sum.value.op() == Op::Select ? sum.value[1] : sum.value;
  const auto changes = [&](Expr factor) {
    return std::ranges::any_of(sum.reduction_axes,
                               [&](const Axis& axis) { return contains(factor, axis.var); });
  };
  return term.op() == Op::Mul && term[0] != term[1] && changes(term[0]) && changes(term[1]);
}

/// `C` for `C.local.rf`. No name in a workload has a dot.
std::string_view origin_of(TensorName tensor) {
  const std::string_view name = tensor.str();
  return name.substr(0, name.find('.'));
}

/// Of all the stages that are made of the sum `origin`, but for `left_out`.
int64_t depth_of(const IndexedProgram& program, std::string_view origin,
                 const Stage* left_out = nullptr) {
  int64_t depth = 0;
  // Their names sort right after its own.
  for (auto next = program.buffers().lower_bound(program.arena->tensor(origin));
       next != program.buffers().end() && origin_of(next->first) == origin; ++next) {
    for (const Site& site : program.writers_of(next->first))
      depth += site.stage == left_out ? 0 : depth_of_sum(site);
  }
  return depth;
}

/// The fewest blocks a level, at the fewest levels, with which `terms` fit `room`.
int64_t fewest_blocks(int64_t terms, int64_t room) {
  for (int levels = 1; levels <= most_levels; ++levels) {
    for (int64_t blocks = 2; blocks <= most_blocks; ++blocks) {
      const double last = std::ceil(static_cast<double>(terms) / std::pow(blocks, levels));
      if (last <= static_cast<double>(room - (levels * blocks))) return blocks;
    }
  }
  return most_blocks / 4;
}

}  // namespace

int halvings_of(int64_t count) {
  return static_cast<int>(std::bit_width(static_cast<uint64_t>(std::max<int64_t>(count, 1) - 1)));
}

LongSums::LongSums(const Workload& workload) {
  for (const Tensor& tensor : workload.tensors) {
    const std::optional<Definition>& sum = tensor.definition;
    if (!sum || sum->reducer != Reducer::Sum || work_of(*sum) == 0 ||
        accumulator_type(Reducer::Sum, tensor.type) != Type::F32) {
      continue;
    }
    const int64_t terms = element_count(extents_of(sum->reduction_axes));
    if (terms > (is_product(*sum) ? most_products_in_a_chain : most_terms_in_a_chain)) {
      depths_.emplace(
          tensor.name.str(),
          usual_depth + (depth_a_doubling * std::max(halvings_of(terms) - usual_bits, 0)));
    }
  }
}

int64_t LongSums::room_for(const IndexedProgram& program, const Stage& stage) const {
  const auto most = depths_.find(origin_of(stage.tensor));
  return most == depths_.end() ? INT64_MAX : most->second - depth_of(program, most->first, &stage);
}

Refusable<void> LongSums::check(const IndexedProgram& program) const {
  for (const auto& [name, most] : depths_) {
    const int64_t depth = depth_of(program, name);
    if (depth <= most) continue;
    return std::unexpected(Refusal{
        .check = std::string(checks::sum_depth.name),
        .reason = fmt::format("a term of {} would pass through {} additions, and the most that "
                              "keep so long a sum accurate are {}",
                              name, depth, most)});
  }
  return {};
}

int64_t depth_of_sum(const Site& site) {
  if (site.stage->definition.reduction_axes.empty()) return 0;
  int64_t chain = 1;
  int64_t tree = 0;
  for (const Loop* loop : site.loops) {
    if (!site.reduces_over(*loop)) continue;
    if (is_thread(loop->kind)) {
      tree += halvings_of(axis_of(*loop).extent);
    } else {
      chain = std::min(chain, max_elements / std::max<int64_t>(axis_of(*loop).extent, 1)) *
              axis_of(*loop).extent;
    }
  }
  // A split may give the loops more iterations than there are terms.
  return std::min(chain, element_count(extents_of(site.stage->definition.reduction_axes))) + tree;
}

int64_t block_count(int64_t terms, int64_t room, int64_t extent) {
  const int64_t fewest = std::min(fewest_blocks(terms, room), extent);
  // Blocks of one length need no guard.
  for (int64_t count = fewest; count <= std::min(2 * fewest, most_blocks); ++count) {
    if (extent % count == 0) return count;
  }
  // No block is to be empty.
  return ceil_div(extent, ceil_div(extent, fewest));
}

}  // namespace tilesmith
