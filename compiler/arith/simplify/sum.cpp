#include "arith/simplify/sum.h"

#include <algorithm>
#include <utility>

#include "ir/build.h"

namespace tilesmith::arith {
namespace {

bool precedes(Expr a, Expr b) {
  return a.hash() != b.hash() ? a.hash() < b.hash() : a < b;
}

Expr times(Expr atom, int64_t coefficient) {
  if (coefficient == 1) return atom;
  return coefficient == -1 ? -atom : atom * coefficient;
}

}  // namespace

bool is_linear(Expr e) {
  if (e.type() != Type::Index) return false;
  if (e.op() == Op::Mul) return e[0].is_const() || e[1].is_const();
  return e.op() == Op::Add || e.op() == Op::Sub || e.op() == Op::Neg;
}

Sum::Sum(Expr e) {
  // Deepest first, so that a shared node has all its weight when it is opened, and is opened once.
  const auto opens_later = [](const Term& a, const Term& b) {
    return a.atom.depth() != b.atom.depth() ? a.atom.depth() < b.atom.depth()
                                            : precedes(a.atom, b.atom);
  };
  std::vector<Term> pending;
  const auto visit = [&](Expr part, Wide weight) {
    const Term term{part, narrowed(weight)};
    if (part.is_const()) {
      add(Wide{term.coefficient} * part.int_value());
    } else if (is_linear(part)) {
      pending.push_back(term);
      std::ranges::push_heap(pending, opens_later);
    } else {
      terms_.push_back(term);
    }
  };

  if (is_linear(e)) terms_.reserve(4);
  visit(e, 1);
  while (!pending.empty()) {
    const Expr node = pending.front().atom;
    Wide weight = 0;
    while (!pending.empty() && pending.front().atom == node) {
      weight += pending.front().coefficient;
      std::ranges::pop_heap(pending, opens_later);
      pending.pop_back();
    }
    weight = narrowed(weight);
    if (node.op() == Op::Mul) {
      const size_t scale = node[1].is_const() ? 1 : 0;
      visit(node[1 - scale], weight * node[scale].int_value());
    } else if (node.op() == Op::Neg) {
      visit(node[0], -weight);
    } else {
      visit(node[0], weight);
      visit(node[1], node.op() == Op::Add ? weight : -weight);
    }
  }
  settle();
}

Sum::Sum(std::vector<Term> terms, Wide constant) : terms_(std::move(terms)) {
  add(constant);
  settle();
}

int64_t Sum::narrowed(Wide value) {
  // INT64_MIN is left out, so that every number here can be negated.
  if (magnitude(value) <= INT64_MAX) return static_cast<int64_t>(value);
  valid_ = false;
  return 0;
}

int64_t Sum::coefficient(Expr atom) const {
  const auto found = std::ranges::lower_bound(terms_, atom, precedes, &Term::atom);
  return found != terms_.end() && found->atom == atom ? found->coefficient : 0;
}

std::vector<Term> Sum::by_weight() const {
  std::vector<Term> terms = terms_;
  std::ranges::sort(terms, [](const Term& a, const Term& b) {
    const int64_t left = std::abs(a.coefficient);
    const int64_t right = std::abs(b.coefficient);
    return left != right ? left > right : a.atom < b.atom;
  });
  return terms;
}

bool Sum::holds(const Sum& part, Wide factor) const {
  return part.valid_ && !part.terms_.empty() && fits_64_bits(factor) &&
         std::ranges::all_of(part.terms_, [&](const Term& term) {
           return coefficient(term.atom) == term.coefficient * factor;
         });
}

Sum& Sum::add(const Sum& other, Wide factor) {
  terms_.reserve(terms_.size() + other.size());
  append(other, factor);
  settle();
  return *this;
}

Sum& Sum::add(Wide constant) {
  constant_ = narrowed(constant_ + constant);
  return *this;
}

void Sum::append(const Sum& other, Wide factor) {
  valid_ = valid_ && other.valid_;
  factor = narrowed(factor);
  for (const Term& term : other.terms_) {
    terms_.push_back({term.atom, narrowed(term.coefficient * factor)});
  }
  add(other.constant_ * factor);
}

void Sum::settle() {
  std::ranges::sort(terms_, precedes, &Term::atom);
  size_t kept = 0;
  for (size_t i = 0; i < terms_.size();) {
    const Expr atom = terms_[i].atom;
    Wide total = 0;
    for (; i < terms_.size() && terms_[i].atom == atom; ++i) total += terms_[i].coefficient;
    if (narrowed(total) != 0) terms_[kept++] = {atom, narrowed(total)};
  }
  terms_.resize(kept);
}

Sum Sum::without(Expr atom) const {
  Sum rest = *this;
  std::erase_if(rest.terms_, [&](const Term& term) { return term.atom == atom; });
  return rest;
}

Expr to_expr(Arena& arena, const Sum& sum) {
  if (!sum.is_valid()) return {};
  std::vector<Term> terms = sum.by_weight();
  int64_t constant = sum.constant();

  // Something positive goes first, if there is anything.
  auto first = std::ranges::find_if(terms, [](const Term& term) { return term.coefficient > 0; });
  Expr result;
  if (first == terms.end() && (constant > 0 || terms.empty())) {
    result = arena.index(std::exchange(constant, 0));
  } else {
    if (first == terms.end()) first = terms.begin();
    result = times(first->atom, first->coefficient);
    terms.erase(first);
  }
  for (const auto& [atom, coefficient] : terms) {
    result =
        binary(coefficient > 0 ? Op::Add : Op::Sub, result, times(atom, std::abs(coefficient)));
  }
  if (constant == 0) return result;
  return binary(constant > 0 ? Op::Add : Op::Sub, result, std::abs(constant));
}

Multiples split_multiples(const Sum& sum, Wide divisor) {
  if (!sum.is_valid()) return {sum, sum};
  std::vector<Term> quotient;
  std::vector<Term> rest;
  for (const Term& term : sum.terms()) {
    if (floor_mod(term.coefficient, divisor) == 0) {
      quotient.push_back({term.atom, static_cast<int64_t>(floor_div(term.coefficient, divisor))});
    } else {
      rest.push_back(term);
    }
  }
  return {Sum(std::move(quotient), 0), Sum(std::move(rest), sum.constant())};
}

uint64_t shared_names(const Sum& sum) {
  uint64_t seen = 0;
  uint64_t shared = 0;
  for (const Term& term : sum.terms()) {
    shared |= seen & term.atom.name_bits();
    seen |= term.atom.name_bits();
  }
  return shared;
}

}  // namespace tilesmith::arith
