#include "fuzz/reduce/minimize.h"

#include "arith/rules/rules.h"
#include "fuzz/isolate.h"

namespace tilesmith::fuzz {
namespace {

bool alike(const std::optional<Failure>& a, const std::optional<Failure>& b) {
  return a && b ? a->signature() == b->signature() : !a && !b;
}

}  // namespace

std::optional<Minimized> minimize(const FuzzTarget& target, const std::string& text,
                                  const Context& context, const std::function<bool()>& may_go_on) {
  constexpr int confirmations = 2;
  RuleSet::shipped();  // Once here, and not in each child.
  const std::optional<Failure> first = run_isolated(target, text, context);
  const bool hangs = first && first->kind == "hang";
  // Each run of a hang takes the whole limit, so one that is known to be long is given less.
  const Limits limits = hangs ? Limits{.silence = std::chrono::seconds(4)} : Limits{};
  for (int i = 0; i < confirmations && may_go_on(); ++i) {
    const std::optional<Failure> again = run_isolated(target, text, context, limits);
    if (!alike(first, again)) return Minimized{text, first ? *first : *again, true};
  }
  if (!first) return std::nullopt;

  Context pinned = context;
  pinned.pinned = first->variant;
  Minimized result{text, *first};
  const auto shrink = [&](const Context& running) {
    // Only the last case to fail can be what the reducer returns, and its detail is what we want.
    result.text = target.reduce(text, [&](const std::string& candidate) {
      if (!may_go_on()) return candidate == text;
      const std::optional<Failure> failure = run_isolated(target, candidate, running, limits);
      if (!alike(first, failure)) return false;
      // Nearly any edit makes a case invalid, and for a reason of its own.
      if (first->kind == invalid_case && failure->detail != first->detail) return false;
      result.failure = *failure;
      return true;
    });
  };
  // Knowing the blame saves most of the work. Should that mislead, all is done again without it.
  Context seeking = pinned;
  seeking.blame_sought = first->blame;
  shrink(seeking);
  if (result.text == text) return result;
  // A case that outlasts the short limit may only be slow.
  if (hangs)
    return alike(first, run_isolated(target, result.text, pinned)) ? result
                                                                   : Minimized{text, *first};
  if (!may_go_on()) return result;
  const std::optional<Failure> last = run_isolated(target, result.text, pinned, limits);
  result.failure = alike(first, last) ? *last : *first;
  if (!alike(first, last)) shrink(pinned);
  return result;
}

}  // namespace tilesmith::fuzz
