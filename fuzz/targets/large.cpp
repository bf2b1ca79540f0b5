// Workloads of real sizes. Only these fill a block with threads, a cache with a tile, or a thread
// pool with work. Fingerprints judge every element of each.

#include <cmath>

#include "fuzz/generate/case.h"
#include "fuzz/generate/gpu_shapes.h"
#include "fuzz/generate/layers.h"
#include "fuzz/generate/tuned.h"
#include "fuzz/generate/workload.h"
#include "fuzz/reduce/reduce.h"
#include "fuzz/targets/afresh.h"
#include "fuzz/tiles.h"
#include "ir/text/parse.h"
#include "ir/text/print.h"
#include "tune/forms.h"

namespace tilesmith::fuzz {
namespace {

/// Beyond this many iterations fingerprints take the place of the interpreter.
constexpr int64_t iterations_interpreted = int64_t{1} << 13;

std::string generate_large_case(Choices& choices, Context& context) {
  Case tile{.target = choices.chance(1, 4) ? Target() : draw_gpu_target(choices),
            .seed = choices.below(100'000),
            .workload = with_near_misses(choices, context, generate_large_workload(choices))};
  if (!tile.target.limits.f64 || !tile.target.limits.f16)
    tile.expectations = {{.what = Expectation::Safe{}}};
  return to_string(tile);
}

std::string generate_layer_case(Choices& choices, Context& context) {
  Case tile{
      .target = choices.chance(1, 3) ? parse_target(choices.pick({"cuda", "opencl"})) : Target(),
      .seed = choices.below(100'000),
      .workload = generate_layer(choices, std::ldexp(1, choices.pick({22, 23, 24, 24, 26})))};
  if (choices.chance(1, 4))
    tile.workload = choices.pick(tune::spaces_of(tile.workload, {})).workload;
  if (choices.chance(1, 4)) return to_string(tile);
  // Lowering refuses a tile that is too large for the target.
  tile.expectations = {{.what = Expectation::Safe{}}};
  if (context.on_attempt) context.on_attempt(to_string(tile));
  if (context.on_phase) context.on_phase("space");
  tile.trace = draw_trace(tile);
  return to_string(tile);
}

/// One case in `native_one_in` for a CPU is also run as native code.
template <uint64_t native_one_in>
std::optional<Failure> run_large_case(std::string_view text, Context& context) {
  const Case tile = parse_case(text);
  const uint64_t seed = tile.seed.value_or(0);
  CheckOptions options = options_for(context, {.cpu = cpu_numbered(seed / 4),
                                               .optimization = Optimization::Full,
                                               .threads = 1 + static_cast<int>(seed % 4)});
  options.iteration_limit = iterations_interpreted;
  // Well within the time after which a campaign takes silence for a hang.
  options.fingerprint_limit = int64_t{1} << 27;
  options.seconds_for_a_witness = 2;
  if (tile.target.is_gpu() || (seed % native_one_in != 0 && !context.exhaustive))
    options.optimizations.clear();
  const Verdict verdict = check(tile, options);
  count(context.counters, verdict, text);
  return failure_of(verdict, context);
}

}  // namespace

extern const FuzzTarget layers_target = {
    .name = "layers",
    .summary = "Layers of networks under the tuner's schedules, verified on every element",
    .extension = ".tile",
    .share = 25,
    .command = "check",
    .generate = generate_layer_case,
    .mutate = start_afresh<generate_layer_case>,
    .run = run_large_case<5>,
    .reduce = reduce_tile,
};

extern const FuzzTarget large_target = {
    .name = "large",
    .summary = "Workloads of real sizes under default schedules: verified, and run on the CPU",
    .extension = ".tile",
    .share = 15,
    .command = "check",
    .generate = generate_large_case,
    .mutate = start_afresh<generate_large_case>,
    .run = run_large_case<1>,
    .reduce = reduce_tile,
};

}  // namespace tilesmith::fuzz
