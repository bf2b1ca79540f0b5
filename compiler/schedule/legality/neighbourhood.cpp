#include "schedule/legality/neighbourhood.h"

namespace tilesmith {

Neighbourhood neighbourhood_of(const Edit& edit) {
  const IndexedProgram& before = edit.before();
  const ProgramExcerpt::Changed changed = edit.changed();
  IndexedProgram::Sections sections;
  std::set<TensorName> written;
  Neighbourhood near;
  for (const auto& [number, nests] : changed) {
    sections.insert(number);
    for (const auto version : {std::span(before.section(number).nests), nests}) {
      for (const Site& site : sites_of(version)) {
        written.insert(site.stage->tensor);
        near.tensors.merge(inputs_of(*site.stage));
      }
    }
  }
  for (const Buffer& buffer : edit.program.buffers) {
    if (buffer.role < Role::Let) near.tensors.erase(buffer.name);
    if (buffer.rolling) written.insert(buffer.name);
  }
  const auto add = [&](const IndexedProgram::Sections& more) {
    sections.insert(more.begin(), more.end());
  };
  for (const TensorName tensor : written) add(before.reading(tensor));
  near.tensors.merge(written);
  for (const TensorName tensor : near.tensors) add(before.writing(tensor));

  const std::function is_near = [&](TensorName tensor) { return near.tensors.contains(tensor); };
  const auto add_users = [&](std::span<const Node> nests, std::vector<Site>& users) {
    for (Site& site : sites_of(nests)) {
      if (is_near(site.stage->tensor) || loads_any(site.stage->definition.value, is_near))
        users.push_back(std::move(site));
    }
  };
  for (const size_t number : sections) {
    const std::span<const Node> old = before.section(number).nests;
    add_users(old, near.before);
    add_users(changed.contains(number) ? changed.at(number) : old, near.after);
  }
  return near;
}

}  // namespace tilesmith
