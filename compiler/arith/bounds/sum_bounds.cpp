// Bounds on sums whose terms depend on one another, through shared variables or through guards.
#include "arith/bounds/bounds.h"
#include "arith/modes.h"
#include "ir/build.h"

namespace tilesmith::arith {
namespace {

constexpr size_t max_terms_to_open = 12;
constexpr int max_atoms_opened = 4;
constexpr int max_facts_used = 6;

template <class RangeOfAtom>
Range term_by_term(const Sum& sum, RangeOfAtom&& range_of_atom) {
  if (!sum.is_valid()) return {};
  Range range = Range::point(sum.constant());
  for (const auto& [atom, coefficient] : sum.terms())
    range = range + (range_of_atom(atom) * coefficient);
  return range;
}

Range term_by_term(Context& context, const Sum& sum) {
  return term_by_term(sum, [&](Expr atom) { return range_of(context, atom); });
}

/// `scale * sum = rest + (a value in known)`, where a fact has cancelled an atom of the sum.
struct Elimination {
  Sum rest;
  Range known;
  Wide scale = 1;
  uint64_t facts_used = 0;

  Range solve(Range of_rest) const { return cofactors(of_rest + known, scale); }
};

/// Tries each fact alone, and goes on with the one that leaves the fewest terms. `sum` is what
/// earlier facts have left of `asked`.
Range using_facts(Context& context, const Sum& asked, const Sum& sum, uint64_t facts_used) {
  Range range;
  std::optional<Elimination> best;
  for (size_t i = 0; i < context.linear_facts.size(); ++i) {
    const LinearFact& fact = *context.linear_facts[i];
    const uint64_t bit = uint64_t{1} << i;
    if ((facts_used & bit) != 0) continue;
    // An atom that a fact brings in may hold the very sum that is being bounded. Asking about it
    // where none of the facts in use is known yet ends that circle.
    Context& before = *context.linear_facts[std::countr_zero(facts_used | bit)]->before;
    const auto range_of_atom = [&](Expr atom) {
      const bool is_ours =
          atom.op() == Op::Var || atom.op() == Op::Size || asked.coefficient(atom) != 0;
      return range_of(is_ours ? context : before, atom);
    };
    for (const auto& [atom, in_fact] : fact.sum.terms()) {
      const int64_t in_sum = sum.coefficient(atom);
      if (in_sum == 0) continue;
      const Wide common = gcd(in_fact, in_sum);
      const Wide scale = floor_div(in_fact, common);
      const Wide factor = floor_div(in_sum, common);
      Elimination step{sum.scaled(scale), fact.range * factor, scale, facts_used | bit};
      step.rest.add(fact.sum, -factor);
      range = range & step.solve(term_by_term(step.rest, range_of_atom));
      const bool cancelled_all = step.rest.size() + fact.sum.size() == sum.size();
      if (step.rest.size() < (best ? best->rest.size() : sum.size() + 1)) best = std::move(step);
      if (cancelled_all) break;
    }
  }
  if (!best || best->rest.size() < 2 || std::popcount(best->facts_used) >= max_facts_used) {
    return range;
  }
  return range & best->solve(using_facts(context, asked, best->rest, best->facts_used));
}

bool can_open(Expr atom) {
  return atom.op() == Op::Min || atom.op() == Op::Max || atom.op() == Op::Abs ||
         (divides_by_constant(atom) && !is_remainder(atom.op()));
}

/// The deepest atom whose operands might cancel against other terms or against a fact.
const Term* term_to_open(const Context& context, const Sum& sum) {
  uint64_t names = shared_names(sum);
  if (sum.size() > 1) {
    for (const LinearFact* fact : context.linear_facts) names |= fact->names;
  }
  const Term* chosen = nullptr;
  for (const Term& term : sum.terms()) {
    if (!can_open(term.atom) || (term.atom.name_bits() & names) == 0) continue;
    if (chosen == nullptr || term.atom.depth() > chosen->atom.depth()) chosen = &term;
  }
  return chosen;
}

Range opening_atoms(Context& context, const Sum& sum, int budget) {
  const Range range = term_by_term(context, sum) & using_facts(context, sum, sum, 0);
  if (budget == 0 || range.is_point() || !sum.is_valid() || sum.size() > max_terms_to_open) {
    return range;
  }
  const Term* term = term_to_open(context, sum);
  if (term == nullptr) return range;
  const auto [atom, coefficient] = *term;
  const auto replacing_it = [&](Expr by, Wide factor, Wide scale = 1) {
    Sum opened = sum.without(atom).scaled(scale);
    return opening_atoms(context, opened.add(Sum(by), factor), budget - 1);
  };

  if (is_integer_division(atom.op())) {
    // c * (u // c) is u less its remainder.
    const int64_t divisor = atom[1].int_value();
    const Range remainder = range_of(context, remainder_of(atom));
    return range &
           cofactors(replacing_it(atom[0], coefficient, divisor) - (remainder * coefficient),
                     divisor);
  }
  // abs(u) is max(u, -u).
  const Range first = replacing_it(atom[0], coefficient);
  const Range second =
      replacing_it(atom.operands().back(), atom.op() == Op::Abs ? -coefficient : coefficient);
  return range & ((atom.op() == Op::Min) == (coefficient > 0) ? lesser : greater)(first, second);
}

}  // namespace

Range range_of(Context& context, const Sum& sum) {
  const Range range = opening_atoms(context, sum, max_atoms_opened);
  return range.is_empty() ? term_by_term(context, sum) : range;
}

}  // namespace tilesmith::arith
