// The main target: workloads under traces, through every oracle of the CPU.
#include <fmt/core.h>

#include "fuzz/generate/case.h"
#include "fuzz/native_queues.h"
#include "fuzz/reduce/reduce.h"
#include "fuzz/tiles.h"
#include "ir/text/parse.h"
#include "ir/text/print.h"

namespace tilesmith::fuzz {
namespace {

std::string generate_scheduled(Choices& choices, Context& context) {
  return to_string(generate_case(choices, context));
}

std::string generate_open(Choices& choices, Context& context) {
  return to_string(generate_case(choices, context, {}, Extents::Open));
}

std::string mutate_scheduled(std::string_view text, Choices& choices, Context& context) {
  std::optional<Case> tile = valid_case_in(text);
  return tile ? to_string(mutate_case(choices, context, *std::move(tile)))
              : generate_scheduled(choices, context);
}

std::optional<Failure> run_scheduled(std::string_view text, Context& context) {
  const Case tile = parse_case(text);
  // The seed picks the variant, so that the text alone says how a case was run.
  const uint64_t seed = tile.seed.value_or(0);
  const CheckOptions options = options_for(
      context, {.cpu = cpu_numbered(seed / 36),
                .optimization = seed % 9 == 1 ? Optimization::Full : Optimization::Minimal,
                .threads = 1 + static_cast<int>(((seed / 9) + 1) % 4)});
  context.counters.count(fmt::format("optimization/{}", name_of(context.variant.optimization)));
  context.counters.count(fmt::format("threads/{}", options.threads));
  context.counters.count("CPU/" + options.cpu.name);

  const Verdict verdict = context.native_queues
                              ? context.native_queues->check(tile, text, context.variant, options)
                              : check(tile, options);
  count(context.counters, verdict, text);
  return failure_of(verdict, context);
}

}  // namespace

extern const FuzzTarget schedule_target = {
    .name = "schedule",
    .summary = "Workloads under blind schedules: reference, loop interpreter and native code",
    .extension = ".tile",
    .share = 200,
    .command = "check",
    .generate = generate_scheduled,
    .mutate = mutate_scheduled,
    .run = run_scheduled,
    .reduce = reduce_tile,
};

extern const FuzzTarget sizes_target = {
    .name = "sizes",
    .summary = "Likewise with open sizes, at the ends of their ranges and the edges of tiles",
    .extension = ".tile",
    .share = 60,
    .command = "check",
    .generate = generate_open,
    .mutate = mutate_scheduled,
    .run = run_scheduled,
    .reduce = reduce_tile,
};

}  // namespace tilesmith::fuzz
