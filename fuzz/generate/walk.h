// A random walk through the schedules of one workload.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "fuzz/generate/cost.h"
#include "fuzz/target.h"
#include "ir/case.h"
#include "ir/site.h"
#include "schedule/schedule.h"
#include "schedule/schema.h"

namespace tilesmith::fuzz {

inline constexpr size_t max_steps = 40;
/// Binding one tiled stage takes some twenty steps.
inline constexpr size_t max_gpu_steps = 80;

/// A refused step is dropped, and the walk goes on. It counts what becomes of its own proposals,
/// as `proposed/PRIMITIVE`, `accepted/PRIMITIVE`, `refused/PRIMITIVE/CHECK`, `malformed/PRIMITIVE`
/// and `too-costly/PRIMITIVE`, and two primitives in turn on one stage as `pair/FIRST/SECOND`.
///
/// On a GPU, steps that lowering goes on refusing are dropped too, as `refused/lowering/CHECK`.
class Walk {
 public:
  /// Starts from the workload of `tile`, and ignores its trace.
  Walk(Choices& choices, Context& context, const Case& tile);

  /// Proposes steps, of `only` if given, until `count` that change the program were accepted, or
  /// too many were not.
  void wander(int64_t count, const Schema* only = nullptr);
  /// Takes those of `steps` that are accepted. Later calls may use the results of earlier ones.
  void follow(std::span<const Step> steps);

  /// The names of the results of a step in `.tile` text, if it is accepted.
  std::optional<std::vector<std::string>> attempt(const std::string& step);
  /// Goes back to the last schedule that could be mapped to a GPU, unless this one can.
  void settle();
  /// Lets `steps` through however much they would cost to run. They stay if lowering refuses them,
  /// since then they never run, or if they cost only a second or so.
  void whatever_it_costs(const std::function<void()>& steps);

  /// If a step made the compiler fail, that is the last.
  Trace trace() const;
  const Schedule& schedule() const { return schedule_; }
  int64_t changes() const { return changes_; }
  /// Hears of each refusal, with the schedule that gave it. The step is null if lowering refused.
  std::function<void(const Schedule&, const Step*, const Refusal&)> on_refusal;

 private:
  bool is_for_gpu() const { return schedule_.program().target.is_gpu(); }
  bool ended() const {
    return fatal_step_ || schedule_.trace().size() >= (is_for_gpu() ? max_gpu_steps : max_steps);
  }
  void announce(const std::string& more_steps, std::string_view phase) const;
  enum class Depth : uint8_t { Mapping, AllPasses };
  bool can_be_lowered(Depth depth);
  void go_back();
  const Site& next_subject(std::span<const Site> sites);
  const Schema& next_primitive(StageId subject);
  void take_turn(const Schema* only);
  std::string name_loop(const Site& site, const Loop& loop);
  bool take(const Step& step, bool proposed);
  void try_wrong_results(Step step);
  void record(const Schedule& after);

  Choices& choices_;
  Context& context_;
  Schedule schedule_;
  Cost limit_;
  std::string text_;  ///< Of the case so far.
  std::optional<Step> fatal_step_;
  int64_t changes_ = 0;
  struct Checkpoint {
    Schedule schedule;
    std::string text;
    int64_t changes;
  };
  std::optional<Checkpoint> settled_;
  std::optional<StageId> subject_;
  std::set<const Schema*> favourites_;
  std::map<StageId, std::set<std::string>> history_;  ///< The primitives that touched each stage.
  std::map<std::string, std::string> renamed_;        ///< From the names in followed steps.
};

/// The options under which steps are taken, and later checked.
ScheduleOptions schedule_options(const Plant& plant, const Target& target);

}  // namespace tilesmith::fuzz
