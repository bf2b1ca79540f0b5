#include "fuzz/generate/cost.h"

#include <algorithm>
#include <cmath>

#include "ir/site.h"
#include "ir/traverse.h"

namespace tilesmith::fuzz {
namespace {

double storage_of(const Buffer& buffer) {
  double elements = 1;
  for (const int64_t extent : buffer.stored_shape()) elements *= static_cast<double>(extent);
  for (const StrideAlignment& alignment : buffer.alignments) {
    elements *= static_cast<double>(alignment.factor);
  }
  return elements;
}

}  // namespace

Cost cost_of(const Program& program) {
  constexpr double lanes = 8;
  Cost cost;
  for (const Site& site : sites_of(program)) {
    double iterations = 1;
    double copies = 1;
    for (const Loop* loop : site.loops) {
      // The loops around an empty one still run.
      const auto extent = static_cast<double>(std::max<int64_t>(axis_of(*loop).extent, 1));
      iterations *= extent;
      if (loop->kind == LoopKind::Unrolled) copies *= extent;
      if (loop->kind == LoopKind::Vector) copies *= std::ceil(extent / lanes);
    }
    cost.iterations += iterations;
    for_each_node(site.stage->definition.value, [&](Expr) { cost.code += copies; });
  }
  for (const Buffer& buffer : program.buffers) cost.storage += storage_of(buffer);
  return cost;
}

}  // namespace tilesmith::fuzz
