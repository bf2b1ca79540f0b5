// The lane machine and its fingerprints, held to the reference and the loop interpreter on small
// cases.
#include <gtest/gtest.h>

#include "driver/inputs.h"
#include "fuzz/agreement.h"
#include "fuzz/plants/catalog.h"
#include "ir/text/parse.h"
#include "oracle/check/answers.h"
#include "oracle/lanes/plain.h"
#include "properties/property.h"

namespace tilesmith::properties {
namespace {

std::optional<Failure> plain_loops_are_right(std::string_view text, Context& /*context*/) {
  const Case tile = parse_case(text);
  const Arrays inputs = inputs_for(tile, seeded_style(tile));
  const auto fault = oracle::Answers(tile.workload, inputs)
                         .judge({.outputs = oracle::plain_values(tile.workload, inputs, 1)});
  return fault ? std::optional(Failure{"wrong-value", "plain loops", fault->message})
               : std::nullopt;
}

/// With the planted fault of a pass that the case's seed picks, or with none.
std::optional<Failure> verdicts_agree(std::string_view text, Context& /*context*/) {
  const Case tile = parse_case(text);
  const fuzz::PlantedFault fault = Choices(tile.seed.value_or(0)).pick(fuzz::planted_faults());
  Context with_fault = {
      .plant = fuzz::find_plant(
          std::holds_alternative<fuzz::KernelCorruption>(fault.door) ? fault.name : "")};
  const auto agreement = fuzz::agreement_on(tile, with_fault);
  if (!agreement || !agreement->is_mistake()) return std::nullopt;
  return agreement->interpreted ? Failure{"accepted", "verify", agreement->interpreted->message}
                                : Failure{"rejected", "verify", agreement->verified.message};
}

TEST(Verify, PlainLoopsGiveValuesThatTheReferenceAllows) {
  expect_holds_on_tiles(plain_loops_are_right, 1000);
}

TEST(Verify, AgreesWithTheLoopInterpreter) {
  expect_holds_on_tiles(verdicts_agree, 300);
}

TEST(Verify, AgreesWithTheSimulator) {
  expect_holds_on_tiles(verdicts_agree, 150, "gpu");
}

TEST(Verify, FindsNothingWrongWithLayersOfNetworks) {
  expect_holds(fuzz::find_fuzz_target("layers"), 20);
}

}  // namespace
}  // namespace tilesmith::properties
