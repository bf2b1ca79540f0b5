// Text is a faithful record of cases and schedules.
#include <gtest/gtest.h>

#include "fuzz/generate/walk.h"
#include "fuzz/generate/workload.h"
#include "ir/text/parse.h"
#include "ir/text/print.h"
#include "properties/property.h"
#include "properties/scheduled.h"

namespace tilesmith::properties {
namespace {

std::optional<Failure> differs(std::string blame, const std::string& before,
                               const std::string& after) {
  if (before == after) return std::nullopt;
  return Failure{"changed", std::move(blame), "from\n" + before + "to\n" + after};
}

/// Structural hashes, which notice a type or a bracket that the printer lost.
std::string fingerprint(const Workload& workload) {
  std::string text;
  for (const Tensor& tensor : workload.tensors) {
    text += to_string(tensor) + ' ' +
            std::to_string(tensor.definition ? tensor.definition->value.hash() : 0) + '\n';
  }
  return text;
}

std::optional<Failure> prints_and_parses_back(std::string_view text, Context& /*context*/) {
  const Case tile = parse_case(text);
  if (auto failure = differs("parser", std::string(text), to_string(tile))) return failure;
  // What was parsed has been through the printer once. A stage that is added now has not.
  Choices choices(tile.seed.value_or(0));
  const Workload extended = fuzz::extend_workload(choices, tile.workload);
  return differs("printer", fingerprint(extended),
                 fingerprint(parse_case(to_string(extended)).workload));
}

std::optional<Failure> printed_trace_replays(std::string_view text, Context& context) {
  Case tile = parse_case(text);
  Choices choices(tile.seed.value_or(0));
  fuzz::Walk walk(choices, context, tile);
  walk.follow(schedule_of(tile).trace());
  walk.wander(3);
  tile.trace = walk.trace();
  return differs("trace", to_string(walk.schedule().program()),
                 to_string(schedule_of(parse_case(to_string(tile))).program()));
}

std::optional<Failure> refusal_changes_nothing(std::string_view text, Context& context) {
  Case tile = parse_case(text);
  Choices choices(tile.seed.value_or(0));
  std::optional<Failure> failure;
  fuzz::Walk walk(choices, context, tile);
  walk.on_refusal = [&](const Schedule& refuser, const Step* refused, const Refusal& refusal) {
    if (refused == nullptr) return;
    const Step& step = *refused;
    // This one lives in another arena, and has never been refused anything.
    Case untouched = tile;
    untouched.trace = refuser.trace();
    const Schedule fresh = schedule_of(parse_case(to_string(untouched)));
    const auto again = refuser.extend(step);
    if (!failure)
      failure = differs(step.primitive, to_string(fresh.program()), to_string(refuser.program()));
    if (!failure)
      failure = differs(step.primitive, refusal.reason, again ? "accepted" : again.error().reason);
  };
  walk.follow(tile.trace.value_or(Trace{}));
  walk.wander(4);
  return failure;
}

TEST(Text, PrintsAndParsesBack) {
  expect_holds_on_tiles(prints_and_parses_back, 1000);
}

TEST(Text, OfATraceReplaysToTheSameProgram) {
  expect_holds_on_tiles(printed_trace_replays, 500);
}

TEST(Text, OfAScheduleIsNotChangedByARefusal) {
  expect_holds_on_tiles(refusal_changes_nothing, 300);
}

}  // namespace
}  // namespace tilesmith::properties
