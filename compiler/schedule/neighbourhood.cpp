#include "schedule/neighbourhood.h"

#include <algorithm>

namespace tilesmith {
namespace {

/// The nests from the first that differs to the last. Those outside have also kept their order.
std::array<std::span<const Node>, 2> changed_nests(std::span<const Node> a,
                                                   std::span<const Node> b) {
  const size_t first = std::ranges::mismatch(a, b).in1 - a.begin();
  a = a.subspan(first);
  b = b.subspan(first);
  const size_t last = std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).first - a.rbegin();
  return {a.first(a.size() - last), b.first(b.size() - last)};
}

std::vector<Site> users_of(const Program& program, const std::set<TensorName>& tensors) {
  std::vector<Site> sites = sites_of(program);
  const auto is_among = [&](TensorName tensor) { return tensors.contains(tensor); };
  std::erase_if(sites, [&](const Site& site) {
    return !is_among(site.stage->tensor) && !loads_any(site.stage->definition.value, is_among);
  });
  return sites;
}

}  // namespace

Neighbourhood neighbourhood_of(const Edit& edit) {
  std::set<TensorName> tensors;
  for (const std::span<const Node> nests : changed_nests(edit.before().body, edit.program.body)) {
    for (const Site& site : sites_of(nests)) {
      tensors.insert(site.stage->tensor);
      for (const Expr load : loads_in(site.stage->definition.value)) tensors.insert(load.tensor());
    }
  }
  for (const Buffer& buffer : edit.program.buffers) {
    if (buffer.role < Role::Let) tensors.erase(buffer.name);
    if (buffer.rolling) tensors.insert(buffer.name);
  }
  return {tensors, users_of(edit.before(), tensors), users_of(edit.program, tensors)};
}

}  // namespace tilesmith
