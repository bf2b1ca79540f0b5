// The tuner's spaces: workloads, and their Winograd forms, under the traces that it would measure.

#include "arith/validate.h"
#include "fuzz/generate/gpu_shapes.h"
#include "fuzz/generate/open_sizes.h"
#include "fuzz/generate/tuned.h"
#include "fuzz/generate/workload.h"
#include "fuzz/reduce/reduce.h"
#include "fuzz/tiles.h"
#include "ir/sizes.h"
#include "ir/text/parse.h"
#include "ir/text/print.h"
#include "tune/forms.h"

namespace tilesmith::fuzz {
namespace {

std::string with_trace(Choices& choices, Context& context, Case tile) {
  tile.seed = choices.below(100'000);
  tile.trace.reset();
  // Lowering refuses types that a named target lacks, and tiles beyond its registers.
  tile.expectations = {{.what = Expectation::Same{}}};
  if (!tile.target.model.empty()) tile.expectations = {{.what = Expectation::Safe{}}};
  if (context.on_attempt) context.on_attempt(to_string(tile));
  if (context.on_phase) context.on_phase("space");
  try {
    tile.trace = draw_trace(tile);
  } catch (const std::exception&) {
    context.counters.count("failed while generating");  // Running the case meets the error again.
  }
  return to_string(tile);
}

std::string generate_candidate(Choices& choices, Context& context) {
  const Target target = choices.chance(1, 3) ? draw_gpu_target(choices) : Target();
  Workload workload =
      choices.chance(1, 8) ? padded_convolution(choices) : generate_workload(choices);
  if (choices.chance(1, 4)) workload = with_open_sizes(choices, std::move(workload));
  const tune::Space form = choices.pick(tune::spaces_of(workload, {}));
  context.counters.count("form/" + form.name);
  return with_trace(choices, context, {.target = target, .workload = form.workload});
}

std::string mutate_candidate(std::string_view text, Choices& choices, Context& context) {
  std::optional<Case> tile = valid_case_in(text);
  if (!tile) return generate_candidate(choices, context);
  if (choices.chance(1, 4) && sizes_of(tile->workload).empty())
    tile->workload = extend_workload(choices, std::move(tile->workload));
  return with_trace(choices, context, *std::move(tile));
}

std::optional<Failure> run_candidate(std::string_view text, Context& context) {
  Case tile = parse_case(text);
  if (!tile.trace) {
    // A space is only of valid workloads, and the reducer offers others too.
    validate(tile.workload);
    tile.trace = draw_trace(tile);
  }
  const uint64_t seed = tile.seed.value_or(0);
  CheckOptions options = options_for(
      context, {.cpu = cpu_numbered(seed / 5),
                .optimization = seed % 5 == 0 ? Optimization::Full : Optimization::Minimal,
                .threads = 2});
  // On a GPU the simulator is enough: the targets for GPUs see to the generated text.
  if (tile.target.is_gpu()) options.optimizations.clear();
  const Verdict verdict = check(tile, options);
  count(context.counters, verdict, text);
  return failure_of(verdict, context);
}

}  // namespace

extern const FuzzTarget space_target = {
    .name = "space",
    .summary = "Workloads under the traces that the tuner draws, for CPUs and GPUs",
    .extension = ".tile",
    .share = 20,
    .generate = generate_candidate,
    .mutate = mutate_candidate,
    .run = run_candidate,
    .reduce = reduce_tile,
};

}  // namespace tilesmith::fuzz
