// bench-search MODEL.onnx [SEEDS [TRIALS]]: guided search beside random search, on the model's
// tasks that multiply and add most.
//
// Random search gets TRIALS candidates a task. Guided search gets half as many, and no records of
// other tasks, but one cost model for all. The two bests are then measured again in turns, since
// the least of many noisy times flatters its candidate. Last, that model ranks what random search
// drew.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "graph/passes.h"
#include "onnx/import.h"
#include "oracle/check/tuning_judge.h"
#include "support/median.h"
#include "tune/measurer.h"
#include "tune/search/build.h"

namespace tilesmith::tune {
namespace {

/// Of the model's operations. Smaller tasks are left out.
constexpr double least_share = 0.01;
constexpr size_t round_size = 6;

struct Trial {
  Candidate candidate;
  remote::KernelPackage package;
  double ms;
};

std::vector<double> ranks_of(std::span<const double> values) {
  std::vector<double> ranks;
  for (const double value : values) {
    const auto below = std::ranges::count_if(values, [&](double other) { return other < value; });
    ranks.push_back(static_cast<double>(below) +
                    (static_cast<double>(std::ranges::count(values, value) - 1) / 2));
  }
  return ranks;
}

double spearman(std::span<const double> a, std::span<const double> b) {
  const auto centred = [](std::span<const double> values) {
    std::vector<double> ranks = ranks_of(values);
    for (double& rank : ranks) rank -= static_cast<double>(values.size() - 1) / 2;
    return ranks;
  };
  const auto dot = [](const std::vector<double>& x, const std::vector<double>& y) {
    return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
  };
  const std::vector<double> x = centred(a);
  const std::vector<double> y = centred(b);
  return dot(x, y) / std::sqrt(dot(x, x) * dot(y, y));
}

class Contest {
 public:
  Contest(const Task& task, size_t number, uint64_t seed, Measurer& measurer,
          const JudgeFactory& judges)
      : number_(number),
        measurer_(measurer),
        values_(judges(task.workload, std::nullopt)->values()),
        random_(spaces_of(task.workload, {}), {}, mix(seed, 2 * number)),
        guided_(spaces_of(task.workload, {}), {}, mix(seed, (2 * number) + 1)) {
    guided_.start_from({});
  }

  void draw_at_random(size_t trials) {
    random_trials_ = measure(random_, random_.propose(trials, nullptr));
  }

  /// Returns whether it has had all its trials.
  bool guide(CostModel& model, size_t trials) {
    const size_t count = std::min(round_size, trials - guided_trials_.size());
    for (Trial& trial : measure(guided_, guided_.propose(count, &model))) {
      const auto ms = std::isinf(trial.ms) ? std::nullopt : std::optional(trial.ms);
      guided_.learn(trial.candidate, ms);
      model.add(number_, trial.candidate.features, ms);
      guided_trials_.push_back(std::move(trial));
    }
    return guided_trials_.size() == trials;
  }

  /// Of random search, and of guided search.
  std::array<double, 2> bests_side_by_side() {
    std::array<double, 2> ms = {INFINITY, INFINITY};
    for (int round = 0; round < 3; ++round) {
      ms[0] = std::min(ms[0], time(best_of(random_trials_).package, INFINITY));
      ms[1] = std::min(ms[1], time(best_of(guided_trials_).package, INFINITY));
    }
    return ms;
  }

  /// Until guided search had a time as low as random search's best. Infinite if it never did.
  double trials_to_reach() const {
    const double goal = best_of(random_trials_).ms;
    const auto first =
        std::ranges::find_if(guided_trials_, [&](const Trial& trial) { return trial.ms <= goal; });
    return first == guided_trials_.end() ? INFINITY
                                         : static_cast<double>(first - guided_trials_.begin() + 1);
  }

  double correlation(CostModel& model) const {
    std::vector<Features> features;
    std::vector<double> speeds;
    for (const Trial& trial : random_trials_) {
      const auto is_same = [&](const Trial& seen) {
        return seen.candidate.fingerprint == trial.candidate.fingerprint;
      };
      if (std::ranges::any_of(guided_trials_, is_same)) continue;
      features.push_back(trial.candidate.features);
      speeds.push_back(1 / trial.ms);
    }
    const std::vector<float> guesses = model.predict(features);
    return spearman(std::vector<double>(guesses.begin(), guesses.end()), speeds);
  }

 private:
  static const Trial& best_of(std::span<const Trial> trials) {
    return *std::ranges::min_element(trials, {}, &Trial::ms);
  }

  double time(const remote::KernelPackage& package, double best_ms) {
    Pace pace = pace_for(0, best_ms);
    pace.cold_weights = true;
    return measurer_.time(package, values_, pace).value_or(INFINITY);
  }

  std::vector<Trial> measure(const Search& search, const std::vector<Candidate>& candidates) {
    invariant(!candidates.empty(), "a task has too few candidates for this benchmark");
    const auto packages = build_all(search.spaces(), candidates, {});
    std::vector<Trial> trials;
    for (size_t i = 0; i < candidates.size(); ++i) {
      const double ms = packages[i] ? time(*packages[i], best_ms_) : INFINITY;
      best_ms_ = std::min(best_ms_, ms);
      trials.push_back({candidates[i], packages[i].value_or(remote::KernelPackage()), ms});
    }
    return trials;
  }

  size_t number_;
  Measurer& measurer_;
  Arrays values_;
  Search random_;
  Search guided_;
  std::vector<Trial> random_trials_;
  std::vector<Trial> guided_trials_;
  double best_ms_ = INFINITY;
};

void run(const std::string& file, uint64_t seeds, size_t trials) {
  Model model = import_model(read_onnx(file));
  const Partition parts = optimize(model);
  double all_flop = 0;
  for (const TaskCall& call : parts.calls) all_flop += flop_of(parts.tasks[call.task].workload);
  Measurer measurer({});
  const JudgeFactory judges = oracle::reference_judges();

  fmt::print(
      "seed  tasks  correlation  random, {} trials  guided, {} trials  tasks as fast  trials to "
      "reach\n",
      trials, trials / 2);
  for (uint64_t seed = 1; seed <= seeds; ++seed) {
    std::vector<Contest> contests;
    std::vector<double> weights;
    for (size_t task = 0; task < parts.tasks.size(); ++task) {
      if (flop_of(parts.tasks[task].workload) < least_share * all_flop) continue;
      contests.emplace_back(parts.tasks[task], task, seed, measurer, judges).draw_at_random(trials);
      weights.push_back(
          static_cast<double>(std::ranges::count(parts.calls, task, &TaskCall::task)));
    }
    CostModel costs;
    for (std::vector<bool> done(contests.size()); std::ranges::count(done, false) > 0;) {
      for (size_t i = 0; i < contests.size(); ++i)
        done[i] = done[i] || contests[i].guide(costs, trials / 2);
    }

    std::array<double, 2> totals = {};
    std::vector<double> correlations;
    std::vector<double> needed;
    int as_fast = 0;
    for (size_t i = 0; i < contests.size(); ++i) {
      const auto [random_ms, guided_ms] = contests[i].bests_side_by_side();
      totals[0] += weights[i] * random_ms;
      totals[1] += weights[i] * guided_ms;
      as_fast += guided_ms <= random_ms ? 1 : 0;
      correlations.push_back(contests[i].correlation(costs));
      needed.push_back(contests[i].trials_to_reach());
    }
    fmt::print("{:4}  {:5}  {:11.2f}  {:14.2f} ms  {:14.2f} ms  {:13}  {:15}\n", seed,
               contests.size(), median(correlations), totals[0], totals[1], as_fast,
               median(needed));
    std::fflush(stdout);
  }
}

}  // namespace
}  // namespace tilesmith::tune

int main(int argc, char** argv) try {
  if (argc < 2 || argc > 4)
    throw tilesmith::InputError("usage: bench-search MODEL.onnx [SEEDS [TRIALS]]");
  tilesmith::tune::run(argv[1], argc > 2 ? std::stoul(argv[2]) : 3,
                       argc > 3 ? std::stoul(argv[3]) : 32);
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
