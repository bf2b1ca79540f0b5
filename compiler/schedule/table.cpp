// The table of primitives. Each row is defined in the file of its name in primitives/.

#include <algorithm>

#include "schedule/primitive.h"

// clang-format off
#define TILESMITH_PRIMITIVES(ROW) \
  ROW(loops)                      \
  ROW(split)                      \
  ROW(fuse)                       \
  ROW(reorder)                    \
  ROW(add_unit_loop)              \
  ROW(merge)                      \
  ROW(loop_partition)             \
  ROW(parallel)                   \
  ROW(vectorize)                  \
  ROW(unroll)                     \
  ROW(bind)                       \
  ROW(compute_at)                 \
  ROW(reverse_compute_at)         \
  ROW(compute_inline)             \
  ROW(reverse_compute_inline)     \
  ROW(cache_read)                 \
  ROW(cache_write)                \
  ROW(reindex)                    \
  ROW(cache_factor)               \
  ROW(decompose_reduction)        \
  ROW(decompose_padding)          \
  ROW(rfactor)                    \
  ROW(transform_layout)           \
  ROW(set_scope)                  \
  ROW(storage_align)              \
  ROW(cooperative_fetch)          \
  ROW(rolling_buffer)             \
  ROW(tensorize)                  \
  ROW(annotate)                   \
  ROW(sample_perfect_tile)        \
  ROW(sample_categorical)         \
  ROW(sample_compute_location)
// clang-format on

namespace tilesmith {

namespace primitives {
#define TILESMITH_DECLARE(name) Primitive name();
TILESMITH_PRIMITIVES(TILESMITH_DECLARE)
}  // namespace primitives

namespace {

const std::vector<Primitive>& primitive_table() {
#define TILESMITH_CALL(name) primitives::name(),
  static const std::vector<Primitive> rows = {TILESMITH_PRIMITIVES(TILESMITH_CALL)};
  return rows;
}

}  // namespace

const Primitive* find_primitive(std::string_view name) {
  const auto& rows = primitive_table();
  const auto found =
      std::ranges::find(rows, name, [](const Primitive& p) { return p.schema.name; });
  return found == rows.end() ? nullptr : &*found;
}

std::span<const Schema* const> schemas() {
  static const std::vector<const Schema*> all = [] {
    std::vector<const Schema*> rows;
    for (const Primitive& primitive : primitive_table()) rows.push_back(&primitive.schema);
    return rows;
  }();
  return all;
}

const Schema* find_schema(std::string_view primitive) {
  const Primitive* found = find_primitive(primitive);
  return found != nullptr ? &found->schema : nullptr;
}

std::span<const Check> common_checks() {
  static constexpr std::array all = {
      checks::stale,    checks::results, checks::too_large, checks::decomposed, checks::order,
      checks::coverage, checks::race,    checks::repeat,    checks::scan,       checks::pinned};
  return all;
}

}  // namespace tilesmith
