#include "lower/prefetch.h"

#include <algorithm>

#include "ir/build.h"
#include "ir/traverse.h"
#include "support/rounding.h"

namespace tilesmith {
namespace {

/// More at once would only wait for one another.
constexpr int64_t most_lines = 16;

int64_t bytes_of(const Buffer& buffer) {
  return byte_count(buffer.type, buffer.stored_shape());
}

const Buffer* largest_constant(const Program& program, const std::set<TensorName>& precomputed,
                               const Stage& stage) {
  if (precomputed.contains(stage.tensor)) return nullptr;
  const Buffer* largest = nullptr;
  for (const Expr load : loads_in(stage.definition.value)) {
    const Buffer& buffer = program.buffer(load.tensor());
    if ((buffer.role == Role::Const || precomputed.contains(buffer.name)) &&
        (largest == nullptr || bytes_of(buffer) > bytes_of(*largest)))
      largest = &buffer;
  }
  return largest;
}

}  // namespace

std::optional<Prefetch> prefetch_for(const Program& program,
                                     const std::set<TensorName>& precomputed, const Site& site) {
  const int64_t distance = integer_hint(site.stage->annotations, prefetch_key).value_or(0);
  if (distance <= 0 || distance > INT32_MAX || program.target.is_gpu()) return std::nullopt;
  const Buffer* constant = largest_constant(program, precomputed, *site.stage);
  if (constant == nullptr) return std::nullopt;

  // The loops inside the last that stays a loop are one step.
  auto end = std::ranges::find(site.loops, LoopKind::Vector, &Loop::kind);
  while (end != site.loops.begin() &&
         (end[-1]->kind == LoopKind::Unrolled || end[-1]->extent.is(1)))
    --end;
  // Each iteration of the loops before these walks the whole constant anew.
  const std::vector<Expr> loads = loads_in(site.stage->definition.value);
  const Expr load =
      in_loop_terms(*site.stage, *std::ranges::find(loads, constant->name, &Expr::tensor));
  const auto begin = std::find_if(site.loops.begin(), end,
                                  [&](const Loop* loop) { return contains(load, loop->var); });
  Expr byte = program.arena->index(distance);
  int64_t step = bytes_of(*constant);
  for (const Loop* loop : std::span(begin, end)) {
    step = ((step - 1) / std::max<int64_t>(axis_of(*loop).extent, 1)) + 1;
    byte = byte + (loop->var * step);
  }
  return Prefetch{constant->name, byte, std::min(((step - 1) / cache_line) + 1, most_lines)};
}

}  // namespace tilesmith
