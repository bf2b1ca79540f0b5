// Index expressions in another compiler's simplifier, with Z3 as the judge.

#include <fmt/core.h>

#include "fuzz/against/trial.h"
#include "fuzz/against/wire.h"
#include "fuzz/arith/judge.h"
#include "ir/build.h"
#include "ir/text/print.h"
#include "ir/traverse.h"

namespace tilesmith::fuzz {
namespace {

/// Within this, no product of two parts overflows, however a simplifier regroups them.
constexpr int64_t safe_size = int64_t{1} << 31;

bool may_overflow(const Analyzer& analyzer, Expr root) {
  bool may = false;
  for_each_node(root, [&](Expr e) {
    if (may || e.type() != Type::Index) return;
    const auto [min, max] = analyzer.bounds(e);
    may = min < -safe_size || max > safe_size;
  });
  return may;
}

/// One that stands in several places is computed once, and counts once.
int64_t divisions_in(Expr root) {
  int64_t count = 0;
  for_each_node(root, [&](Expr e) { count += is_integer_division(e.op()) ? 1 : 0; });
  return count;
}

Expr read_answer(const Question& question, const std::string& text, Type type) try {
  Tokens tokens(text);
  const Expr e = read_expression(*question.arena, tokens, question.variables());
  if (e.type() != type) throw InputError(fmt::format("its type is not {}", to_string(type)));
  return e;
} catch (const InputError& error) {
  throw MissingDependency(fmt::format("the adapter's `{}` cannot be read: {}", text, error.what()));
}

Json::object_t request_for(const Question& question, Expr premise, Expr asked) {
  Json::array_t variables;
  for (const auto& [var, range] : question.variables())
    variables.emplace_back(
        Json::object_t{{"name", var.name()}, {"min", range.min}, {"max", range.max}});
  return {{"request", "simplify"},
          {"variables", variables},
          {"assuming", on_wire(premise)},
          {"expression", on_wire(asked)}};
}

void count_divisions(const Question& question, Expr ours, Expr theirs, Counters& counters) {
  const int64_t excess = divisions_in(ours) - divisions_in(theirs);
  counters.count(excess > 0   ? "divisions left/more here"
                 : excess < 0 ? "divisions left/fewer here"
                              : "divisions left/as many");
  if (excess <= 0) return;
  counters.show("divisions left/more here",
                fmt::format("{}# Here: {}\n# There: {}\n", to_string(question), to_string(ours),
                            to_string(theirs)));
}

}  // namespace

Comparison compare_simplification(const Question& question, Context& context) {
  const Peer& peer = adapter_for(context, "simplify").peer();
  const Expr asked = question.asks.front().indices.front();
  const Expr premise = both(question.assumed, question.asks.front().condition);
  const Analyzer analyzer = knowing(question.variables(), context.plant.arith);
  if (peer.undefined.contains(oracle::Hazard::Overflow) &&
      (may_overflow(analyzer, asked) || may_overflow(analyzer, premise)))
    return not_compared(context, "undefined there", "overflow");

  const Json::object_t request = request_for(question, premise, asked);
  const Reply reply = ask(context, request);
  if (reply.failed()) {
    const std::string where = text_at(reply.body, "where");
    return failed(context, discrepancy_in(reply), where.empty() ? "simplify" : where, request);
  }
  if (reply.outcome != Reply::Outcome::Done) return not_compared(context, reply);

  Expr simplified = asked;
  for (const Json& claim : reply.body.at("claims")) {
    const Json* equal = member(claim, "equals");
    const Expr said = equal != nullptr
                          ? read_answer(question, equal->get<std::string>(), asked.type())
                          : read_answer(question, claim.at("holds").get<std::string>(), Type::Bool);
    if (equal != nullptr) simplified = said;
    const smt::Conjecture conjecture = {.premises = {premise},
                                        .left = equal != nullptr ? asked : eq(asked, asked),
                                        .right = said,
                                        .ranges = question.variables()};
    const std::optional<smt::Point> point = refute(conjecture, Method::Z3, context);
    if (!point) continue;
    smt::Replay replay(conjecture);
    Json::object_t values;
    for (const Expr var : replay.variables())
      values.emplace_back(var.name(), (*point)[values.size()]);
    const std::string& by = claim.at("by").get<std::string>();
    const std::string statement =
        (equal != nullptr ? to_string(asked) + " is " : "") + to_string(said);
    Comparison comparison =
        failed(context,
               {"false-claim",
                fmt::format("{} says that {}, but {}", by, statement, replay.describe(*point)),
                Json::object_t{{"by", by}, {"at", values}}},
               by, request);
    comparison.failure->oracle = "Z3";
    return comparison;
  }
  if (question.origin == "lowering")
    count_divisions(question, analyzer.assuming(premise).simplify(asked), simplified,
                    context.counters);
  return compared(context, to_string(simplified));
}

}  // namespace tilesmith::fuzz
