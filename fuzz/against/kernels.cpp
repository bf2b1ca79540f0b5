// Workloads under traces, in another compiler.

#include <fmt/ranges.h>

#include "arith/validate.h"
#include "autoschedule/autoschedule.h"
#include "fuzz/against/trial.h"
#include "fuzz/against/wire.h"
#include "fuzz/generate/walk.h"
#include "fuzz/tiles.h"
#include "ir/text/print.h"
#include "support/process/child.h"

namespace tilesmith::fuzz {
namespace {

using Outcome = Reply::Outcome;

/// Small whole numbers seldom overflow, so other seeds of those are tried if its own style will not
/// do.
constexpr uint64_t spare_seeds = 6;

struct Inputs {
  Arrays values;
  /// If no defined ones were found: what the peer leaves undefined on these.
  std::optional<std::string> hazard;
};

Inputs inputs_to_offer(Case tile, const Peer& peer) {
  for (uint64_t tried = 0;; ++tried) {
    Arrays values = inputs_for(tile, tried == 0 ? seeded_style(tile) : ValueStyle::Whole);
    std::optional<std::string> hazard = undefined_in(tile.workload, values, peer);
    if (!hazard || tried == spare_seeds || !has_generated_inputs(tile))
      return {std::move(values), std::move(hazard)};
    tile.seed = tile.seed.value_or(0) + 1;
  }
}

/// A trace as the adapter gets it.
struct Offer {
  Json::array_t steps;
  std::vector<size_t> origins;  ///< Of each, in the trace.
  Trace accepted;
  std::optional<Refusal> refusal;  ///< Of the last step, by Tilesmith.
};

/// Passes over the steps that no longer apply, since one before them was dropped.
Offer offer_of(const Workload& workload, const Trace& trace, const ScheduleOptions& options) {
  Schedule schedule(workload, options);
  WireSteps wire(workload, schedule);
  Offer offer;
  for (size_t i = 0; i < trace.size(); ++i) try {
      // Applied twice: under its own names for later steps, and with a name for each result.
      const Refusable<Schedule> next = schedule.apply(trace[i]);
      if (!next) {
        // Such a step names nothing, or would run for days.
        const bool is_void =
            next.error().check.starts_with("step.") && next.error().check != "step.decomposed";
        if (is_void || i + 1 < trace.size() || !wire.add(schedule, trace[i], nullptr)) continue;
        offer.refusal = next.error();
        offer.origins.push_back(i);
        continue;
      }
      const Schedule named = schedule.extend(trace[i]).value();
      if (wire.add(schedule, trace[i], &named)) offer.origins.push_back(i);
      schedule = *next;
    } catch (const InputError&) {
      continue;
    }
  offer.steps = wire.steps();
  offer.accepted = schedule.trace();
  return offer;
}

Trace up_to_refusal(const Case& tile, const ScheduleOptions& options) {
  if (!tile.trace) return default_schedule(tile.workload, options).trace();
  Trace trace = *tile.trace;
  if (const auto whole = replay(tile.workload, trace, options); !whole)
    trace.resize(whole.error().index + 1);
  return trace;
}

class KernelTrial {
 public:
  KernelTrial(const Case& tile, Inputs inputs, Context& context)
      : tile_(tile),
        context_(context),
        inputs_(std::move(inputs)),
        answers_(tile.workload, inputs_.values, CheckOptions().iteration_limit, {}, foreign) {}

  Comparison run(Interest interest) {
    const ScheduleOptions options = schedule_options(context_.plant, tile_.target);
    Trace trace = up_to_refusal(tile_, options);
    for (;;) {
      const Offer offer = offer_of(tile_.workload, trace, options);
      const bool has_last = !offer.origins.empty() && offer.origins.back() + 1 == trace.size();
      if (interest == Interest::LastStep && !has_last)
        return not_compared(context_, "void", "the last step does not apply");
      const Reply reply = ask(context_, request_for(offer.steps));
      if (reply.outcome == Outcome::Done || reply.failed()) return judge(offer, reply, interest);

      const Json* step = member(reply.body, "step");
      if (step == nullptr) {
        count_expressible(reply);
        return not_compared(context_, reply);
      }
      const size_t origin = offer.origins.at(step->get<int64_t>());
      if (interest == Interest::LastStep && origin + 1 == trace.size()) {
        const bool is_refused = reply.outcome == Outcome::Refused;
        context_.counters.count(!is_refused     ? "last step/inexpressible"
                                : offer.refusal ? "last step/refused by both"
                                                : "last step/refused only there");
        return {.outcome = "the last step is not taken there"};
      }
      note_dropped(trace[origin], reply);
      trace.erase(trace.begin() + static_cast<ptrdiff_t>(origin));
    }
  }

 private:
  Json::object_t request_for(std::span<const Json> steps) const {
    return {{"request", "kernel"},
            {"tensors", on_wire(tile_.workload)},
            {"steps", Json::array_t(steps.begin(), steps.end())},
            {"inputs", on_wire(inputs_.values)}};
  }

  /// By the first reply: after that, the trace is no longer the case's own.
  void count_expressible(const Reply& reply) {
    if (!dropped_.empty()) return;
    const bool is_expressible = reply.outcome != Outcome::Inexpressible;
    context_.counters.count(is_expressible ? "expressible/yes" : "expressible/no");
  }

  void note_dropped(const Step& step, const Reply& reply) {
    count_expressible(reply);
    const std::string why = fmt::format("{}: {}", step.primitive, text_at(reply.body, "reason"));
    context_.counters.count(
        (reply.outcome == Outcome::Refused ? "step refused there/" : "step inexpressible/") + why);
    dropped_.push_back(why);
  }

  std::optional<Discrepancy> discrepancy(const Reply& reply) const {
    if (reply.failed()) return discrepancy_in(reply);
    if (reply.outcome != Outcome::Done) return std::nullopt;
    for (const oracle::Answers::Output& output : answers_.outputs()) {
      if (auto wrong = discrepancy_in(reply, output.tensor->name.str(), output)) return wrong;
    }
    return std::nullopt;
  }

  Comparison judge(const Offer& offer, const Reply& reply, Interest interest) {
    count_expressible(reply);
    if (const auto wrong = discrepancy(reply)) {
      return inputs_.hazard ? not_compared(context_, "undefined there", *inputs_.hazard)
                            : blame(offer.steps, reply, *wrong);
    }
    if (interest == Interest::LastStep) count_last_step(offer, reply);
    if (!offer.refusal && !answers_.sampled()) {
      if (const auto failure = time_both(offer, reply)) return {.failure = failure};
    }
    context_.counters.observe("steps taken there", std::ssize(offer.steps));
    const Tally tally = answers_.tally();
    std::string what =
        fmt::format("{} steps, {} elements", offer.steps.size(), tally.floats + tally.integers);
    if (!dropped_.empty()) what += fmt::format("\n  without: {}", fmt::join(dropped_, "; "));
    if (offer.refusal) what += "\n  Tilesmith refuses the last step: " + offer.refusal->check;
    return compared(context_, what);
  }

  /// An error names its own place. Anything else is blamed on the first step that brings it.
  Comparison blame(std::span<const Json> steps, const Reply& reply, Discrepancy wrong) {
    if (const Json* step = member(reply.body, "step"))
      steps = steps.first(std::min<size_t>(step->get<int64_t>() + 1, steps.size()));
    std::string culprit = text_at(reply.body, "where");
    for (size_t count = 0; culprit.empty() && count < steps.size(); ++count) {
      const auto sooner = discrepancy(ask(context_, request_for(steps.first(count))));
      if (!sooner || sooner->kind != wrong.kind) continue;
      wrong = *sooner;
      steps = steps.first(count);
    }
    if (culprit.empty())
      culprit = steps.empty() ? "build" : steps.back().at("primitive").get<std::string>();
    return failed(context_, wrong, culprit, request_for(steps));
  }

  void count_last_step(const Offer& offer, const Reply& reply) {
    Counters& counters = context_.counters;
    if (const Json* alike = member(reply.body, "same_loops");
        alike != nullptr && !alike->get<bool>())
      return counters.count("last step/taken there on other loops");
    counters.count(offer.refusal ? "last step/refused only here" : "last step/taken by both");
    if (!offer.refusal) return;
    counters.count("refused only here/" + offer.refusal->check);
    Case example = tile_;
    example.trace = offer.accepted;
    example.trace->push_back(tile_.trace->back());
    counters.show("refused only here/" + offer.refusal->check, to_string(example));
  }

  /// Each schedules, compiles at its full optimization, and runs once. Tilesmith's time also holds
  /// its verifier and the reference.
  std::optional<Failure> time_both(const Offer& offer, const Reply& reply) {
    const Json* seconds = member(reply.body, "seconds");
    const bool seeks_theirs =
        context_.blame_sought.starts_with(context_.adapter->peer().name + ':');
    if (seconds == nullptr || seeks_theirs) return std::nullopt;
    CheckOptions options = options_for(context_, {.optimization = Optimization::Full});
    options.loop_interpreter = options.all_styles = false;
    options.optimizations = {Optimization::Full};
    const Clock::time_point start = Clock::now();
    const Verdict verdict =
        check({.seed = tile_.seed, .workload = tile_.workload, .trace = offer.accepted}, options);
    context_.counters.count("timed/cases");
    context_.counters.count("timed/microseconds here", microseconds_since(start));
    context_.counters.count("timed/microseconds there", std::llround(1e6 * seconds->get<double>()));
    return verdict.finding ? failure_of(verdict, context_) : std::nullopt;
  }

  const Case& tile_;
  Context& context_;
  Inputs inputs_;
  oracle::Answers answers_;
  std::vector<std::string> dropped_;
};

}  // namespace

Comparison compare_kernel(const Case& tile, Context& context, Interest interest) {
  validate(tile.workload);
  const Peer& peer = adapter_for(context, "kernel").peer();
  if (tile.target.is_gpu()) return not_compared(context, "inexpressible", "it is for a GPU");
  if (oracle::iteration_count(tile.workload) > 16 * CheckOptions().iteration_limit)
    return not_compared(context, "too large", "the reference cannot compute every element");
  const Inputs seeded = inputs_to_offer(tile, peer);
  Comparison first = KernelTrial(tile, seeded, context).run(interest);
  // What keeps a case with defined inputs from running does not depend on their values.
  const bool may_run = first.was_compared || seeded.hazard;
  if (!context.exhaustive || !may_run || !has_generated_inputs(tile)) return first;
  Trials trials;
  trials.add("", first);
  for (const ValueStyle style : value_styles) {
    if (trials.has_failed() || style == seeded_style(tile)) continue;
    Arrays values = inputs_for(tile, style);
    if (undefined_in(tile.workload, values, peer)) continue;
    trials.add(fmt::format("on {} values", to_string(style)),
               KernelTrial(tile, {.values = std::move(values)}, context).run(interest));
  }
  return trials.summary();
}

}  // namespace tilesmith::fuzz
