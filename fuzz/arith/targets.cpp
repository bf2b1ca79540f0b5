// The arithmetic targets: each puts generated questions to one analysis, and has Z3 check it.
#include <utility>

#include "fuzz/arith/generate.h"
#include "fuzz/arith/judge.h"
#include "fuzz/arith/reduce.h"
#include "ir/build.h"
#include "support/error.h"

namespace tilesmith::fuzz {
namespace {

/// Makes the outer loops fixed variables, as they are where a stage is computed at one of them.
void fix_outer_loops(Choices& choices, Question& question) {
  if (question.loops.empty()) return;
  const auto inner = question.loops.begin() + choices.between(0, std::ssize(question.loops) - 1);
  for (const Axis& loop : std::span(question.loops.begin(), inner)) {
    question.fixed.push_back({loop.var, {0, loop.extent - 1}});
  }
  question.loops.erase(question.loops.begin(), inner);
}

/// Turns the first access into one expression: its row-major address, or a condition about it.
void flatten(Choices& choices, Question& question) {
  Ask ask = question.asks.front();
  Expr address = ask.indices.front();
  for (size_t i = 1; i < ask.indices.size(); ++i)
    address = (address * ask.shape[i]) + ask.indices[i];
  if (choices.chance(1, 6)) {
    const Expr always = question.arena->boolean(true);
    address = both(std::exchange(ask.condition, always),
                   lt(address, choices.between(0, element_count(ask.shape))));
  }
  question.asks = {{.indices = {address}, .condition = ask.condition}};
}

/// Z3's floats are too slow for a fuzzer, and the rules for them have no guards to get wrong.
std::optional<Question> draw_integer_instance(Choices& choices, const Rule& rule) {
  Question question = draw_rule_instance(choices, rule);
  return is_float(question.asks[0].indices[0].type()) ? std::nullopt : std::optional(question);
}

Question draw_question(Choices& choices, const Context& context, Form form) {
  const RuleSet& rules = context.plant.rules();
  const Rule* focus = rules.find(context.focus);
  enum Source : uint8_t { Random, Instance, Chain, Lowering };
  const unsigned instances = form == Form::Accesses ? 0 : focus != nullptr ? 300 : 7;
  const size_t source = choices.weighted({{24, instances, 7, 66}});

  std::optional<Question> question;
  if (source == Instance) {
    question = draw_integer_instance(
        choices, focus != nullptr ? *focus : rules.rules()[choices.below(rules.rules().size())]);
  } else if (source != Random) {
    question = source == Chain ? draw_chain(choices) : draw_from_lowering(choices);
    if (question && form == Form::Accesses) fix_outer_loops(choices, *question);
    if (question && form != Form::Accesses) flatten(choices, *question);
  }
  return question ? *std::move(question) : draw_random_question(choices, form);
}

template <Form form>
std::string generate(Choices& choices, Context& context) {
  return to_string(draw_question(choices, context, form));
}

/// Mostly starts afresh: an edit would make a question from lowering one that lowering never asks.
template <Form form>
std::string mutate(std::string_view text, Choices& choices, Context& context) {
  if (!choices.chance(1, 8)) return generate<form>(choices, context);
  try {
    return to_string(mutate_question(choices, parse_question(text)));
  } catch (const InputError&) {
    return generate<form>(choices, context);
  }
}

template <Answerer answer>
std::optional<Failure> run(std::string_view text, Context& context) {
  const Question question = parse_question(text);
  int64_t nodes = 0;
  for (const Expr index : question.asks.front().indices) nodes += tree_size(index);
  context.counters.observe("expression nodes", nodes);
  context.counters.count("origin/" + (question.origin.empty() ? "file" : question.origin));
  return judge(answer, question, context);
}

std::string generate_for_sweep(Choices& choices, Context& context) {
  const std::vector<Rule>& rules = context.plant.rules().rules();
  if (choices.chance(1, 8)) {
    if (const auto instance = draw_integer_instance(choices, rules[choices.below(rules.size())]))
      return to_string(*instance);
  }
  return to_string(
      draw_random_question(choices, choices.chance(1, 4) ? Form::Accesses : Form::Expression));
}

std::string mutate_for_sweep(std::string_view text, Choices& choices, Context& context) try {
  return to_string(mutate_question(choices, parse_question(text)));
} catch (const InputError&) {
  return generate_for_sweep(choices, context);
}

std::optional<Failure> sweep(std::string_view text, Context& context) {
  const Question question = parse_question(text);
  const auto answerers =
      question.asks.front().shape.empty()
          ? std::vector{answer_simplify, answer_bounds, answer_machine_arithmetic,
                        answer_enumeration, answer_validation}
          : std::vector{answer_iteration_map, answer_region};
  for (const Answerer answer : answerers) {
    if (auto failure = judge(answer, question, context, Method::Points)) return failure;
  }
  return std::nullopt;
}

template <Form form, Answerer answer>
constexpr FuzzTarget target(std::string_view name, std::string_view summary, unsigned share) {
  return {.name = name,
          .summary = summary,
          .extension = ".arith",
          .share = share,
          .generate = generate<form>,
          .mutate = mutate<form>,
          .run = run<answer>,
          .reduce = reduce_question};
}

}  // namespace

extern const FuzzTarget simplify_target =
    target<Form::Expression, answer_simplify>("simplify", "Simplifications, checked by Z3", 12);
extern const FuzzTarget bounds_target = target<Form::Expression, answer_bounds>(
    "bounds", "Bounds, congruences and proofs of conditions, checked by Z3", 6);
extern const FuzzTarget machine_arithmetic_target =
    target<Form::Expression, answer_machine_arithmetic>(
        "machine-arithmetic", "Division lowering and narrowing, checked by Z3", 3);
extern const FuzzTarget iteration_map_target = target<Form::Accesses, answer_iteration_map>(
    "iteration-map", "Inverses of accesses, checked by Z3", 4);
extern const FuzzTarget region_target = target<Form::Accesses, answer_region>(
    "region", "The regions that accesses cover, checked by Z3", 5);

extern const FuzzTarget sweep_target = {
    .name = "sweep",
    .summary = "Many more random questions to all of those analyses, checked at a few points each",
    .extension = ".arith",
    .share = 15,
    .generate = generate_for_sweep,
    .mutate = mutate_for_sweep,
    .run = sweep,
    .reduce = reduce_question,
};

}  // namespace tilesmith::fuzz
