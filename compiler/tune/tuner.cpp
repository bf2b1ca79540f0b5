#include "tune/tuner.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <utility>

#include "graph/layouts/layout_planner.h"
#include "tune/store/apply.h"
#include "tune/task_tuner.h"

namespace tilesmith::tune {
namespace {

constexpr int64_t largest_round = 8;
/// For each of this many trials, one more blocked layout may be measured.
constexpr int64_t trials_a_layout = 2;

class Tuner {
 public:
  Tuner(const Workload& model, Partition parts, const TuneOptions& options, Database& database,
        Measurer& measurer)
      : session_(options, database, measurer),
        model_(model),
        planner_(model, std::move(parts), options.freedom.blocks),
        plain_(planner_.variants().size(), 0),
        plain_weights_(weights_under(plain_)) {
    session_.cold_weights = plain_.size() > 1;
    session_.on_trial = [this] { publish(); };
    for (const Task& task : planner_.tasks()) tasks_.emplace_back(session_, task, tasks_.size());
    const std::span plain =
        std::span(planner_.tasks()).first(std::ranges::count_if(plain_weights_, std::identity()));
    if (auto warning = other_targets_warning(database, plain, options.freedom.platform))
      session_.warnings.push_back(*std::move(warning));
    const remote::MachineInfo machine = measurer.connect();
    status_.target = target_name(options.freedom.platform);
    status_.machine =
        machine.device ? machine.device->name : fmt::format("{} threads", machine.threads);
  }

  Status run() && {
    publish();
    try {
      for (size_t task = 0; task < tasks_.size(); ++task) {
        if (plain_weights_[task] > 0) survey(task);
      }
      while (trials_left() > 0 && session_.has_time_for(0) && advance()) continue;
      finish();
    } catch (const Stopped& stop) {
      status_.stopped = stop.failure;
    }
    publish();
    return std::move(status_);
  }

 private:
  int64_t trials_left() const {
    return session_.options.trials.value_or(INT64_MAX) - session_.spent().trials;
  }

  /// Returns whether there was anything left to do.
  bool advance() {
    const std::optional<size_t> task = most_promising();
    const std::optional<size_t> layout = next_layout();
    if (layout && (!task || layouts_measured_ < session_.trials / trials_a_layout)) {
      ++layouts_measured_;
      survey(*layout);
    } else if (task) {
      // Few trials are spread in small rounds.
      const int64_t share = session_.options.trials.value_or(INT64_MAX) / (2 * std::ssize(plain_));
      tasks_[*task].tune(std::min(trials_left(), std::clamp<int64_t>(share, 2, largest_round)));
    }
    measure_conversions();
    if (session_.has_time_for(0)) settle_layouts();
    return task || layout;
  }

  void finish() {
    for (TaskTuner& task : tasks_) task.confirm();
    met_.clear();
    settle_layouts();
    session_.database.finish(session_.options.run);
  }

  bool is_surveyed(size_t task) const {
    return tasks_[task].status().best_ms || unusable_.contains(task);
  }

  /// Gives the task a time, if it has none. A model can do without any but its plain tasks.
  void survey(size_t task) {
    if (is_surveyed(task) || !session_.has_time_for(0)) return;
    if (const Fallible<void> measured = tasks_[task].measure_default(); !measured) {
      if (plain_weights_[task] > 0 || measured.error().kind == Failure::Kind::Machinery)
        throw Stopped(tasks_[task].status().name, measured.error());
      unusable_.insert(task);
    }
    publish();
  }

  /// A blocked variant without a time, of the call that takes longest.
  std::optional<size_t> next_layout() const {
    std::optional<size_t> next;
    double longest = 0;
    for (const auto& variants : planner_.variants()) {
      const double ms = tasks_[variants[0].task].status().best_ms.value_or(0);
      for (const LayoutPlanner::Variant& variant : variants) {
        if (ms <= longest || is_surveyed(variant.task)) continue;
        longest = ms;
        next = variant.task;
      }
    }
    return next;
  }

  /// Only those that would be chosen if they were free, until the plan holds no other.
  void measure_conversions() {
    for (bool again = true; again && session_.has_time_for(0);) {
      const std::vector<int64_t> weights = weights_under(planner_.choose([&](size_t task) {
        return is_surveyed(task) || !planner_.is_conversion(task) ? tasks_[task].status().best_ms
                                                                  : 0;
      }));
      again = false;
      for (size_t task = 0; task < tasks_.size(); ++task) {
        if (weights[task] == 0 || is_surveyed(task)) continue;
        survey(task);
        again = true;
      }
    }
  }

  /// A blocked variant stays in the plan only once it has been measured beside the plain one: the
  /// least of times from different moments is often only the luckiest.
  void settle_layouts() {
    for (bool again = true; again;) {
      again = false;
      const Selection::Choice choice =
          planner_.choose([&](size_t task) { return tasks_[task].status().best_ms; });
      double seconds = 0;
      std::set<size_t> chosen;
      for (size_t call = 0; call < choice.size(); ++call) {
        const auto& variants = planner_.variants()[call];
        const size_t task = variants[choice[call]].task;
        if (choice[call] == 0 || !chosen.insert(task).second) continue;
        seconds += duel_seconds(*tasks_[task].status().best_ms);
        if (!met_.insert(task).second) continue;
        tasks_[variants[0].task].meet(tasks_[task]);
        again = true;
      }
      session_.reserved_seconds += seconds - std::exchange(settling_seconds_, seconds);
    }
  }

  std::vector<int64_t> weights_under(const Selection::Choice& choice) const {
    Workload scratch = model_;
    std::vector<int64_t> weights(planner_.tasks().size());
    for (const TaskCall& call : planner_.calls_for(choice, scratch)) ++weights[call.task];
    return weights;
  }

  /// By the time that one more round may save in the whole program: the task's share of it, what
  /// its last rounds gained, and how far it is from the fastest task's rate, less as it has had
  /// more.
  std::optional<size_t> most_promising() {
    publish();
    std::vector<double> weights(tasks_.size());
    double peak = 1e-9;
    for (size_t task = 0; task < tasks_.size(); ++task) {
      weights[task] = static_cast<double>(status_.tasks[task].weight);
      peak = std::max(peak, status_.tasks[task].gflops().value_or(0));
    }
    // A layout that is not in the plan gets a chance if it starts ahead of the plain one.
    for (const auto& variants : planner_.variants()) {
      const double plain_ms = status_.tasks[variants[0].task].default_ms.value_or(0);
      for (const LayoutPlanner::Variant& variant : variants) {
        const TaskStatus& task = status_.tasks[variant.task];
        const bool is_ahead =
            variant.block == 0 || task.default_ms.value_or(INFINITY) < 0.95 * plain_ms;
        if (task.weight == 0 && is_ahead) weights[variant.task] += variant.block == 0 ? 0.7 : 0.2;
      }
    }
    std::optional<size_t> best;
    double most = 0;
    for (size_t place = 0; place < tasks_.size(); ++place) {
      const TaskStatus& task = status_.tasks[place];
      if (!task.best_ms || tasks_[place].is_done()) continue;
      const double rounds = static_cast<double>(task.trials) / largest_round;
      const double hope = (0.3 + (0.2 * (1 - (*task.gflops() / peak)))) / (1 + rounds);
      const double promise =
          weights[place] * *task.best_ms * (hope + (tasks_[place].recent_gain() / 2));
      if (promise <= most) continue;
      most = promise;
      best = place;
    }
    return best;
  }

  std::optional<double> total(std::span<const int64_t> weights,
                              std::optional<double> TaskStatus::* time) const {
    double ms = 0;
    for (size_t task = 0; task < tasks_.size(); ++task) {
      if (weights[task] == 0) continue;
      const std::optional<double> own = tasks_[task].status().*time;
      if (!own) return std::nullopt;
      ms += static_cast<double>(weights[task]) * *own;
    }
    return ms;
  }

  void publish() {
    const auto cost = [&](size_t task) { return tasks_[task].status().best_ms; };
    const Selection::Choice choice = planner_.choose(cost);
    const std::vector<int64_t> weights = weights_under(choice);
    status_.tasks.clear();
    for (size_t task = 0; task < tasks_.size(); ++task)
      status_.tasks.emplace_back(tasks_[task].status()).weight = weights[task];
    status_.layouts.clear();
    for (size_t call = 0; call < choice.size(); ++call) {
      const auto& variants = planner_.variants()[call];
      if (variants.size() == 1) continue;
      const auto has_time = [&](const LayoutPlanner::Variant& v) {
        return cost(v.task).has_value();
      };
      status_.layouts.push_back({planner_.tasks()[variants[0].task].name,
                                 variants[choice[call]].block,
                                 std::ranges::count_if(variants, has_time)});
    }
    status_.spent = session_.spent();
    status_.default_ms = total(plain_weights_, &TaskStatus::default_ms);
    status_.best_ms = total(weights, &TaskStatus::best_ms);
    if (status_.best_ms && (status_.curve.empty() || status_.curve.back().ms != status_.best_ms))
      status_.curve.push_back({status_.spent.seconds, *status_.best_ms});
    status_.failures = session_.failures.groups();
    status_.warnings = session_.warnings;
    if (session_.options.on_progress) session_.options.on_progress(status_);
  }

  Session session_;
  const Workload& model_;
  LayoutPlanner planner_;
  Selection::Choice plain_;
  std::vector<int64_t> plain_weights_;
  std::deque<TaskTuner> tasks_;
  std::set<size_t> unusable_;
  std::set<size_t> met_;
  double settling_seconds_ = 0;
  int64_t layouts_measured_ = 0;
  Status status_;
};

}  // namespace

Status tune(const Workload& model, Partition parts, const TuneOptions& options, Database& database,
            Measurer& measurer) {
  return Tuner(model, std::move(parts), options, database, measurer).run();
}

}  // namespace tilesmith::tune
