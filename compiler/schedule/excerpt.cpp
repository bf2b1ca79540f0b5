#include "schedule/excerpt.h"

#include <algorithm>

#include "support/overloaded.h"

namespace tilesmith {
namespace {

/// No loop has it, and it is neither `at_root` nor `inlined`.
constexpr LoopId gap{UINT32_MAX - 2};

bool is_gap(const Node& node) {
  const auto* loop = std::get_if<Loop>(&node);
  return loop != nullptr && loop->id == gap;
}

void add_all(auto& set, const auto& others) {
  set.insert(others.begin(), others.end());
}

}  // namespace

ProgramExcerpt::ProgramExcerpt(const IndexedProgram& base, const Arguments& arguments)
    : program{.arena = base.arena, .target = base.target, .ids_used = base.ids_used()},
      base_(base) {
  IndexedProgram::Sections named;
  const auto name = [&](uint32_t id) {
    if (id < base.ids_used()) named.insert(base.section_of(id));
  };
  for (const Arguments::Value& value : arguments.values) {
    match(
        value, [&](StageId stage) { name(stage.value); }, [&](LoopId loop) { name(loop.value); },
        [&](const std::vector<LoopId>& loops) {
          for (const LoopId loop : loops) name(loop.value);
        },
        [&](TensorName tensor) {
          add_all(sections_, base.writing(*tensors_.insert(tensor).first));
        },
        [](const auto&) {});
  }
  for (const size_t number : named) {
    for (const TensorName tensor : base.section(number).written) {
      add_all(sections_, base.writing(tensor));
      add_all(sections_, base.reading(tensor));
    }
    for (const TensorName tensor : base.section(number).read)
      add_all(sections_, base.writing(tensor));
  }

  for (const size_t number : sections_) {
    const auto& [nests, written, read] = base.section(number);
    std::ranges::copy(nests, std::back_inserter(program.body));
    program.body.emplace_back(Loop{.id = gap});
    add_all(tensors_, written);
    add_all(tensors_, read);
  }
  if (!program.body.empty()) program.body.pop_back();
  for (const TensorName tensor : tensors_) program.buffers.add(base.buffer(tensor));
}

ProgramExcerpt::Changed ProgramExcerpt::changed() const {
  Changed found;
  auto first = program.body.begin();
  for (const size_t number : sections_) {
    const std::span nests(first, std::find_if(first, program.body.end(), is_gap));
    if (!std::ranges::equal(nests, base_.section(number).nests)) found.emplace(number, nests);
    first = std::ranges::next(first, std::ssize(nests) + 1, program.body.end());
  }
  return found;
}

IndexedProgram::Patch ProgramExcerpt::patch() const {
  IndexedProgram::Patch patch{.ids_used = program.ids_used};
  for (const auto& [number, nests] : changed())
    patch.sections[number] =
        std::make_shared<const IndexedProgram::Section>(std::vector(nests.begin(), nests.end()));
  for (const TensorName tensor : tensors_) patch.buffers[tensor] = std::nullopt;
  for (size_t next = base_.ranks_used(); const Buffer& buffer : program.buffers) {
    const bool is_new = !tensors_.contains(buffer.name);
    patch.buffers[buffer.name] = {is_new ? next++ : base_.buffers().at(buffer.name).rank, buffer};
  }
  return patch;
}

}  // namespace tilesmith
