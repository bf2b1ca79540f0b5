#include "analysis/constant_nests.h"

#include <algorithm>

#include "ir/traverse.h"

namespace tilesmith {

std::set<TensorName> precomputed_tensors(const Program& program, std::span<const Site> sites) {
  std::set<TensorName> known;
  for (const Buffer& buffer : program.buffers) {
    if (buffer.role == Role::Let) known.insert(buffer.name);
  }
  const auto is_constant = [&](Expr load) {
    return known.contains(load.tensor()) || program.buffer(load.tensor()).role == Role::Const;
  };
  // One stage that has to wait for the inputs holds back its whole nest.
  for (size_t before = SIZE_MAX; known.size() != before;) {
    before = known.size();
    for (const Site& site : sites) {
      if (known.contains(site.stage->tensor) &&
          std::ranges::all_of(loads_in(site.stage->definition.value), is_constant))
        continue;
      for (const Site& other : sites) {
        if (&other == &site || shared_depth(other.loops, site.loops) > 0)
          known.erase(other.stage->tensor);
      }
    }
  }
  return known;
}

}  // namespace tilesmith
