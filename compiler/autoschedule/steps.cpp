#include "autoschedule/steps.h"

#include <algorithm>

#include "support/overloaded.h"

namespace tilesmith {
namespace {

const auto argument_of = Overloaded{
    [](const std::string& name) { return word(name); },
    [](Scope scope) { return word(std::string(to_string(scope))); },
    [](std::integral auto number) { return Argument{.value = static_cast<int64_t>(number)}; },
    [](const std::optional<Number>& factor) { return factor ? factor->argument : Argument(); },
    [](const Argument& argument) { return argument; }};

Argument::List arguments_of(const auto& items) {
  Argument::List list(items.size());
  std::ranges::transform(items, list.begin(), argument_of);
  return list;
}

Argument list_of(const auto& items) {
  return {.value = arguments_of(items)};
}

Step call(const char* primitive, const auto&... arguments) {
  return {.primitive = primitive, .arguments = {argument_of(arguments)...}};
}

Step with_keyword(Step made, const char* keyword, const Argument& argument) {
  made.arguments.emplace_back(argument).keyword = keyword;
  return made;
}

}  // namespace

namespace step {

Step loops(Name stage) {
  return call("loops", stage);
}
Step split(Name loop, std::initializer_list<std::optional<Number>> factors) {
  return call("split", loop, list_of(factors));
}
Step fuse(std::span<const std::string> loops) {
  return {.primitive = "fuse", .arguments = arguments_of(loops)};
}
Step reorder(const LoopNames& loops) {
  return {.primitive = "reorder", .arguments = arguments_of(loops)};
}
Step run_as(Name loop, LoopKind kind) {
  if (kind >= LoopKind::BlockX) return call("bind", loop, std::string(to_string(kind)));
  return call(kind == LoopKind::Unrolled ? "unroll"
              : kind == LoopKind::Vector ? "vectorize"
                                         : "parallel",
              loop);
}
Step compute_at(Name stage, Name loop) {
  return call("compute_at", stage, loop);
}
Step reverse_compute_at(Name stage, Name loop) {
  return call("reverse_compute_at", stage, loop);
}
Step compute_inline(Name stage) {
  return call("compute_inline", stage);
}
Step cache_read(Name stage, Name tensor, Scope scope) {
  return call("cache_read", stage, tensor, scope);
}
Step cache_factor(Name stage, int64_t side) {
  return call("cache_factor", stage, side);
}
Step cache_write(Name stage, Scope scope) {
  return call("cache_write", stage, scope);
}
Step set_scope(Name stage, Scope scope) {
  return call("set_scope", stage, scope);
}
Step rfactor(Name loop, int64_t axis) {
  return call("rfactor", loop, axis);
}
Step transform_layout(Name tensor, IndexMap map, std::optional<int64_t> pad) {
  const Step made = call("transform_layout", tensor, Argument{.value = std::move(map)});
  return pad ? with_keyword(made, "pad", argument_of(*pad)) : made;
}
Step storage_align(Name stage, int64_t axis, int64_t factor, int64_t offset) {
  return call("storage_align", stage, axis, factor, offset);
}
Step cooperative_fetch(Name stage, const Number& width) {
  return call("cooperative_fetch", stage, width.argument);
}
Step tensorize(Name loop, Name intrinsic) {
  return call("tensorize", loop, intrinsic);
}
Step annotate(Name loop_or_stage, std::string_view key, const Number& value) {
  return call("annotate", loop_or_stage, std::string(key), value.argument);
}

Step sample_categorical(std::span<const int64_t> values, std::span<const unsigned> weights,
                        int64_t decision) {
  Step made = call("sample_categorical", list_of(values));
  if (!weights.empty()) made.arguments.push_back(list_of(weights));
  return with_keyword(made, "decision", argument_of(decision));
}
Step sample_perfect_tile(Name loop, std::span<const int64_t> decision) {
  return with_keyword(call("sample_perfect_tile", loop, decision.size(), 0), "decision",
                      list_of(decision));
}
Step sample_compute_location(Name stage, int64_t decision) {
  return with_keyword(call("sample_compute_location", stage), "decision", argument_of(decision));
}

}  // namespace step

LoopNames joined(std::initializer_list<LoopNames> parts) {
  LoopNames all;
  for (const LoopNames& part : parts) all.insert(all.end(), part.begin(), part.end());
  std::erase(all, "");
  return all;
}

std::vector<Expr> layout_parameters(Arena& arena, size_t rank) {
  std::vector<Expr> parameters(rank);
  for (size_t i = 0; i < rank; ++i) parameters[i] = arena.var("v" + std::to_string(i));
  return parameters;
}

IndexMap moved_last(Arena& arena, size_t rank, size_t dimension) {
  const std::vector<Expr> from = layout_parameters(arena, rank);
  IndexMap map = {from, from};
  const auto moved = map.results.begin() + static_cast<ptrdiff_t>(dimension);
  std::rotate(moved, moved + 1, map.results.end());
  return map;
}

Steps::Steps(Schedule start) : schedule_(std::move(start)) {
  for (const auto& [name, handle] : schedule_.names()) names_.emplace(handle, name);
}

Site Steps::site(std::string_view stage) const {
  return *schedule_.indexed().site(std::get<StageId>(schedule_.names().find(stage)->second));
}

LoopPath Steps::path(std::string_view loop) const {
  return schedule_.indexed().path(std::get<LoopId>(schedule_.names().find(loop)->second));
}

std::string Steps::name_of(TensorName tensor) const {
  const std::vector<Site> writers = schedule_.indexed().writers_of(tensor);
  return names_.at(writers.empty() ? Handle(tensor) : Handle(writers[0].stage->id));
}

Steps::Results Steps::note_results() {
  const Results& results = schedule_.trace().back().results;
  for (const std::string& name : results) {
    if (const Handle& handle = schedule_.names().at(name); std::holds_alternative<StageId>(handle))
      names_[handle] = name;
  }
  return results;
}

std::optional<Steps::Results> Steps::attempt(Step next) {
  if (!schedule_.extend_in_place(std::move(next))) return std::nullopt;
  return note_results();
}

Steps::Results Steps::take(Step next, Results names) {
  next.results = std::move(names);
  const auto done = next.results.empty() ? schedule_.extend_in_place(std::move(next))
                                         : schedule_.apply_in_place(next);
  if (!done) internal_error("a step that must be legal was refused: " + done.error().reason);
  return note_results();
}

}  // namespace tilesmith
