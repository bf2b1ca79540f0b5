#include <algorithm>
#include <array>
#include <ranges>
#include <set>
#include <utility>

#include "arith/validate.h"
#include "autoschedule/autoschedule.h"
#include "fuzz/isolate.h"
#include "fuzz/reduce/edits.h"
#include "fuzz/reduce/reduce.h"
#include "fuzz/reduce/size.h"
#include "fuzz/step_words.h"
#include "ir/text/parse.h"
#include "ir/text/print.h"

namespace tilesmith::fuzz {
namespace {

using Edits = std::vector<Case> (*)(const Case&);

/// Those that can remove the most come first.
constexpr std::array structural_edits = {drop_stages,      drop_steps,           drop_axes,
                                         shrink_sizes,     shrink_extents,       shrink_expressions,
                                         shrink_arguments, simplify_declarations};

/// A step such as `loops` gives a result for each loop, and an edit before it changes their number.
/// Such steps gain or lose unused results, at one end.
Trace refitted(const Case& tile, bool at_front) {
  Schedule schedule(tile.workload, {.target = tile.target});
  Trace trace = *tile.trace;
  for (Step& step : trace) {
    if (schedule.apply_in_place(step)) continue;
    const Refusable<Schedule> named = schedule.extend(step);
    if (!named) break;
    std::vector<std::string>& results = step.results;
    const size_t count = named->trace().back().results.size();
    const std::set<std::string> used = words_of(trace);
    if (!at_front) std::ranges::reverse(results);
    for (auto result = results.begin(); result != results.end() && results.size() > count;)
      result = used.contains(*result) && *result != "_" ? result + 1 : results.erase(result);
    results.insert(results.begin(), std::max(count, results.size()) - results.size(), "_");
    if (!at_front) std::ranges::reverse(results);
    if (!schedule.apply_in_place(step)) break;
  }
  return trace;
}

/// Whether a step with several results and one argument follows the first.
bool may_need_refitting(const Case& tile) {
  return tile.trace && tile.trace->size() > 1 &&
         std::ranges::any_of(std::span(*tile.trace).subspan(1), [](const Step& step) {
           return step.arguments.size() == 1 && step.results.size() > 1;
         });
}

class Reduction {
 public:
  Reduction(Case tile, const StillFails& still_fails)
      : best_(std::move(tile)), still_fails_(still_fails) {}

  const Case& best() const { return best_; }

  /// Takes `candidate` if it still fails, whatever its size.
  bool offer(const Case& candidate) {
    const std::string text = to_string(candidate);
    if (passed_.contains(text)) return false;
    if (!parses(text) || !still_fails_(text)) {
      passed_.insert(text);
      return false;
    }
    best_ = candidate;
    return true;
  }

  bool offer_refitted(Case candidate) {
    if (!may_need_refitting(candidate) || !best_.trace ||
        to_string(*candidate.trace) == to_string(*best_.trace))
      return false;
    if (!refitted_.insert(to_string(candidate)).second) return false;
    // The compiler is asked, and it may be what crashes.
    const auto both = isolated([&](const Board&) {
      try {
        validate(candidate.workload);
        return to_string(refitted(candidate, true)) + '\0' + to_string(refitted(candidate, false));
      } catch (const InputError&) {
        return std::string();
      }
    });
    if (!both) return false;
    return std::ranges::any_of(std::views::split(*both, '\0'), [&](const auto& steps) {
      candidate.trace =
          parse_trace(*candidate.workload.arena, std::string(std::string_view(steps)));
      return measure(candidate) < measure(best_) && offer(candidate);
    });
  }

  /// Takes each of the edits that is smaller and still fails. Returns whether there was one.
  bool descend(Edits edits) {
    bool progress = false;
    std::vector<Case> candidates = edits(best_);
    // After a success the list is made anew, and its start is much the same as what just failed.
    for (size_t next = 0; next < candidates.size();) {
      const Case& candidate = candidates[next];
      if (measure(candidate) < measure(best_) && (offer(candidate) || offer_refitted(candidate))) {
        candidates = edits(best_);
        progress = true;
      } else {
        ++next;
      }
    }
    return progress;
  }

 private:
  static bool parses(const std::string& text) {
    try {
      parse_case(text);
    } catch (const InputError&) {
      return false;
    }
    return true;
  }

  Case best_;
  const StillFails& still_fails_;
  std::set<std::string> passed_;
  std::set<std::string> refitted_;
};

/// The default schedule changes as the workload shrinks, and its steps cannot be dropped.
void spell_out_schedule(Reduction& reduction) {
  Case tile = reduction.best();
  if (tile.trace) return;
  tile.trace = Trace{};
  if (reduction.offer(tile)) return;
  const auto steps = isolated([&](const Board&) {
    return to_string(default_schedule(tile.workload, {.target = tile.target}).trace());
  });
  if (!steps) return;
  tile.trace = parse_trace(*tile.workload.arena, *steps);
  reduction.offer(tile);
}

/// Generated values follow the seed and the names, so a change of one may need a change of both.
void make_canonical(Reduction& reduction) {
  constexpr uint64_t small_seeds = 32;
  Case tile = with_canonical_names(reduction.best());
  const std::optional<uint64_t> original = std::exchange(tile.seed, std::nullopt);
  if (reduction.offer(tile)) return;
  for (tile.seed = 1; *tile.seed < small_seeds; ++*tile.seed) {
    if (reduction.offer(tile)) return;
  }
  tile.seed = original;
  reduction.offer(tile);
}

}  // namespace

std::string reduce_tile(std::string text, const StillFails& still_fails) {
  Case tile = parse_case(text);
  tile.comments.clear();
  Reduction reduction(tile, still_fails);
  // A fault that printing hides is in the text itself.
  if (!reduction.offer(tile)) return reduce_bytes(std::move(text), still_fails);

  tile.expectations = {{.what = Expectation::Safe{}}};
  reduction.offer(tile);
  spell_out_schedule(reduction);
  for (bool progress = true; progress;) {
    progress = false;
    for (const Edits edits : structural_edits) progress |= reduction.descend(edits);
  }
  reduction.offer(with_pinned_inputs(reduction.best()));
  reduction.descend(shrink_values);
  make_canonical(reduction);
  return to_string(reduction.best());
}

}  // namespace tilesmith::fuzz
