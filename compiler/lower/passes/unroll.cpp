// Writes out the iterations of unrolled loops.
//
//   unrolled i<2          B[0] = A[0]
//     B[i] = A[i]    =>   B[1] = A[1]

#include <algorithm>

#include "lower/passes.h"
#include "lower/walk.h"

namespace tilesmith::passes {
namespace {

/// A loop that would become more stores than this stays a loop: compile time would grow, and the
/// code would outgrow the instruction cache.
constexpr int64_t most_stores = 1024;

Block unrolled(Statement statement) {
  auto* loop = std::get_if<For>(&statement);
  if (loop == nullptr || loop->kind != LoopKind::Unrolled) return block_of(std::move(statement));
  const int64_t extent = loop->extent.int_value();
  if (extent > most_stores / std::max<int64_t>(count_stores(loop->body), 1)) {
    loop->kind = LoopKind::Serial;
    return block_of(std::move(statement));
  }
  Block all;
  for (int64_t i = 0; i < extent; ++i) {
    Block iteration = loop->body;
    substitute(iteration, {{loop->var, loop->var.arena().index(i)}});
    append(all, std::move(iteration));
  }
  return all;
}

}  // namespace

void unroll(Kernel& kernel, const Analyzer& /*analyzer*/) {
  for (Block* block : blocks_of(kernel)) replace_statements(*block, unrolled);
}

}  // namespace tilesmith::passes
