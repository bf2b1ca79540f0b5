#include "schedule/legality/neighbourhood.h"

#include "schedule/change.h"

namespace tilesmith {
namespace {

std::vector<Site> users_of(const Program& program, const std::set<TensorName>& tensors) {
  const std::function is_among = [&](TensorName tensor) { return tensors.contains(tensor); };
  return sites_where(program, [&](const Stage& stage) {
    return is_among(stage.tensor) || loads_any(stage.definition.value, is_among);
  });
}

}  // namespace

Neighbourhood neighbourhood_of(const Edit& edit) {
  std::set<TensorName> tensors;
  const Change change = change_between(edit.before(), edit.program);
  for (const std::span<const Node> nests : {change.before, change.after}) {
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
