#include "oracle/smt/solver.h"

#include <array>

#include "oracle/smt/linearize.h"
#include "oracle/smt/plan.h"

namespace tilesmith::smt {
namespace {

z3::solver make_solver(z3::context& context, const Attempt& attempt) {
  z3::solver solver = attempt.representation.theory == Theory::BitVectors
                          ? z3::tactic(context, "qffpbv").mk_solver()
                          : z3::solver(context, z3::solver::simple());
  z3::params limits(context);
  limits.set("rlimit", attempt.steps);
  limits.set("timeout", attempt.backstop_ms);
  // Or Z3 would take the signal for itself, and answer `unknown`.
  limits.set("ctrl_c", false);
  solver.set(limits);
  return solver;
}

bool proves_product_lemma() {
  z3::context context;
  const z3::expr a = context.int_const("a");
  const z3::expr d = context.int_const("d");
  z3::solver solver = make_solver(context, {.steps = 5'000'000});
  solver.add(!product_lemma(a, d, a * d));
  return solver.check() == z3::unsat;
}

/// One attempt at one conjecture.
class Search {
 public:
  Search(z3::context& context, const Conjecture& conjecture, const Attempt& attempt)
      : context_(context),
        conjecture_(conjecture),
        attempt_(attempt),
        encoder_(context, attempt.representation, conjecture.ranges) {
    for (const auto& [var, range] : conjecture.ranges) {
      const z3::expr value = encoder_.encode(var).value;
      known_.push_back(value >= encoder_.number(var.type(), range.min) &&
                       value <= encoder_.number(var.type(), range.max));
    }
    for (const Expr premise : conjecture.premises) known_.push_back(assume_has_value(premise));
    assume_has_value(conjecture.left);
  }

  Decision decide() {
    for (const Expr lemma : conjecture_.lemmas) {
      const z3::expr claim = encoder_.encode(lemma).value;
      if (rule_out(!claim, conjecture_.cases).answer == Answer::Proved) known_.push_back(claim);
    }
    const Term right = encoder_.encode(conjecture_.right);
    z3::expr agrees = right.has_divisors && encoder_.encode(conjecture_.left).value == right.value;
    if (!conjecture_.ignores_overflow) agrees = agrees && right.fits;
    return rule_out(!agrees, conjecture_.cases);
  }

  /// Proved if what is known cannot all hold.
  Decision find_contradiction() {
    std::optional<z3::expr_vector> problem(context_);
    for (const z3::expr& formula : known_) problem->push_back(formula);
    for (const z3::expr& definition : encoder_.definitions()) problem->push_back(definition);
    if (attempt_.linearization) problem = linearize(*problem, *attempt_.linearization);
    if (!problem) return {};

    z3::solver solver = make_solver(context_, attempt_);
    solver.add(*problem);
    const z3::check_result result = solver.check();
    if (result == z3::unsat) return {Answer::Proved};
    return result == z3::sat && !attempt_.linearization ? replayed(solver.get_model()) : Decision{};
  }

 private:
  z3::expr assume_has_value(Expr e) {
    const Term term = encoder_.encode(e);
    known_.push_back(attempt_.bounds_indices ? term.has_divisors && term.fits : term.has_divisors);
    return term.value;
  }

  Decision rule_out(const z3::expr& formula, std::span<const Expr> cases) {
    known_.push_back(formula);
    Decision decision;
    if (cases.empty()) {
      decision = find_contradiction();
    } else {
      const z3::expr split = encoder_.encode(cases.front()).value;
      decision = rule_out(split, cases.subspan(1));
      if (decision.answer == Answer::Proved) decision = rule_out(!split, cases.subspan(1));
    }
    known_.pop_back();
    return decision;
  }

  /// A model that the interpreter does not confirm refutes nothing.
  Decision replayed(const z3::model& model) {
    Replay replay(conjecture_);
    Point point;
    for (const Expr variable : replay.variables()) {
      const std::optional<int64_t> value = encoder_.value_in(model, variable);
      if (!value) return {};
      point.push_back(*value);
    }
    return replay.fails_at(point) ? Decision{Answer::Refuted, point} : Decision{};
  }

  z3::context& context_;
  const Conjecture& conjecture_;
  const Attempt& attempt_;
  Encoder encoder_;
  std::vector<z3::expr> known_;
};

}  // namespace

struct Solver::State {
  std::optional<z3::context> shared;
  std::optional<bool> lemma_is_proved;

  Decision try_each(const Conjecture& conjecture, Effort effort, Decision (Search::*question)()) {
    for (const Attempt& attempt : plan(conjecture, effort)) {
      if (attempt.linearization && !lemma_is_proved) lemma_is_proved = proves_product_lemma();
      if (attempt.linearization && !*lemma_is_proved) continue;
      // Z3's search depends on what its context has seen. Whether a rule is proved must not.
      if (!shared || effort == Effort::Thorough) shared.emplace();
      Decision decision = (Search(*shared, conjecture, attempt).*question)();
      if (decision.answer != Answer::Unknown) return decision;
    }
    return {};
  }
};

Solver::Solver() : state_(std::make_unique<State>()) {}
Solver::~Solver() = default;

Decision Solver::decide(const Conjecture& conjecture, Effort effort) {
  return state_->try_each(conjecture, effort, &Search::decide);
}

bool Solver::proves_vacuous(const Conjecture& conjecture) {
  return state_->try_each(conjecture, Effort::Thorough, &Search::find_contradiction).answer ==
         Answer::Proved;
}

std::string_view to_string(Answer answer) {
  return std::array{"proved", "refuted", "unknown"}[static_cast<size_t>(answer)];
}

}  // namespace tilesmith::smt
