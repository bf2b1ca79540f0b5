// How many generated cases a second one core takes through the reference, the loop interpreter and
// native code, and where the time goes. Prints Markdown.
#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <map>

#include "fuzz/generate/case.h"
#include "ir/text/parse.h"
#include "ir/text/print.h"
#include "oracle/check/check.h"
#include "support/median.h"

namespace tilesmith {
namespace {

constexpr int case_count = 1000;
constexpr int one_in_fully_optimized = 10;

/// Of all threads, so that the figures are for one core however many are busy or idle.
double cpu_seconds() {
  return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

/// Splits the time that passes among activities.
class Ledger {
 public:
  void begin(std::string activity) {
    const double now = cpu_seconds();
    if (!current_.empty()) seconds_[current_] += now - since_;
    current_ = std::move(activity);
    since_ = now;
  }
  const std::map<std::string, double>& seconds() const { return seconds_; }

 private:
  std::map<std::string, double> seconds_;
  std::string current_;
  double since_ = 0;
};

std::string row_for(std::string_view activity, bool full) {
  static const std::vector<std::string_view> passes = pass_names({});
  if (activity == "codegen") return full ? "LLVM and the run, full" : "LLVM and the run, minimal";
  if (activity == "reference" || activity == "loop interpreter") return std::string(activity);
  return std::ranges::count(passes, activity) > 0 ? "lowering" : "parsing and scheduling";
}

int run() {
  fuzz::Context context;
  std::vector<std::string> texts;
  for (uint64_t seed = 0; seed < case_count; ++seed) {
    Choices choices(seed);
    texts.push_back(to_string(fuzz::generate_case(choices, context)));
  }

  Ledger ledger;
  int failures = 0;
  Tally compared;
  std::vector<int64_t> stages;
  std::vector<int64_t> iterations;
  std::vector<int64_t> steps;
  for (size_t i = 0; i < texts.size(); ++i) {
    const bool full = i % one_in_fully_optimized == 0;
    const auto announce = [&](std::string_view activity) { ledger.begin(row_for(activity, full)); };
    announce("parse");
    const Case tile = parse_case(texts[i]);
    const Verdict verdict =
        check(tile, {.optimizations = {full ? Optimization::Full : Optimization::Minimal},
                     .all_styles = false,
                     .on_activity = announce});
    ledger.begin({});
    if (verdict.finding || verdict.oracles.size() != 3) {
      fmt::print(stderr, "case {} did not pass all three oracles: {}\n", i,
                 verdict.finding ? verdict.finding->message : "some did not run");
      ++failures;
    }
    compared += verdict.compared;
    stages.push_back(std::ranges::count_if(
        tile.workload.tensors, [](const Tensor& tensor) { return tensor.definition.has_value(); }));
    iterations.push_back(verdict.iterations);
    steps.push_back(tile.trace ? std::ssize(*tile.trace) : 0);
  }

  double total = 0;
  fmt::print("| Part | ms a case |\n|---|---|\n");
  for (const auto& [row, seconds] : ledger.seconds()) {
    fmt::print("| {} | {:.2f} |\n", row, 1000 * seconds / case_count);
    total += seconds;
  }
  fmt::print("\n{:.0f} cases a second, over {} cases with one in {} at full optimization.\n",
             case_count / total, case_count, one_in_fully_optimized);
  fmt::print("The median case has {} stages, {} iterations and {} steps.\n", median(stages),
             median(iterations), median(steps));
  fmt::print("{} of {} float elements are undecided.\n", compared.undecided_floats,
             compared.floats);
  return failures == 0 ? 0 : 1;
}

}  // namespace
}  // namespace tilesmith

int main() {
  return tilesmith::run();
}
