#include "fuzz/generate/walk.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "fuzz/generate/proposal.h"
#include "fuzz/step_words.h"
#include "ir/text/parse.h"
#include "ir/text/print.h"
#include "lower/gpu/map_threads.h"
#include "lower/lower.h"

namespace tilesmith::fuzz {
namespace {

/// Whether a primitive only looks at a stage, as the one that names its loops does.
bool inspects_stage(const Schema& schema) {
  return !schema.changes_program && schema.parameters.size() == 1 &&
         schema.parameters[0].kind == Parameter::Kind::Stage;
}

/// The stages that `handle` is, writes, or encloses.
void add_stages(const Handle& handle, std::span<const Site> sites, std::set<StageId>& stages) {
  for (const Site& site : sites) {
    if (handle == Handle(site.stage->id) ||
        std::ranges::any_of(site.loops, [&](const Loop* l) { return handle == Handle(l->id); }) ||
        (std::holds_alternative<TensorName>(handle) &&
         reads(*site.stage, std::get<TensorName>(handle)))) {
      stages.insert(site.stage->id);
    }
  }
}

int64_t tries_per_success(const Counters& counters, const Schema& schema) {
  const std::string name(schema.name);
  return counters["proposed/" + name] / (1 + counters["accepted/" + name]);
}

/// Of those that change programs for the target, the one that has been refused most for each
/// success.
const Schema* rarest_primitive(const Counters& counters, const Target& target) {
  return std::ranges::max(schemas(), {}, [&](const Schema* schema) {
    return schema->changes_program && schema->suits(target) ? tries_per_success(counters, *schema)
                                                            : -1;
  });
}

}  // namespace

ScheduleOptions schedule_options(const Plant& plant, const Target& target) {
  return {.target = target, .arith = plant.arith, .waived_checks = plant.waived_checks};
}

Walk::Walk(Choices& choices, Context& context, const Case& tile)
    : choices_(choices),
      context_(context),
      schedule_(tile.workload, schedule_options(context.plant, tile.target)) {
  context.counters.count(is_for_gpu() ? "walks/gpu" : "walks/cpu");
  const Cost start = cost_of(schedule_.program());
  // One walk in ten may run up a far larger bill, so that large kernels are tried too.
  const double allowance = choices.chance(1, 10) ? 5 : 1;
  // Each thread counts as filling a shared tile by itself.
  limit_ = {.iterations = (is_for_gpu() ? 8 : 1) * allowance * ((3 * start.iterations) + 2000),
            .code = start.code + (allowance * 250),
            .storage = (16 * start.storage) + 100'000};
  if (context.on_attempt) {
    text_ = to_string(Case{.target = tile.target, .seed = tile.seed, .workload = tile.workload}) +
            "schedule\n";
  }
  if (is_for_gpu()) settled_ = {schedule_, text_, changes_};
  // Some faults need the same few primitives again and again, which an even draw seldom gives.
  for (int64_t left = choices.chance(1, 2) ? choices.between(2, 6) : 0; left > 0; --left)
    favourites_.insert(schemas()[choices.below(schemas().size())]);
}

void Walk::wander(int64_t count, const Schema* only) {
  const int64_t goal = changes_ + count;
  for (int64_t turns = (3 * count) + 4; turns > 0 && changes_ < goal; --turns) {
    const int64_t before = changes_;
    take_turn(only);
    // A shared cache needs further steps before it is inside its reader's kernel.
    if (settled_ && changes_ > before && !can_be_lowered(Depth::Mapping) &&
        changes_ > settled_->changes + 2)
      go_back();
  }
  // The rarest primitive needs the most to be prepared for it, so its best chance is at the end.
  const Schema* rarest = rarest_primitive(context_.counters, schedule_.program().target);
  if (only == nullptr && count > 0 && tries_per_success(context_.counters, *rarest) > 100)
    take_turn(rarest);
}

/// If the worker dies now, this is its finding. A refusal must not fail when it is replayed.
void Walk::announce(const std::string& more_steps, std::string_view phase) const {
  if (context_.on_attempt) context_.on_attempt(text_ + more_steps + "expect safe\n");
  if (context_.on_phase) context_.on_phase(phase);
}

bool Walk::can_be_lowered(Depth depth) {
  announce("", "map-threads");
  try {
    const auto& [arith, waived] = std::tie(context_.plant.arith, context_.plant.waived_checks);
    const auto kernel = depth == Depth::Mapping
                            ? map_threads(schedule_.program(), arith, waived)
                            : lower(schedule_.program(), {.arith = arith, .waived_checks = waived});
    if (!kernel) {
      context_.counters.count("refused/lowering/" + kernel.error().check);
      if (on_refusal) on_refusal(schedule_, nullptr, kernel.error());
      return false;
    }
  } catch (const std::exception&) {
    context_.counters.count("failed while generating");  // Running the case meets the error again.
  }
  settled_ = {schedule_, text_, changes_};
  return true;
}

void Walk::settle() {
  if (settled_ && changes_ != settled_->changes && !can_be_lowered(Depth::Mapping)) go_back();
}

void Walk::go_back() {
  if (fatal_step_) return;
  schedule_ = settled_->schedule;
  text_ = settled_->text;
  changes_ = settled_->changes;
}

void Walk::whatever_it_costs(const std::function<void()>& steps) {
  constexpr double any = std::numeric_limits<double>::infinity();
  const Checkpoint before = *settled_;
  const Cost limit = std::exchange(limit_, {any, any, any});
  steps();
  limit_ = limit;
  constexpr Cost affordable_once = {.iterations = 1e6, .code = 2000, .storage = 1e6};
  if (!can_be_lowered(Depth::AllPasses) || !cost_of(schedule_.program()).exceeds(affordable_once))
    return;
  settled_ = before;
  go_back();
}

std::optional<std::vector<std::string>> Walk::attempt(const std::string& step) {
  if (!take(parse_trace(*schedule_.program().arena, step).front(), true)) return std::nullopt;
  return schedule_.trace().back().results;
}

void Walk::take_turn(const Schema* only) {
  const Schedule seen = schedule_;  // Keeps the sites alive while loops are given names.
  const std::vector<Site> sites = sites_of(seen.program());
  if (sites.empty() || ended()) return;
  const Site* subject = &next_subject(sites);
  const Schema& schema = only != nullptr ? *only : next_primitive(subject->stage->id);
  const auto name = [&](const Site& site, const Loop& loop) { return name_loop(site, loop); };
  // A primitive that is choosy about its arguments gets more tries.
  const int64_t usual =
      schema.suits(seen.program().target) ? tries_per_success(context_.counters, schema) : 1;
  for (int64_t tries = std::clamp<int64_t>(usual, 1, 12); tries > 0; --tries) {
    if (take(propose(choices_, schema, {seen, sites, *subject, name}), true)) return;
    subject = &next_subject(sites);
  }
}

void Walk::follow(std::span<const Step> steps) {
  for (Step step : steps) {
    for_each_word(step, [&](std::string& name) {
      if (const auto found = renamed_.find(name); found != renamed_.end()) name = found->second;
    });
    const std::vector<std::string> wanted = std::exchange(step.results, {});
    const std::vector<std::string> given =
        take(step, false) ? schedule_.trace().back().results : std::vector<std::string>{};
    for (size_t i = 0; i < wanted.size(); ++i) {
      renamed_[wanted[i]] = i < given.size() ? given[i] : "";
    }
  }
}

Trace Walk::trace() const {
  Trace trace = schedule_.trace();
  if (fatal_step_) trace.push_back(*fatal_step_);
  // Names that nothing came to use would pile up from mutant to mutant.
  const std::set<std::string> used = words_of(trace);
  std::erase_if(trace, [&](const Step& step) {
    return inspects_stage(*find_schema(step.primitive)) && !step.results.empty() &&
           std::ranges::none_of(step.results, [&](auto& name) { return used.contains(name); });
  });
  return trace;
}

/// Faults live where steps meet, so the walk lingers on a stage.
const Site& Walk::next_subject(std::span<const Site> sites) {
  auto site = std::ranges::find_if(sites, [&](const Site& s) { return s.stage->id == subject_; });
  if (site == sites.end() || choices_.chance(1, 4)) {
    site = sites.begin() + static_cast<ptrdiff_t>(choices_.below(sites.size()));
  }
  subject_ = site->stage->id;
  return *site;
}

/// Favours primitives that are seldom accepted, and those that would make a new pair here.
const Schema& Walk::next_primitive(StageId subject) {
  const Counters& counters = context_.counters;
  std::vector<int64_t> accepted;
  for (const Schema* schema : schemas()) {
    accepted.push_back(1 + counters["accepted/" + std::string(schema->name)]);
  }
  std::vector<int64_t> sorted = accepted;
  std::ranges::sort(sorted);
  const int64_t typical = sorted[sorted.size() / 2];

  std::vector<unsigned> weights;
  for (const Schema* schema : schemas()) {
    auto weight = std::clamp<int64_t>(8 * typical / accepted[weights.size()], 6, 16);
    const bool new_pair = std::ranges::any_of(history_[subject], [&](const std::string& earlier) {
      return counters["pair/" + earlier + '/' + std::string(schema->name)] == 0;
    });
    weight = !schema->changes_program ? 2 : new_pair ? 2 * weight : weight;
    if (schema->runs == Schema::Runs::OnGpus) weight *= 4;
    if (favourites_.contains(schema)) weight *= 12;
    if (!schema->suits(schedule_.program().target)) weight = 1;
    if (schema->name == context_.focus) weight = favourites_.empty() ? 120 : 200;
    weights.push_back(static_cast<unsigned>(weight));
  }
  return *schemas()[choices_.weighted(weights)];
}

std::string Walk::name_loop(const Site& site, const Loop& loop) {
  for (const Schema* schema : schemas()) {
    if (!inspects_stage(*schema) || !name_of(schedule_, loop.id).empty()) continue;
    take({.primitive = std::string(schema->name),
          .arguments = {word(name_of(schedule_, site.stage->id))}},
         true);
  }
  return name_of(schedule_, loop.id);
}

bool Walk::take(const Step& step, bool proposed) {
  if (ended() || std::ranges::count(words_of(step), "") > 0) return false;
  const auto count = [&](const std::string& outcome, const std::string& check = {}) {
    if (proposed) context_.counters.count(outcome + '/' + step.primitive + check);
  };
  announce(to_string(step) + '\n', step.primitive);
  count("proposed");
  try {
    const Refusable<Schedule> after = schedule_.extend(step);
    if (!after) {
      count("refused", '/' + after.error().check);
      if (on_refusal) on_refusal(schedule_, &step, after.error());
      return false;
    }
    const bool changes = find_schema(step.primitive)->changes_program;
    if (changes && cost_of(after->program()).exceeds(limit_)) {
      count("too-costly");
      return false;
    }
    count("accepted");
    if (proposed && choices_.chance(1, 200)) try_wrong_results(after->trace().back());
    if (changes) record(*after);
    schedule_ = *after;
    if (context_.on_attempt) text_ += to_string(schedule_.trace().back()) + '\n';
    return true;
  } catch (const InputError&) {
    count("malformed");
  } catch (const std::exception&) {
    fatal_step_ = step;  // Running the case meets the error again, and reports it.
  }
  return false;
}

void Walk::try_wrong_results(Step step) {
  step.results.emplace_back("_");
  const Refusable<Schedule> after = schedule_.apply(step);
  if (!after) context_.counters.count("refused/" + step.primitive + '/' + after.error().check);
}

void Walk::record(const Schedule& after) {
  ++changes_;
  const Step& step = after.trace().back();
  const std::vector<Site> sites = sites_of(schedule_.program());
  std::set<StageId> touched;
  for (const std::string& name : words_of(step)) {
    const auto handle = schedule_.names().find(name);
    if (handle != schedule_.names().end()) add_stages(handle->second, sites, touched);
  }
  std::set<std::string> earlier;
  for (const StageId stage : touched) {
    earlier.insert(history_[stage].begin(), history_[stage].end());
    history_[stage].insert(step.primitive);
  }
  for (const std::string& first : earlier) {
    context_.counters.count("pair/" + first + '/' + step.primitive);
  }
  for (const std::string& name : step.results) {
    if (const auto* made = std::get_if<StageId>(&after.names().at(name))) {
      history_[*made].insert(step.primitive);
      if (choices_.chance(1, 2)) subject_ = *made;
    }
  }
}

}  // namespace tilesmith::fuzz
