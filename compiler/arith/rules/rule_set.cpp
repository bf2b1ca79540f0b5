#include <algorithm>

#include "arith/rules/rules.h"

namespace tilesmith {
namespace {

size_t head_index(Phase phase, Op op, Type type) {
  constexpr size_t phases = static_cast<size_t>(Phase::Narrow) + 1;
  constexpr size_t types = data_types.size() + 1;
  const size_t head = (static_cast<size_t>(op) * types) + static_cast<size_t>(type);
  return (head * phases) + static_cast<size_t>(phase);
}

std::vector<Rule> read_shipped_rules() {
  const std::vector<Source> files = {
#include "shipped_rules.inc"
  };
  std::vector<Rule> rules;
  for (const Source& file : files) std::ranges::move(parse_rules(file), std::back_inserter(rules));
  return rules;
}

}  // namespace

bool Rule::claims_mode(std::optional<DivisionMode> mode) const {
  return !mode || std::ranges::count(modes, *mode) > 0;
}

RuleSet::RuleSet(std::vector<Rule> rules) : rules_(std::move(rules)) {
  for (const Rule& rule : rules_) {
    for (const Claim& claim : rule.claims) {
      if (!rule.claims_mode(claim.mode)) continue;
      const size_t head = head_index(rule.phase, claim.left.op(), claim.left.type());
      by_head_.resize(std::max(by_head_.size(), head + 1));
      by_head_[head].push_back({&rule, &claim});
    }
  }
}

const RuleSet& RuleSet::shipped() {
  static const RuleSet rules(read_shipped_rules());
  return rules;
}

std::shared_ptr<const RuleSet> RuleSet::with(std::string_view text) const {
  std::vector<Rule> rules = parse_rules({"added rules", std::string(text)});
  for (const Rule& rule : rules_) {
    if (std::ranges::count(rules, rule.name, &Rule::name) == 0) rules.push_back(rule);
  }
  return std::make_shared<const RuleSet>(std::move(rules));
}

std::shared_ptr<const RuleSet> RuleSet::without(std::string_view name) const {
  std::vector<Rule> rules = rules_;
  std::erase_if(rules, [&](const Rule& rule) { return rule.name == name; });
  return std::make_shared<const RuleSet>(std::move(rules));
}

const Rule* RuleSet::find(std::string_view name) const {
  const auto found = std::ranges::find(rules_, name, &Rule::name);
  return found == rules_.end() ? nullptr : &*found;
}

std::span<const RuleSet::Candidate> RuleSet::candidates(Phase phase, Op op, Type type) const {
  const size_t head = head_index(phase, op, type);
  return head < by_head_.size() ? std::span(by_head_[head]) : std::span<const Candidate>();
}

}  // namespace tilesmith
