// Workloads of real sizes under their default schedules. Only these fill a block with threads, a
// cache with a tile, or a thread pool with work.
#include "arith/validate.h"
#include "fuzz/generate/case.h"
#include "fuzz/generate/gpu_shapes.h"
#include "fuzz/generate/workload.h"
#include "fuzz/reduce/reduce.h"
#include "fuzz/targets/afresh.h"
#include "fuzz/tiles.h"
#include "ir/text/parse.h"
#include "ir/text/print.h"
#include "oracle/check/expectations.h"

namespace tilesmith::fuzz {
namespace {

/// Beyond this many iterations only sampled elements are compared.
constexpr int64_t iterations_interpreted = int64_t{1} << 13;

std::string generate_large_case(Choices& choices, Context& context) {
  Case tile{.target = choices.chance(1, 4) ? Target() : draw_gpu_target(choices),
            .seed = choices.below(100'000),
            .workload = with_near_misses(choices, context, generate_large_workload(choices))};
  if (!tile.target.limits.f64 || !tile.target.limits.f16)
    tile.expectations = {{.what = Expectation::Safe{}}};
  return to_string(tile);
}

/// Such a kernel is too long for the simulator, but it has to build within the target's limits.
Verdict build(const Case& tile, const CheckOptions& options) {
  validate(tile.workload);
  const oracle::Compilation compilation = oracle::compile_case(tile, options);
  return {.refusal = compilation.refusal,
          .finding =
              compilation.error ? compilation.error : oracle::unmet_expectation(tile, compilation)};
}

std::optional<Failure> run_large_case(std::string_view text, Context& context) {
  const Case tile = parse_case(text);
  const uint64_t seed = tile.seed.value_or(0);
  CheckOptions options = options_for(context, {.cpu = cpu_numbered(seed / 4),
                                               .optimization = Optimization::Full,
                                               .threads = 1 + static_cast<int>(seed % 4)});
  options.iteration_limit = iterations_interpreted;
  const Verdict verdict = tile.target.is_gpu() ? build(tile, options) : check(tile, options);
  count(context.counters, verdict, text);
  return failure_of(verdict, context);
}

}  // namespace

extern const FuzzTarget large_target = {
    .name = "large",
    .summary = "Workloads of real sizes under default schedules: run on the CPU, built for GPUs",
    .extension = ".tile",
    .share = 15,
    .command = "check",
    .generate = generate_large_case,
    .mutate = start_afresh<generate_large_case>,
    .run = run_large_case,
    .reduce = reduce_tile,
};

}  // namespace tilesmith::fuzz
