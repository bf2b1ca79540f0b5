#include "arith/simplify/recombine.h"

#include "arith/modes.h"
#include "arith/simplify/safety.h"
#include "arith/simplify/simplify.h"
#include "ir/build.h"

namespace tilesmith::arith {
namespace {

/// A round halves a run of digits or shortens it by one, and 64 bits hold no more digits than this.
constexpr int max_rounds = 64;

/// A term that is a quotient or a remainder, with `dividend = divisor * quotient + remainder`.
struct Parts {
  Term term;
  Wide divisor;
  Sum dividend;
  Sum quotient;
  Sum remainder;

  bool is_remainder() const { return tilesmith::is_remainder(term.atom.op()); }
  /// A sum that equals zero.
  Sum identity() const { return Sum(dividend).add(quotient, -divisor).add(remainder, -1); }
};

/// One round of moves. Each adds a sum that equals zero, so any set of them is sound; they are
/// kept from touching the same terms only so that each of them helps.
class Round {
 public:
  Round(Context& context, const Sum& sum) : context_(context), sum_(sum), result_(sum) {
    const uint64_t shared = shared_names(sum);
    for (const Term& term : sum.terms()) {
      const Expr atom = term.atom;
      if (!divides_by_constant(atom) || (atom.name_bits() & shared) == 0) continue;
      divisions_.push_back({term, atom[1].int_value(), Sum(atom[0]),
                            Sum(simplify(context, quotient_of(atom))),
                            Sum(simplify(context, remainder_of(atom)))});
    }
  }

  std::optional<Sum> run() && {
    for (const auto moves : {&Round::complete_identities, &Round::cancel_quotients,
                             &Round::merge_digits, &Round::form_digits}) {
      (this->*moves)();
      if (!moved_) continue;
      result_.settle();
      return result_.is_valid() ? std::optional(std::move(result_)) : std::nullopt;
    }
    return std::nullopt;
  }

 private:
  void add(const Sum& zero, Wide factor) {
    result_.append(zero, factor);
    moved_ = true;
  }

  /// Reserves a term and the terms of `others` for one move.
  bool claim(Expr atom, const Sum& others) {
    const auto is_taken = [&](const Term& term) { return taken_.find(term.atom) != nullptr; };
    if (is_taken({atom}) || std::ranges::any_of(others.terms(), is_taken)) return false;
    taken_.set(atom, true);
    for (const Term& term : others.terms()) taken_.set(term.atom, true);
    return true;
  }

  /// Where two of dividend, quotient and remainder stand together, they make the third.
  void complete_identities() {
    for (const Parts& parts : divisions_) {
      const auto [atom, coefficient] = parts.term;
      const Wide weight = parts.is_remainder() ? 1 : parts.divisor;
      const Sum& own = parts.is_remainder() ? parts.remainder : parts.quotient;
      const Sum& partner = parts.is_remainder() ? parts.quotient : parts.remainder;
      if (floor_mod(coefficient, weight) != 0 || own.coefficient(atom) != 1) continue;
      const Wide factor = floor_div(coefficient, weight);
      const Wide partner_factor = parts.is_remainder() ? factor * parts.divisor : factor;
      if ((sum_.holds(partner, partner_factor) && claim(atom, partner)) ||
          (sum_.holds(parts.dividend, -factor) && claim(atom, parts.dividend))) {
        add(parts.identity(), factor);
      }
    }
  }

  /// x % 32 - x // 8 % 4 * 8: writing out both remainders cancels x // 32.
  void cancel_quotients() {
    Sum expanded = sum_;
    for (const Parts& parts : divisions_) {
      if (parts.is_remainder())
        expanded.append(parts.quotient, -parts.divisor * parts.term.coefficient);
    }
    expanded.settle();
    const auto cancels = [&](const Term& term) { return expanded.coefficient(term.atom) == 0; };
    for (const Parts& parts : divisions_) {
      if (expanded.is_valid() && parts.is_remainder() &&
          std::ranges::all_of(parts.quotient.terms(), cancels)) {
        add(parts.identity(), parts.term.coefficient);
      }
    }
  }

  /// x // 8 % 4 * 8 + x % 8 is x % 32.
  void merge_digits() {
    ExprMap<const Parts*> by_quotient;
    for (const Parts& low : divisions_) {
      if (!low.is_remainder()) continue;
      for (const Term& term : low.quotient.terms()) by_quotient.set(term.atom, &low);
    }
    for (const Parts& high : divisions_) {
      if (!high.is_remainder()) continue;
      for (const Term& term : high.dividend.terms()) {
        if (const Parts* const* low = by_quotient.find(term.atom)) merge(high, **low);
      }
    }
  }

  void merge(const Parts& high, const Parts& low) {
    const Op op = high.term.atom.op();
    const Wide period = low.divisor * high.divisor;
    if (op != low.term.atom.op() || high.term.coefficient != low.divisor * low.term.coefficient ||
        !fits_64_bits(period) || !high.dividend.holds(low.quotient, 1)) {
      return;
    }
    const Sum carry = Sum(high.dividend).add(low.quotient, -1);
    // A carry may change the dividend's sign, and with it a truncating remainder's.
    if (op == Op::TruncMod && (carry.size() > 0 || carry.constant() != 0)) return;
    const Expr dividend =
        to_expr(low.term.atom.arena(), carry.scaled(low.divisor).add(low.dividend));
    if (!dividend || !can_evaluate(context_, dividend, {{high.term.atom, low.term.atom}})) return;
    if (!claim(low.term.atom, high.remainder)) return;
    Sum zero(simplify(context_, binary(op, dividend, static_cast<int64_t>(period))));
    add(zero.add(high.remainder, -low.divisor).add(low.remainder, -1), low.term.coefficient);
  }

  /// x // 2 - x // 16 * 8 is x // 2 % 8.
  void form_digits() {
    ExprMap<const Parts*> by_dividend;
    for (const Parts& parts : divisions_) {
      if (parts.is_remainder()) continue;
      const Parts* const* other = by_dividend.find(parts.term.atom[0]);
      if (other != nullptr) {
        const auto [fine, coarse] =
            std::minmax({&parts, *other},
                        [](const Parts* a, const Parts* b) { return a->divisor < b->divisor; });
        form_digit(fine->term, coarse->term);
      }
      by_dividend.set(parts.term.atom[0], &parts);
    }
  }

  void form_digit(const Term& fine, const Term& coarse) {
    const int64_t base = coarse.atom[1].int_value() / fine.atom[1].int_value();
    if (fine.atom.op() != coarse.atom.op() ||
        base * fine.atom[1].int_value() != coarse.atom[1].int_value() ||
        coarse.coefficient != -Wide{base} * fine.coefficient ||
        !claim(fine.atom, Sum(coarse.atom))) {
      return;
    }
    Sum zero(simplify(context_, binary(remainder_op(mode_of(fine.atom.op())), fine.atom, base)));
    add(zero.add(Sum({{fine.atom, -1}, {coarse.atom, base}}, 0)), fine.coefficient);
  }

  Context& context_;
  const Sum& sum_;
  Sum result_;
  std::vector<Parts> divisions_;
  ExprMap<bool> taken_;
  bool moved_ = false;
};

}  // namespace

Sum join_divisions(Sum sum) {
  while (sum.size() > 1) {
    Sum change;
    for (const auto& [atom, coefficient] : sum.terms()) {
      if (!is_remainder(atom.op()) || !divides_by_constant(atom)) continue;
      const Expr quotient = quotient_of(atom);
      const int64_t divisor = atom[1].int_value();
      if (sum.coefficient(quotient) != Wide{coefficient} * divisor) continue;
      change.append(Sum(atom[0]).add(Sum({{quotient, divisor}, {atom, 1}}, 0), -1), coefficient);
    }
    change.settle();
    if (change.size() == 0 || !change.is_valid()) break;
    sum.add(change);
  }
  return sum;
}

Sum recombine(Context& context, Sum sum) {
  const auto is_division = [](const Term& term) { return divides_by_constant(term.atom); };
  for (int round = 0; round < max_rounds; ++round) {
    if (!sum.is_valid() || sum.size() < 2 || std::ranges::none_of(sum.terms(), is_division)) break;
    std::optional<Sum> next = Round(context, sum).run();
    if (!next) break;
    sum = std::move(*next);
  }
  return sum;
}

}  // namespace tilesmith::arith
