#include "onnx/shapes/safe_reads.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <vector>

#include "analysis/constant_nests.h"
#include "arith/analyzer.h"
#include "arith/validate.h"
#include "graph/dependencies.h"
#include "ir/build.h"
#include "ir/sizes.h"
#include "ir/traverse.h"
#include "support/error.h"

namespace tilesmith {
namespace {

using Declarations = std::map<TensorName, Tensor>;

/// The validator is asked, since its proofs are the ones that count.
bool is_valid(const Tensor& tensor, const Declarations& declared, const Workload& whole) try {
  Workload part = {.arena = whole.arena};
  for (const TensorName operand : operands_of(tensor)) part.tensors.push_back(declared.at(operand));
  part.tensors.push_back(tensor);
  validate(part);
  return true;
} catch (const InputError&) {
  return false;
}

/// Whether one index of a read is within its length. The others are taken to be 0, of 1.
bool stays_within(Tensor reader, const GuardedLoad& read, size_t axis, Declarations& declared,
                  const Workload& whole) {
  Arena& arena = *whole.arena;
  const TensorName name = arena.tensor(".axis");
  Tensor& row = declared[name] = {.name = name, .type = read.load.type()};
  set_lengths(row, std::array{lengths_of(arena, declared.at(read.load.tensor()))[axis]});
  const Expr element = row.at(arena, read.load.operands().subspan(axis, 1));
  reader.definition->value = select(read.guard, element, 0);
  return is_valid(reader, declared, whole);
}

Expr clamped_reads(const Tensor& reader, Declarations& declared, const Workload& whole) {
  Arena& arena = *whole.arena;
  std::map<Expr, std::set<size_t>> unsafe;
  for (const GuardedLoad& read : guarded_loads_in(reader.definition->value)) {
    // A scan reads its own row, and must keep the indices that say which.
    const size_t first = read.load.tensor() == reader.name ? step_axis(*reader.definition) : 0;
    for (size_t axis = first; axis < read.load.operands().size(); ++axis) {
      if (!stays_within(reader, read, axis, declared, whole)) unsafe[read.load].insert(axis);
    }
  }
  // Inner reads come first, and are replaced within the outer ones too.
  Substitution safe;
  for (const Expr load : loads_in(reader.definition->value)) {
    if (!unsafe.contains(load)) continue;
    const std::vector<Expr> lengths = lengths_of(arena, declared.at(load.tensor()));
    std::vector<Expr> indices = substitute(load.operands(), safe);
    Expr has_elements = arena.boolean(true);
    for (const size_t axis : unsafe.at(load)) {
      indices[axis] = max(min(indices[axis], lengths[axis] - 1), 0);
      if (Analyzer().bounds(lengths[axis]).min < 1)
        has_elements = both(has_elements, gt(lengths[axis], 0));
    }
    const Expr element = with_operands(load, indices);
    safe.emplace(load, has_elements.is(1) ? element : select(has_elements, element, 0));
  }
  return substitute(reader.definition->value, safe);
}

}  // namespace

Workload with_safe_reads(Workload workload) {
  Declarations declared;
  for (Tensor& tensor : workload.tensors) {
    declared[tensor.name] = {.name = tensor.name,
                             .type = tensor.type,
                             .shape = tensor.shape,
                             .open_shape = tensor.open_shape};
    if (!tensor.definition) continue;
    const auto is_open = [&](TensorName name) { return !declared.at(name).open_shape.empty(); };
    if ((depends_on_sizes(*tensor.definition) ||
         std::ranges::any_of(operands_of(tensor), is_open)) &&
        !is_valid(tensor, declared, workload))
      tensor.definition->value = clamped_reads(tensor, declared, workload);
  }
  return workload;
}

}  // namespace tilesmith
