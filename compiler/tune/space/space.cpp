#include "tune/space/space.h"

#include <algorithm>
#include <cmath>

#include "autoschedule/autoschedule.h"
#include "schedule/arguments.h"
#include "schedule/sampling.h"

namespace tilesmith::tune {
namespace {

/// `drawn` is what the step decided when it was left to itself, and so its arguments are valid.
Argument decide(const Schedule& schedule, const Step& step, const Argument& drawn,
                const std::string& name, Decider& decider) {
  const Arguments arguments =
      *resolve(step, *find_schema(step.primitive), schedule.names(), &schedule.indexed());
  if (step.primitive == "sample_categorical") {
    const std::vector<int64_t> values = categories_of(step);
    std::vector<unsigned> weights(values.size(), 1);
    if (const auto* given = arguments.find<std::vector<double>>(1)) {
      std::ranges::transform(*given, weights.begin(), [&](double weight) {
        return static_cast<unsigned>(std::ceil(weight / std::ranges::max(*given) * 1e4));
      });
    }
    const int64_t usual = values[std::get<int64_t>(drawn.value)];
    return {.value = static_cast<int64_t>(decider.category(name, values, weights, usual))};
  }
  if (step.primitive == "sample_compute_location") {
    const Site site = *schedule.indexed().site(arguments.get<StageId>(0));
    const int64_t places =
        std::ssize(places_for(schedule.indexed().readers_of(site.stage->tensor)));
    return {.value = decider.place(name, places, std::get<int64_t>(drawn.value))};
  }
  Argument::List factors = std::get<Argument::List>(drawn.value);
  std::vector<int64_t> usual(factors.size());
  for (size_t i = 0; i < usual.size(); ++i) usual[i] = std::get<int64_t>(factors[i].value);
  const auto* limit = arguments.find<int64_t>(2);
  usual = decider.factors(name, usual, limit != nullptr ? *limit : usual_innermost_factor);
  for (size_t i = 0; i < usual.size(); ++i) factors[i].value = usual[i];
  return {.value = std::move(factors)};
}

Draw fill_in(const Workload& workload, const Trace& pattern, const ScheduleOptions& options,
             Decider decider) {
  Schedule schedule(workload, options);
  DecisionNames names;
  for (Step step : pattern) {
    const std::string name = is_sampling(step) ? names.next(step) : "";
    Refusable<Schedule> next = schedule.apply(step);
    if (next && is_open(step)) {
      Argument decision =
          decide(schedule, step, next->trace().back().arguments.back(), name, decider);
      decision.keyword = "decision";
      step.arguments.push_back(std::move(decision));
      next = schedule.apply(step);
    }
    if (!next) {
      Draw refused = {schedule.trace(), std::move(next)};
      refused.trace.push_back(std::move(step));
      return refused;
    }
    schedule = *std::move(next);
  }
  return {schedule.trace(), schedule};
}

}  // namespace

Draw Space::draw(const Platform& platform, Decider decider, StepObserver on_step) const {
  const ScheduleOptions options = {.target = platform.target, .on_step = std::move(on_step)};
  if (pattern) return fill_in(workload, *pattern, options, std::move(decider));
  const Schedule schedule =
      draw_schedule(workload, options, model_of(platform.cpu), std::move(decider));
  return {schedule.trace(), schedule};
}

bool is_template(const Trace& trace) {
  return std::ranges::any_of(trace, is_open);
}

}  // namespace tilesmith::tune
