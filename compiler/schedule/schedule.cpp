#include "schedule/schedule.h"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <numeric>
#include <utility>

#include "ir/limits.h"
#include "ir/text/print.h"
#include "ir/verify.h"
#include "schedule/legality/pins.h"
#include "schedule/legality/scans.h"
#include "schedule/primitive.h"
#include "schedule/rewrites/placement.h"
#include "support/text/spelling.h"

namespace tilesmith {
namespace {

const Primitive& primitive_of(const Step& step) {
  if (const Primitive* primitive = find_primitive(step.primitive)) return *primitive;
  std::vector<std::string_view> known;
  for (const Schema* schema : schemas()) known.push_back(schema->name);
  const std::string guess = did_you_mean(step.primitive, known);
  throw InputError(fmt::format("unknown step `{}`", step.primitive), step.position,
                   guess.empty() ? fmt::format("the steps are {}", fmt::join(known, ", ")) : guess);
}

Refusable<void> check_size(const IndexedProgram& before, const ProgramExcerpt::Changed& changed) {
  size_t stages = before.stages();
  for (const auto& [number, nests] : changed) {
    stages -= sites_of(before.section(number).nests).size();
    for (const Site& site : sites_of(nests)) {
      ++stages;
      if (site.loops.size() <= max_loop_depth) continue;
      return refuse(checks::too_large,
                    fmt::format("loops would nest more than {} deep", max_loop_depth));
    }
  }
  if (stages <= max_stages) return {};
  return refuse(checks::too_large, fmt::format("there would be more than {} stages", max_stages));
}

void define(Names& names, const std::string& name, Handle handle) {
  if (name != "_") names.insert_or_assign(name, handle);
}

/// A loop that the step made gets the name that Edit::name_for gave it, so the trace replays to the
/// very same program.
std::string stem_for(const IndexedProgram& program, const Handle& handle) {
  if (const auto* stage = std::get_if<StageId>(&handle)) {
    std::string name = program.site(*stage)->stage->tensor.str();
    std::ranges::replace(name, '.', '_');
    return name;
  }
  const auto* loop = std::get_if<LoopId>(&handle);
  const LoopPath path =
      loop != nullptr && loop->value < program.ids_used() ? program.path(*loop) : LoopPath();
  return path.empty() ? "sample" : std::string(name_of(*path.back()));
}

Program initial_program(const Workload& workload, const Target& target, Names& names) {
  Program program{.arena = workload.arena, .target = target};
  for (const Tensor& tensor : workload.tensors) {
    program.buffers.add({.name = tensor.name,
                         .role = tensor.role,
                         .type = tensor.type,
                         .shape = tensor.shape,
                         .open_shape = tensor.open_shape});
    if (!tensor.definition) {
      define(names, tensor.name.str(), tensor.name);
      continue;
    }
    const Stage stage{
        .id = new_stage_id(program), .tensor = tensor.name, .definition = *tensor.definition};
    define(names, tensor.name.str(), stage.id);
    program.body.push_back(Nest(program, stage, whole_box(*program.arena, tensor.shape)).node());
  }
  return program;
}

}  // namespace

struct Schedule::Whole {
  std::once_flag is_made;
  Program program;
};

Schedule::Schedule(const Workload& workload, ScheduleOptions options)
    : options_(std::make_shared<const ScheduleOptions>(std::move(options))),
      indexed_(initial_program(workload, options_->target, names_)),
      whole_(std::make_shared<Whole>()) {
  if (options_->verify) verify(program(), "building the loop program");
}

const Program& Schedule::program() const {
  std::call_once(whole_->is_made, [&] { whole_->program = indexed_.whole(); });
  return whole_->program;
}

std::string first_unused(std::string_view stem, char separator,
                         const std::function<bool(const std::string&)>& is_taken) {
  const auto name = [&](size_t n) {
    return n == 1 ? std::string(stem) : fmt::format("{}{}{}", stem, separator, n);
  };
  // Numbers are taken in order, and there may be thousands: double, then bisect.
  size_t taken = 0;
  size_t free = 1;
  while (is_taken(name(free))) taken = std::exchange(free, 2 * free);
  while (taken + 1 < free) {
    const size_t middle = std::midpoint(taken, free);
    (is_taken(name(middle)) ? taken : free) = middle;
  }
  return name(free);
}

std::string Schedule::unused_name(std::string_view stem) const {
  return first_unused(stem, '_', [&](const std::string& name) { return names_.contains(name); });
}

Refusable<Schedule> Schedule::apply(const Step& step) const {
  Schedule next = *this;
  if (const auto done = next.apply_in_place(step); !done) return std::unexpected(done.error());
  return next;
}

Refusable<Schedule> Schedule::extend(Step step) const {
  Schedule next = *this;
  if (const auto done = next.extend_in_place(std::move(step)); !done)
    return std::unexpected(done.error());
  return next;
}

Refusable<void> Schedule::apply_in_place(const Step& step) {
  return take(step, false);
}

Refusable<void> Schedule::extend_in_place(Step step) {
  step.results.clear();
  return take(std::move(step), true);
}

IndexedProgram::Patch Schedule::change(IndexedProgram::Patch patch) {
  whole_ = std::make_shared<Whole>();
  return indexed_.apply(std::move(patch));
}

Refusable<void> Schedule::take(Step step, bool name_results) {
  if (options_->on_step) options_->on_step(trace_, step);
  const Primitive& primitive = primitive_of(step);
  const auto arguments = resolve(step, primitive.schema, names_, &indexed_);
  if (!arguments) return std::unexpected(arguments.error());

  ProgramExcerpt excerpt(indexed_, *arguments);
  Edit edit(*this, step, excerpt);
  const Outcome results = primitive.apply(edit, *arguments);
  if (!results) return std::unexpected(results.error());
  if (!step.results.empty() && step.results.size() != results->size()) {
    return refuse(checks::results, fmt::format("the step has {} results, but {} are named",
                                               results->size(), step.results.size()));
  }

  Undo undo;
  if (primitive.schema.changes_program) {
    if (auto fits = check_size(indexed_, excerpt.changed()); !fits) return fits;
    if (auto kept = check_pins(excerpt.program, options_->arith); !kept) return kept;
    if (auto in_order = check_scans(edit); !in_order) return in_order;
    undo.patch = change(excerpt.patch());
    if (options_->verify) verify(program(), primitive.schema.name);
  }
  for (size_t i = 0; i < results->size(); ++i) {
    if (name_results) step.results.push_back(unused_name(stem_for(indexed_, (*results)[i])));
    if (i >= step.results.size()) break;
    const auto old = names_.find(step.results[i]);
    undo.names.emplace_back(step.results[i],
                            old == names_.end() ? std::nullopt : std::optional(old->second));
    define(names_, step.results[i], (*results)[i]);
  }
  if (edit.decision) step.arguments.emplace_back(*edit.decision).keyword = "decision";
  trace_.push_back(std::move(step));
  if (undo_) undo_->push_back(std::move(undo));
  return {};
}

bool Schedule::tentatively(const std::function<bool()>& trial) {
  const bool is_outermost = !undo_;
  if (is_outermost) undo_.emplace();
  const size_t start = undo_->size();
  const bool is_kept = trial();
  for (; !is_kept && undo_->size() > start; undo_->pop_back()) {
    auto& [patch, names] = undo_->back();
    if (patch) change(*std::move(patch));
    for (; !names.empty(); names.pop_back()) {
      const auto& [name, handle] = names.back();
      names_.erase(name);
      if (handle) names_.emplace(name, *handle);
    }
    trace_.pop_back();
  }
  if (is_outermost) undo_.reset();
  return is_kept;
}

void check_trace(const Workload& workload, const Trace& trace) {
  // Only the kind of each handle matters here.
  Names names;
  for (const Tensor& tensor : workload.tensors) {
    define(names, tensor.name.str(), tensor.definition ? Handle(StageId()) : Handle(tensor.name));
  }
  size_t stages_made = 0;
  for (const Step& step : trace) {
    const Primitive& primitive = primitive_of(step);
    invariant(resolve(step, primitive.schema, names, nullptr).has_value(),
              "text alone was refused");
    using enum Primitive::Gives;
    if (primitive.gives == Stages && ++stages_made > max_stages)
      throw InputError(
          fmt::format("more than {} steps make stages, which is the limit", max_stages),
          step.position);
    const Handle result = primitive.gives == Stages     ? Handle(StageId())
                          : primitive.gives == Integers ? Handle(int64_t{0})
                                                        : Handle(LoopId());
    for (const std::string& name : step.results) define(names, name, result);
  }
}

std::expected<Schedule, RefusedStep> replay(const Workload& workload, const Trace& trace,
                                            const ScheduleOptions& options,
                                            const std::function<void(size_t)>& before_step) {
  Schedule schedule(workload, options);
  check_trace(workload, trace);
  for (size_t i = 0; i < trace.size(); ++i) {
    if (before_step) before_step(i);
    if (const auto done = schedule.apply_in_place(trace[i]); !done)
      return std::unexpected(RefusedStep{.index = i, .refusal = done.error()});
  }
  return schedule;
}

std::string diagnostic(const Source& source, const Step& step, const Refusal& refusal) {
  const Step call{.primitive = step.primitive, .arguments = step.arguments};
  return diagnostic(source, step.position, "refused",
                    fmt::format("{}: {} [{}]", to_string(call), refusal.reason, refusal.check),
                    refusal.hint);
}

}  // namespace tilesmith
