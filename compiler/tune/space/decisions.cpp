#include "tune/space/decisions.h"

#include <algorithm>
#include <numeric>

#include "schedule/sampling.h"
#include "schedule/schema.h"

namespace tilesmith::tune {
namespace {

const Argument* argument_of(const Step& step, std::string_view name) {
  const auto& parameters = find_schema(step.primitive)->parameters;
  size_t place = 0;
  for (const Argument& argument : step.arguments) {
    const size_t own = argument.keyword.empty() ? place++ : parameters.size();
    if (own < parameters.size() ? parameters[own].name == name : argument.keyword == name)
      return &argument;
  }
  return nullptr;
}

/// Empty unless all are literals.
std::vector<int64_t> literals_in(const Argument& argument) {
  if (const auto* one = std::get_if<int64_t>(&argument.value)) return {*one};
  std::vector<int64_t> literals;
  if (const auto* list = std::get_if<Argument::List>(&argument.value)) {
    for (const Argument& item : *list) {
      if (!std::holds_alternative<int64_t>(item.value)) return {};
      literals.push_back(std::get<int64_t>(item.value));
    }
  }
  return literals;
}

struct Knob {
  std::string name;
  const Step* step;
  std::vector<int64_t> decision;

  bool is(std::string_view kind) const { return step->primitive.ends_with(kind); }
};

std::vector<Knob> knobs_of(const Trace& trace) {
  std::vector<Knob> knobs;
  DecisionNames names;
  for (const Step& step : trace) {
    if (!is_sampling(step)) continue;
    Knob knob = {.name = names.next(step), .step = &step};
    if (!is_open(step)) knob.decision = literals_in(*argument_of(step, "decision"));
    if (knob.decision.empty()) continue;
    if (knob.is("categorical")) {
      const std::vector<int64_t> values = categories_of(step);
      if (knob.decision[0] < 0 || knob.decision[0] >= std::ssize(values)) continue;
      knob.decision = {values[knob.decision[0]]};
    }
    knobs.push_back(std::move(knob));
  }
  return knobs;
}

/// Mostly a neighbour, since candidates are listed in order.
void mutate_category(int64_t& value, std::span<const int64_t> values, Choices& choices) {
  const int64_t count = std::ssize(values);
  if (count < 2) return;
  const int64_t step =
      choices.chance(1, 2) ? choices.pick({int64_t{1}, count - 1}) : choices.between(1, count - 1);
  value = values[(std::ranges::find(values, value) - values.begin() + step) % count];
}

/// Moves a prime, or all, from one level to another.
void mutate_factors(std::vector<int64_t>& factors, Choices& choices) {
  std::vector<unsigned> weights(factors.size());
  std::ranges::transform(factors, weights.begin(), [](int64_t factor) { return factor > 1; });
  if (factors.size() < 2 || std::ranges::max(weights) == 0) return;
  const size_t from = choices.weighted(weights);
  const size_t to = (from + 1 + choices.below(factors.size() - 1)) % factors.size();
  const int64_t moved =
      choices.chance(1, 4) ? factors[from] : choices.pick(prime_factors(factors[from]));
  factors[from] /= moved;
  factors[to] *= moved;
}

}  // namespace

std::string DecisionNames::next(const Step& step) {
  const std::string name = step.results.empty() ? "_" : step.results[0];
  const int use = ++uses_[name];
  return use == 1 ? name : name + '#' + std::to_string(use);
}

bool is_sampling(const Step& step) {
  return step.primitive.starts_with("sample_") && find_schema(step.primitive) != nullptr;
}

bool is_open(const Step& step) {
  return is_sampling(step) && argument_of(step, "decision") == nullptr;
}

std::vector<int64_t> categories_of(const Step& step) {
  const Argument* candidates = argument_of(step, "candidates");
  if (candidates == nullptr) return {};
  std::vector<int64_t> values = literals_in(*candidates);
  const auto* list = std::get_if<Argument::List>(&candidates->value);
  if (values.empty() && list != nullptr) {
    values.resize(list->size());
    std::iota(values.begin(), values.end(), 0);
  }
  return values;
}

Decisions decisions_of(const Trace& trace) {
  Decisions decisions;
  for (Knob& knob : knobs_of(trace)) decisions.emplace(knob.name, std::move(knob.decision));
  return decisions;
}

Decisions mutated(const Trace& trace, Choices& choices) {
  const std::vector<Knob> knobs = knobs_of(trace);
  Decisions decisions = decisions_of(trace);
  for (bool again = !knobs.empty(); again; again = choices.chance(2, 5)) {
    const size_t chosen = choices.below(knobs.size());
    const Knob& knob = knobs[chosen];
    std::vector<int64_t>& decision = decisions[knob.name] = knob.decision;
    if (knob.is("categorical")) mutate_category(decision[0], categories_of(*knob.step), choices);
    if (knob.is("tile")) mutate_factors(decision, choices);
    if (knob.is("location"))
      decision[0] += choices.pick<int64_t>({-2, -1, 1, 1, 2, 3, -decision[0] - 1});
    // Where a producer is best computed depends on all that was decided before.
    if (!choices.chance(1, 4)) continue;
    for (const Knob& later : std::span(knobs).subspan(chosen + 1)) {
      if (later.is("location")) decisions.erase(later.name);
    }
  }
  return decisions;
}

Decisions crossed(const Trace& a, const Trace& b, Choices& choices) {
  Decisions decisions = decisions_of(a);
  for (auto& [name, decision] : decisions_of(b)) {
    if (!decisions.contains(name) || choices.chance(1, 2)) decisions[name] = std::move(decision);
  }
  return decisions;
}

}  // namespace tilesmith::tune
