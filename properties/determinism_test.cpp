// The same case gives the same bytes.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "codegen/gpu/source.h"
#include "fuzz/generate/walk.h"
#include "ir/text/parse.h"
#include "lower/lower.h"
#include "oracle/native/native.h"
#include "properties/property.h"
#include "properties/scheduled.h"

namespace tilesmith::properties {
namespace {

std::optional<Failure> threads_change_nothing(std::string_view text, Context& context) {
  const Case tile = parse_case(text);
  Choices choices(tile.seed.value_or(0));
  fuzz::Walk walk(choices, context, tile);
  walk.follow(schedule_of(tile).trace());
  walk.wander(2, find_schema("parallel"));
  const Refusable<Kernel> kernel = lower(walk.schedule().program());
  if (!kernel) return std::nullopt;

  const CompiledKernel code(*kernel, CodeOptions{.optimization = Optimization::Minimal});
  const Arrays inputs = inputs_for(tile, ValueStyle::Real);
  ThreadPool alone(1);
  const Arrays expected = oracle::run_native(code, inputs, alone).outputs;
  for (const int threads : {2, 3, 7}) {
    ThreadPool pool(threads);
    const oracle::Execution execution = oracle::run_native(code, inputs, pool);
    if (execution.fault) return Failure{"fault", "threads", execution.fault->message};
    for (const auto& [name, array] : expected) {
      if (std::ranges::equal(array.bytes(), execution.outputs.at(name).bytes())) continue;
      return Failure{"changed", "threads", fmt::format("{} differs on {} threads", name, threads)};
    }
  }
  return std::nullopt;
}

std::optional<Failure> compiles_to_the_same_bytes(std::string_view text, Context& context) {
  const auto assembly = [](const Case& tile) {
    const Refusable<Kernel> kernel = lower(schedule_of(tile).program());
    if (!kernel) return kernel.error().reason;
    if (!kernel->target.is_gpu())
      return generate_code(*kernel,
                           {.optimization = Optimization::Minimal, .form = CodeForm::Assembly});
    GpuSource source(kernel->target.kind);
    source.add(*kernel);
    return source.text();
  };
  // Other schedules fill the second arena first, so that its ids and addresses come in another
  // order.
  const Case second = parse_case(text);
  Choices choices(second.seed.value_or(0));
  fuzz::Walk(choices, context, second).wander(6);
  if (assembly(parse_case(text)) == assembly(second)) return std::nullopt;
  return Failure{"changed", "compiler", "the assembly differs between two compilations"};
}

TEST(Determinism, ResultsDoNotDependOnTheNumberOfThreads) {
  expect_holds_on_tiles(threads_change_nothing, 200);
}

TEST(Determinism, TwoCompilationsGiveTheSameBytes) {
  expect_holds_on_tiles(compiles_to_the_same_bytes, 200);
  expect_holds_on_tiles(compiles_to_the_same_bytes, 60, "gpu");
}

}  // namespace
}  // namespace tilesmith::properties
