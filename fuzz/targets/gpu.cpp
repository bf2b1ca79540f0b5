// Workloads under schedules for CUDA and OpenCL. Every case goes through the simulator. The
// compilers of GPU code are a hundred times slower, so in a campaign they get a share of the cases,
// in batches.

#include <algorithm>
#include <chrono>
#include <utility>

#include "fuzz/generate/case.h"
#include "fuzz/generate/gpu_shapes.h"
#include "fuzz/reduce/reduce.h"
#include "fuzz/tiles.h"
#include "ir/text/parse.h"
#include "ir/text/print.h"
#include "lower/walk.h"
#include "oracle/native/testbed.h"

namespace tilesmith::fuzz {

struct GpuBatches {
  using Clock = std::chrono::steady_clock;
  struct Waiting {
    std::string text;
    bool cooperates;
  };

  std::shared_ptr<oracle::Testbed> testbed = std::make_shared<oracle::Testbed>();
  std::map<std::string, std::vector<Waiting>> waiting;  ///< By target.
  /// Small at first, so that a short campaign runs some code too.
  size_t size = 2;
  /// Until then the simulator has the time to itself.
  Clock::time_point resumes;
  Clock::time_point start = Clock::now();
};

namespace {

constexpr size_t largest_batch = 16;
/// The compilers and devices get this many seconds for each one of the simulator. But the simulator
/// finds most faults, and far sooner, so at first it is the other way round.
constexpr int code_to_simulator = 3;
constexpr std::chrono::seconds head_start(30);

template <Case (*Generate)(Choices&, Context&, const Target&, Extents),
          Extents Kind = Extents::Closed>
std::string generate_gpu_case(Choices& choices, Context& context) {
  return to_string(Generate(choices, context, draw_gpu_target(choices), Kind));
}

std::string mutate_gpu_case(std::string_view text, Choices& choices, Context& context) {
  std::optional<Case> tile = valid_case_in(text);
  if (!tile || !tile->target.is_gpu())
    return generate_gpu_case<generate_gpu_shaped_case>(choices, context);
  if (choices.chance(1, 4)) tile->target = draw_gpu_target(choices);
  return to_string(mutate_case(choices, context, *std::move(tile)));
}

/// Whether threads work together, through shared memory or shuffles.
bool cooperates(Kernel& kernel) {
  bool found = false;
  for_each_launch(kernel, [&](Launch& launch) {
    for_each_statement(launch.body, [&](Statement& statement) {
      const auto* store = std::get_if<Store>(&statement);
      found = found || (launch.shared_bytes > 0 && launch.grid.threads() > 1) ||
              (store != nullptr && store->shuffle != 0);
    });
  });
  return found;
}

void count_passes(Counters& counters, const Verdict& verdict, bool cooperative) {
  for (const std::string& oracle : verdict.oracles) {
    if (oracle == "reference" || verdict.finding) continue;
    counters.count("passed/" + oracle);
    if (cooperative) counters.count("passed with shared memory or shuffles/" + oracle);
  }
}

void run_batch(const std::vector<GpuBatches::Waiting>& batch, Context& context) {
  CheckOptions options = options_for(context, {});
  options.loop_interpreter = false;
  options.testbed = context.gpu->testbed;
  std::vector<Case> tiles;
  tiles.reserve(batch.size());
  for (const auto& [text, cooperative] : batch) tiles.push_back(parse_case(text));
  const auto announce = [&](size_t i) { context.on_attempt(batch[i].text); };

  std::vector<Verdict> verdicts = check_together(tiles, options, announce);
  for (size_t i = 0; i < verdicts.size(); ++i) {
    // A compiler that rejects one kernel rejects its whole batch.
    if (verdicts[i].finding && !options.testbed->is_damaged) {
      announce(i);
      Verdict alone = check(tiles[i], options);
      const bool is_rejection = verdicts[i].finding->kind == Finding::Kind::InternalError;
      if (alone.finding || is_rejection) verdicts[i] = std::move(alone);
    }
    // The reference's part was counted with the simulator's.
    std::erase(verdicts[i].oracles, "reference");
    verdicts[i].compared = {};
    count(context.counters, verdicts[i]);
    count_passes(context.counters, verdicts[i], batch[i].cooperates);
    if (const auto failure = failure_of(verdicts[i], context))
      context.on_late_failure(*failure, batch[i].text);
  }
}

void run_code_later(const Case& tile, GpuBatches::Waiting waiting, Context& context) {
  GpuBatches& gpu = *context.gpu;
  const auto start = GpuBatches::Clock::now();
  if (start < gpu.resumes) return;
  std::vector<GpuBatches::Waiting>& batch = gpu.waiting[to_string(tile.target)];
  batch.push_back(std::move(waiting));
  if (batch.size() < gpu.size) return;
  run_batch(std::exchange(batch, {}), context);
  const auto end = GpuBatches::Clock::now();
  gpu.resumes = end + (end < gpu.start + head_start ? (end - start) * code_to_simulator
                                                    : (end - start) / code_to_simulator);
  gpu.size = std::min(gpu.size + 2, largest_batch);
}

std::optional<Failure> run_gpu_case(std::string_view text, Context& context) {
  if (!context.gpu) context.gpu = std::make_shared<GpuBatches>();
  const Case tile = parse_case(text);
  CheckOptions options = options_for(context, {});
  options.testbed = context.gpu->testbed;
  const bool is_batched = context.on_late_failure && !context.exhaustive;
  if (is_batched) options.optimizations.clear();
  bool cooperative = false;
  options.lower.after_pass = [&](std::string_view pass, Kernel& kernel) {
    if (context.plant.after_pass) context.plant.after_pass(pass, kernel);
    if (pass == "place-barriers") cooperative = cooperates(kernel);
  };

  const Verdict verdict = check(tile, options);
  count(context.counters, verdict, text);
  count_passes(context.counters, verdict, cooperative);
  if (is_batched && !verdict.finding && std::ranges::count(verdict.oracles, "simulator") > 0)
    run_code_later(tile, {std::string(text), cooperative}, context);
  context.is_damaged = options.testbed->is_damaged;
  return failure_of(verdict, context);
}

}  // namespace

extern const FuzzTarget gpu_target = {
    .name = "gpu",
    .summary =
        "Tiles, shared memory and cross-thread reductions: the simulator and the generated code",
    .extension = ".tile",
    .share = 60,
    .command = "check",
    .generate = generate_gpu_case<generate_gpu_shaped_case>,
    .mutate = mutate_gpu_case,
    .run = run_gpu_case,
    .reduce = reduce_tile,
};

extern const FuzzTarget gpu_blind_target = {
    .name = "gpu-blind",
    .summary = "Blind schedules on a GPU: the simulator and the generated code",
    .extension = ".tile",
    .share = 20,
    .command = "check",
    .generate = generate_gpu_case<generate_case>,
    .mutate = mutate_gpu_case,
    .run = run_gpu_case,
    .reduce = reduce_tile,
};

extern const FuzzTarget gpu_sizes_target = {
    .name = "gpu-sizes",
    .summary = "The schedules of `gpu`, with open sizes",
    .extension = ".tile",
    .share = 20,
    .command = "check",
    .generate = generate_gpu_case<generate_gpu_shaped_case, Extents::Open>,
    .mutate = mutate_gpu_case,
    .run = run_gpu_case,
    .reduce = reduce_tile,
};

}  // namespace tilesmith::fuzz
