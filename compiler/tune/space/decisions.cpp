#include "tune/space/decisions.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ir/array.h"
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

size_t nearest(std::span<const int64_t> values, int64_t wanted) {
  const auto distance = [&](int64_t value) {
    return std::abs(std::asinh(value) - std::asinh(wanted));
  };
  return std::ranges::min_element(values, {}, distance) - values.begin();
}

std::vector<int64_t> divisors_of(int64_t number) {
  std::vector<int64_t> divisors;
  for (int64_t low = 1; low * low <= number; ++low) {
    if (number % low == 0) divisors.insert(divisors.end(), {low, number / low});
  }
  return divisors;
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

Decider::Decider(Decisions wanted, std::optional<uint64_t> seed)
    : wanted_(std::move(wanted)), seed_(seed) {
  if (seed) choices_.emplace(*seed);
}

const std::vector<int64_t>* Decider::wanted(const std::string& name, size_t count) const {
  const auto found = wanted_.find(name);
  return found != wanted_.end() && found->second.size() == count ? &found->second : nullptr;
}

size_t Decider::category(const std::string& name, std::span<const int64_t> values,
                         std::span<const unsigned> weights, int64_t usual) {
  if (const auto* value = wanted(name, 1)) return nearest(values, value->front());
  return choices_ ? choices_->weighted(weights) : nearest(values, usual);
}

std::vector<int64_t> Decider::factors(const std::string& name, std::vector<int64_t> usual,
                                      int64_t innermost_limit) {
  int64_t rest = element_count(usual);
  const auto* model = wanted(name, usual.size());
  if (model == nullptr) {
    return choices_ && choices_->chance(2, 3)
               ? deal_factors(*choices_, rest, usual.size(), innermost_limit)
               : usual;
  }
  for (size_t level = usual.size() - 1; level > 0; --level) {
    std::vector<int64_t> divisors = divisors_of(rest);
    if (level + 1 == usual.size() && innermost_limit > 0)
      std::erase_if(divisors, [&](int64_t divisor) { return divisor > innermost_limit; });
    usual[level] = divisors[nearest(divisors, (*model)[level])];
    rest /= usual[level];
  }
  usual[0] = rest;
  return usual;
}

int64_t Decider::place(const std::string& name, int64_t count, int64_t usual) {
  if (const auto* depth = wanted(name, 1)) {
    usual = depth->front();
  } else if (choices_ && choices_->chance(1, 3)) {
    usual = choices_->between(-1, count - 1);
  }
  return std::clamp<int64_t>(usual, -1, count - 1);
}

std::string Decider::describe() const {
  return fmt::format("the decisions {} and {}", wanted_,
                     seed_ ? fmt::format("the seed {}", *seed_) : "no seed");
}

}  // namespace tilesmith::tune
