// Rewrite rules, read from `.rules` text. The matcher, the prover and the fuzzer all use these.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "arith/modes.h"
#include "support/source.h"

namespace tilesmith {

/// Which rewriting a rule takes part in.
enum class Phase : uint8_t { Simplify, LowerDivisions, Narrow };

/// A rule at one type and in one mode: wherever `guard` holds and `left` divides no index by zero,
/// neither does `right`, and the two are equal. Its variables are the wildcards.
struct Claim {
  std::optional<DivisionMode> mode;  ///< Absent if the rule has no `div` or `mod`.
  Type type = Type::Index;
  Expr left;
  Expr right;
  Expr guard;
  std::vector<Expr> lemmas;  ///< For the prover to prove first, and then use.
  std::vector<Expr> cases;   ///< For the prover to split on.
};

/// Whether a variable of a claim matches only constants.
inline bool is_constant_wildcard(Expr wildcard) {
  return wildcard.name().starts_with('c');
}

struct Rule {
  std::string name;
  std::string file;
  Position position;
  Phase phase = Phase::Simplify;
  std::vector<DivisionMode> modes;
  /// For every mode, claimed or not, so that the prover can tell where else the rule holds.
  std::vector<Claim> claims;
  std::shared_ptr<const Arena> arena;

  bool depends_on_mode() const { return claims.front().mode.has_value(); }
  bool claims_mode(std::optional<DivisionMode> mode) const;
};

/// Throws InputError, with the file's name and a position.
std::vector<Rule> parse_rules(const Source& source);

/// Immutable, and safe to share between threads. The first rule that applies is the one that fires.
class RuleSet {
 public:
  explicit RuleSet(std::vector<Rule> rules);
  RuleSet(const RuleSet&) = delete;
  RuleSet& operator=(const RuleSet&) = delete;

  /// The files of arith/rules/.
  static const RuleSet& shipped();

  /// These rules behind those of `text`, which replace any of the same name.
  std::shared_ptr<const RuleSet> with(std::string_view text) const;
  std::shared_ptr<const RuleSet> without(std::string_view name) const;

  const std::vector<Rule>& rules() const { return rules_; }
  const Rule* find(std::string_view name) const;

  struct Candidate {
    const Rule* rule;
    const Claim* claim;
  };
  /// The claims whose left side has this operation and this type at its top.
  std::span<const Candidate> candidates(Phase phase, Op op, Type type) const;

 private:
  std::vector<Rule> rules_;
  std::vector<std::vector<Candidate>> by_head_;
};

}  // namespace tilesmith
