#include <array>
#include <set>
#include <utility>

#include "fuzz/process/isolate.h"
#include "fuzz/reduce/edits.h"
#include "fuzz/reduce/reduce.h"
#include "fuzz/reduce/size.h"
#include "ir/parse.h"
#include "ir/print.h"
#include "schedule/default_schedule.h"

namespace tilesmith::fuzz {
namespace {

using Edits = std::vector<Case> (*)(const Case&);

/// Those that can remove the most come first.
constexpr std::array structural_edits = {drop_stages,          drop_steps,         drop_axes,
                                         shrink_extents,       shrink_expressions, shrink_arguments,
                                         simplify_declarations};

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

  /// Takes each of the edits that is smaller and still fails. Returns whether there was one.
  bool descend(Edits edits) {
    bool progress = false;
    std::vector<Case> candidates = edits(best_);
    // After a success the list is made anew, and its start is much the same as what just failed.
    for (size_t next = 0; next < candidates.size();) {
      if (measure(candidates[next]) < measure(best_) && offer(candidates[next])) {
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
