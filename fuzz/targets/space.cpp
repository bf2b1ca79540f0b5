// The tuner's spaces: workloads, and their Winograd forms, under the traces that it would measure.

#include <fmt/format.h>

#include "arith/validate.h"
#include "fuzz/generate/gpu_shapes.h"
#include "fuzz/generate/workload.h"
#include "fuzz/reduce/reduce.h"
#include "fuzz/tiles.h"
#include "ir/parse.h"
#include "ir/print.h"
#include "tune/forms.h"

namespace tilesmith::fuzz {
namespace {

/// The case's seed decides all. Half of the traces are mutants, as most of the tuner's are.
Trace draw_trace(const Case& tile) {
  Choices choices(tile.seed.value_or(0));
  // Narrow vectors let small workloads have several of them.
  const tune::Platform platform = {tile.target, cpu_named(choices.pick(cpu_names()))};
  const tune::Space space = {"plain", tile.workload};
  Trace trace = space.draw(platform, Decider({}, choices.bits())).trace;
  if (choices.chance(1, 2)) return trace;
  return space.draw(platform, Decider(tune::mutated(trace, choices))).trace;
}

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

/// General workloads seldom have a convolution that Winograd's forms apply to, or many terms.
Workload padded_convolution(Choices& choices) {
  const int64_t batch = choices.between(1, 2);
  const int64_t channels = choices.pick({1, 2, 3, 5, 16});
  const int64_t filters = choices.pick({1, 3, 4, 8, 9, 18});
  const int64_t height = choices.between(1, 5);
  const int64_t width = choices.between(1, 9);
  const char* const role = choices.pick({"const", "input"});
  const std::string text =
      fmt::format(R"(
    input X: f32[{n}, {c}, {h}, {w}]
    {role} W: f32[{f}, {c}, 3, 3]
    let Pad[n<{n}, c<{c}, y<{h2}, x<{w2}]: f32 = select(
      y >= 1 and y <= {h} and x >= 1 and x <= {w}, X[n, c, y - 1, x - 1], 0.0)
    output Y[n<{n}, f<{f}, y<{h}, x<{w}]: f32 = sum(
      c<{c}, r<3, s<3; Pad[n, c, y + r, x + s] * W[f, c, r, s]))",
                  fmt::arg("n", batch), fmt::arg("c", channels), fmt::arg("f", filters),
                  fmt::arg("h", height), fmt::arg("w", width), fmt::arg("h2", height + 2),
                  fmt::arg("w2", width + 2), fmt::arg("role", role));
  const Workload workload = parse_case(text).workload;
  return choices.chance(1, 2) ? extend_workload(choices, workload) : workload;
}

std::string generate(Choices& choices, Context& context) {
  const Target target = choices.chance(1, 3) ? draw_gpu_target(choices) : Target();
  const Workload workload =
      choices.chance(1, 8) ? padded_convolution(choices) : generate_workload(choices);
  const tune::Space form = choices.pick(tune::spaces_of(workload, {}));
  context.counters.count("form/" + form.name);
  return with_trace(choices, context, {.target = target, .workload = form.workload});
}

std::string mutate(std::string_view text, Choices& choices, Context& context) {
  std::optional<Case> tile = valid_case_in(text);
  if (!tile) return generate(choices, context);
  if (choices.chance(1, 4)) tile->workload = extend_workload(choices, std::move(tile->workload));
  return with_trace(choices, context, *std::move(tile));
}

std::optional<Failure> run(std::string_view text, Context& context) {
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
    .generate = generate,
    .mutate = mutate,
    .run = run,
    .reduce = reduce_tile,
};

}  // namespace tilesmith::fuzz
