#include "schedule/indexed_program.h"

#include <algorithm>
#include <utility>

namespace tilesmith {
namespace {

const IndexedProgram::Sections& listed(const std::map<TensorName, IndexedProgram::Sections>& index,
                                       TensorName tensor) {
  static const IndexedProgram::Sections none;
  const auto found = index.find(tensor);
  return found == index.end() ? none : found->second;
}

}  // namespace

IndexedProgram::Section::Section(std::vector<Node> outermost) : nests(std::move(outermost)) {
  for (const Site& site : sites_of(nests)) {
    written.insert(site.stage->tensor);
    read.merge(inputs_of(*site.stage));
  }
}

IndexedProgram::IndexedProgram(Program program)
    : arena(program.arena), target(program.target), section_of_(program.ids_used) {
  for (Buffer& buffer : program.buffers)
    buffers_.emplace(buffer.name, Storage{ranks_used_++, buffer});
  for (Node& nest : program.body) {
    sections_.push_back(std::make_shared<const Section>(std::vector{std::move(nest)}));
    enter(sections_.size() - 1);
  }
}

void IndexedProgram::enter(size_t number) {
  for (const TensorName tensor : section(number).written) writing_[tensor].insert(number);
  for (const TensorName tensor : section(number).read) reading_[tensor].insert(number);
  for (const Site& site : sites_of(section(number).nests)) {
    ++stages_;
    section_of_[site.stage->id.value] = number;
    for (const Loop* loop : site.loops) section_of_[loop->id.value] = number;
  }
}

void IndexedProgram::withdraw(size_t number) {
  for (const TensorName tensor : section(number).written) writing_[tensor].erase(number);
  for (const TensorName tensor : section(number).read) reading_[tensor].erase(number);
  stages_ -= sites_of(section(number).nests).size();
}

IndexedProgram::Patch IndexedProgram::apply(Patch patch) {
  section_of_.resize(std::exchange(patch.ids_used, ids_used()));
  for (auto& [number, section] : patch.sections) {
    withdraw(number);
    std::swap(sections_[number], section);
    enter(number);
  }
  for (auto& [name, storage] : patch.buffers) {
    const auto old = buffers_.extract(name);
    if (storage) {
      ranks_used_ = std::max(ranks_used_, storage->rank + 1);
      buffers_.emplace(name, *std::move(storage));
    }
    storage = old ? std::optional(std::move(old.mapped())) : std::nullopt;
  }
  return patch;
}

Program IndexedProgram::whole() const {
  Program program{.arena = arena, .target = target, .ids_used = ids_used()};
  std::map<size_t, const Buffer*> ranked;
  for (const auto& [name, storage] : buffers_) ranked.emplace(storage.rank, &storage.buffer);
  for (const auto& [rank, buffer] : ranked) program.buffers.add(*buffer);
  for (const auto& section : sections_)
    std::ranges::copy(section->nests, std::back_inserter(program.body));
  return program;
}

std::optional<Site> IndexedProgram::site(StageId stage) const {
  return find_site(section(section_of(stage.value)).nests, stage);
}

LoopPath IndexedProgram::path(LoopId loop) const {
  return path_to(section(section_of(loop.value)).nests, loop);
}

const IndexedProgram::Sections& IndexedProgram::writing(TensorName tensor) const {
  return listed(writing_, tensor);
}

const IndexedProgram::Sections& IndexedProgram::reading(TensorName tensor) const {
  return listed(reading_, tensor);
}

std::vector<Site> IndexedProgram::sites_in(const Sections& numbers) const {
  std::vector<Site> sites;
  for (const size_t number : numbers)
    std::ranges::move(sites_of(section(number).nests), std::back_inserter(sites));
  return sites;
}

std::vector<Site> IndexedProgram::writers_of(TensorName tensor) const {
  return tilesmith::writers_of(sites_in(writing(tensor)), tensor);
}

std::vector<Site> IndexedProgram::readers_of(TensorName tensor) const {
  return tilesmith::readers_of(sites_in(reading(tensor)), tensor);
}

}  // namespace tilesmith
