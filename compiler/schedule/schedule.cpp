#include "schedule/schedule.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "ir/limits.h"
#include "ir/text/print.h"
#include "ir/verify.h"
#include "schedule/change.h"
#include "schedule/legality/pins.h"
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

struct Size {
  size_t stages = 0;
  size_t depth = 0;
};

Size size_of(std::span<const Node> nests) {
  Size size;
  for (const Site& site : sites_of(nests))
    size = {.stages = size.stages + 1, .depth = std::max(size.depth, site.loops.size())};
  return size;
}

/// How many stages a program of `stages` has after the change.
Refusable<size_t> check_size(size_t stages, const Change& change) {
  const Size added = size_of(change.after);
  if (added.depth > max_loop_depth)
    return refuse(checks::too_large,
                  fmt::format("loops would nest more than {} deep", max_loop_depth));
  stages = stages - size_of(change.before).stages + added.stages;
  if (stages <= max_stages) return stages;
  return refuse(checks::too_large, fmt::format("there would be more than {} stages", max_stages));
}

void define(Names& names, const std::string& name, Handle handle) {
  if (name != "_") names.insert_or_assign(name, handle);
}

/// A loop that the step made gets the name that Edit::name_for gave it, so the trace replays to the
/// very same program.
std::string stem_for(const Program& program, const Handle& handle) {
  if (const auto* stage = std::get_if<StageId>(&handle)) {
    std::string name = find_site(program, *stage)->stage->tensor.str();
    std::ranges::replace(name, '.', '_');
    return name;
  }
  const auto* loop = std::get_if<LoopId>(&handle);
  const LoopPath path = loop != nullptr ? path_to(program, *loop) : LoopPath();
  return path.empty() ? "sample" : std::string(name_of(*path.back()));
}

}  // namespace

Schedule::Schedule(const Workload& workload, ScheduleOptions options) {
  Program program{.arena = workload.arena, .target = options.target};
  for (const Tensor& tensor : workload.tensors) {
    program.buffers.push_back(
        {.name = tensor.name, .role = tensor.role, .type = tensor.type, .shape = tensor.shape});
    if (!tensor.definition) {
      define(names_, tensor.name.str(), tensor.name);
      continue;
    }
    const Stage stage{
        .id = new_stage_id(program), .tensor = tensor.name, .definition = *tensor.definition};
    define(names_, tensor.name.str(), stage.id);
    program.body.push_back(Nest(program, stage, whole_box(*program.arena, tensor.shape)).node());
  }
  if (options.verify) verify(program, "building the loop program");
  stages_ = program.body.size();
  program_ = std::make_shared<Program>(std::move(program));
  options_ = std::make_shared<const ScheduleOptions>(std::move(options));
}

std::string Schedule::unused_name(std::string_view stem) const {
  const auto name = [&](size_t n) {
    return n == 1 ? std::string(stem) : fmt::format("{}_{}", stem, n);
  };
  // Numbers are taken in order, and there may be thousands: double, then bisect.
  size_t taken = 0;
  size_t free = 1;
  while (names_.contains(name(free))) taken = std::exchange(free, 2 * free);
  while (taken + 1 < free) {
    const size_t middle = std::midpoint(taken, free);
    (names_.contains(name(middle)) ? taken : free) = middle;
  }
  return name(free);
}

struct Schedule::Accepted {
  std::shared_ptr<Program> program;
  size_t stages;
  Results results;
  std::optional<Argument> decision;
  Change change;
};

Refusable<Schedule> Schedule::apply(const Step& step) const {
  Refusable<Accepted> accepted = attempt(step, std::make_shared<Program>(*program_));
  if (!accepted) return std::unexpected(accepted.error());
  Schedule next = *this;
  next.spare_.reset();
  next.record(step, *std::move(accepted), false);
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

Refusable<void> Schedule::take(Step step, bool name_results) {
  std::shared_ptr<Program> draft = std::move(spare_);
  if (draft.use_count() != 1) draft = std::make_shared<Program>(*program_);
  Refusable<Accepted> accepted = attempt(step, draft);
  // The version that is not kept becomes the spare.
  if (!accepted || accepted->program != draft) {
    catch_up(*draft, *program_, change_between(*draft, *program_));
    spare_ = std::move(draft);
  } else if (program_.use_count() == 1) {
    catch_up(*program_, *draft, accepted->change);
    spare_ = program_;
  }
  if (!accepted) return std::unexpected(accepted.error());
  record(std::move(step), *std::move(accepted), name_results);
  return {};
}

Refusable<Schedule::Accepted> Schedule::attempt(const Step& step,
                                                std::shared_ptr<Program> draft) const {
  if (options_->on_step) options_->on_step(trace_, step);
  const Primitive& primitive = primitive_of(step);
  const auto arguments = resolve(step, primitive.schema, names_, program_.get());
  if (!arguments) return std::unexpected(arguments.error());

  Edit edit(*this, step, *draft);
  const Outcome results = primitive.apply(edit, *arguments);
  if (!results) return std::unexpected(results.error());
  if (!step.results.empty() && step.results.size() != results->size()) {
    return refuse(checks::results, fmt::format("the step has {} results, but {} are named",
                                               results->size(), step.results.size()));
  }
  if (!primitive.schema.changes_program)
    return Accepted{program_, stages_, *results, edit.decision, {}};

  const Change change = change_between(*program_, *draft);
  const Refusable<size_t> stages = check_size(stages_, change);
  if (!stages) return std::unexpected(stages.error());
  if (options_->verify) verify(*draft, primitive.schema.name);
  if (const auto kept = check_pins(*draft, change.after, options_->arith); !kept)
    return std::unexpected(kept.error());
  return Accepted{std::move(draft), *stages, *results, edit.decision, change};
}

void Schedule::record(Step step, Accepted accepted, bool name_results) {
  program_ = std::move(accepted.program);
  stages_ = accepted.stages;
  for (size_t i = 0; i < accepted.results.size(); ++i) {
    if (name_results) step.results.push_back(unused_name(stem_for(*program_, accepted.results[i])));
    if (i < step.results.size()) define(names_, step.results[i], accepted.results[i]);
  }
  if (accepted.decision) step.arguments.emplace_back(*accepted.decision).keyword = "decision";
  trace_.push_back(std::move(step));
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
                                            const ScheduleOptions& options) {
  Schedule schedule(workload, options);
  check_trace(workload, trace);
  for (size_t i = 0; i < trace.size(); ++i) {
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
