#include "oracle/check/check.h"

#include <gtest/gtest.h>

#include "arith/rules/rules.h"
#include "ir/text/parse.h"
#include "oracle/check/answers.h"
#include "oracle/lanes/plain.h"

namespace tilesmith {
namespace {

const std::string row_sums = R"(
  input A: f32[6, 10]
  let B[i<6, k<10]: f32 = A[i, k] * 2.0
  output S[i<6]: f32 = sum(k<10; B[i, k])
  schedule
    i, k = loops(S)
    compute_at(B, i)
)";

Verdict verdict_on(const std::string& text, CheckOptions options = {}) {
  options.optimizations = {Optimization::Minimal};
  return check(parse_case(text), options);
}

std::string signature_of(const std::string& text, const CheckOptions& options = {}) {
  const Verdict verdict = verdict_on(text, options);
  return verdict.finding ? verdict.finding->signature() : "none";
}

CheckOptions corrupting(std::string_view pass, const std::function<void(Kernel&)>& corrupt) {
  return {.lower = {.after_pass = [=](std::string_view ended, Kernel& kernel) {
            if (ended == pass) corrupt(kernel);
          }}};
}

TEST(Check, SaysWhatRanAndHowMuchWasCompared) {
  const Verdict verdict = verdict_on(row_sums);
  EXPECT_FALSE(verdict.finding);
  EXPECT_EQ(verdict.oracles, (std::vector<std::string>{"reference", "loop interpreter", "native"}));
  EXPECT_EQ(verdict.iterations, 120);
  EXPECT_EQ(verdict.compared.floats, 6 * std::ssize(value_styles));
  EXPECT_TRUE(verdict.loose_bounds.empty());
}

TEST(Check, VerifiesALargeWorkloadAndComparesEveryElement) {
  const Verdict verdict = verdict_on(row_sums, {.iteration_limit = 100});
  EXPECT_FALSE(verdict.finding);
  EXPECT_FALSE(verdict.sampled);
  EXPECT_EQ(verdict.oracles,
            (std::vector<std::string>{"fingerprints", "reference", "plain loops", "native"}));
}

TEST(Check, SaysSoWhenAWorkloadIsTooLongForAnythingButSamples) {
  const Verdict verdict = verdict_on(row_sums, {.iteration_limit = 100, .fingerprint_limit = 0});
  EXPECT_FALSE(verdict.finding);
  EXPECT_TRUE(verdict.sampled);
  EXPECT_EQ(verdict.oracles, (std::vector<std::string>{"reference", "native"}));
  EXPECT_EQ(verdict.skipped.size(), 2);
}

TEST(Check, BlamesTheStepThatMadeALargeWorkloadRace) {
  const Verdict verdict =
      verdict_on(row_sums + "parallel(k)",
                 {.schedule = {.waived_checks = {"parallel.reduction"}}, .iteration_limit = 100});
  EXPECT_EQ(verdict.finding.value().signature(), "race:parallel");
}

TEST(Check, FindsOneWrongElementOfANativeRunAmongAMillion) {
  const Workload workload =
      parse_case("input X: f32[1000, 1000]\noutput Y[i<1000, j<1000]: f32 = X[i, j] * 2.0")
          .workload;
  const Arrays inputs = inputs_for({.workload = workload});
  oracle::Answers answers(workload, inputs, 1000);
  oracle::Execution run = {.outputs = oracle::plain_values(workload, inputs, 2)};
  run.outputs.at("Y").set_float(517'313, 77);
  EXPECT_FALSE(answers.judge(run));
  answers.also_compare_with(oracle::plain_values(workload, inputs, 2));
  EXPECT_TRUE(answers.judge(run).value().message.starts_with("Y[517, 313] is 77.0"));
}

TEST(Check, BlamesTheStepThatAWaivedCheckLetThrough) {
  const Verdict verdict = verdict_on(row_sums + "parallel(k)\n unroll(i)",
                                     {.schedule = {.waived_checks = {"parallel.reduction"}}});
  ASSERT_TRUE(verdict.finding);
  EXPECT_EQ(verdict.finding->signature(), "race:parallel");
  EXPECT_EQ(verdict.finding->step, 2);
}

TEST(Check, BlamesWhicheverPassLosesTheBodyOrThrows) {
  for (const std::string_view pass : pass_names({})) {
    EXPECT_EQ(signature_of(row_sums, corrupting(pass, [](Kernel& kernel) { kernel.body = {}; })),
              "unwritten-output:" + std::string(pass));
    EXPECT_EQ(signature_of(row_sums, corrupting(pass, [](Kernel&) { internal_error("broken"); })),
              "internal-error:" + std::string(pass));
  }
}

TEST(Check, BlamesAPassThatTheVerifierRejects) {
  const auto add_stray_variable = [](Kernel& kernel) {
    kernel.body.emplace_back(If{.condition = kernel.arena->var("stray", Type::Bool)});
  };
  for (const std::string_view pass : pass_names({})) {
    EXPECT_EQ(signature_of(row_sums, corrupting(pass, add_stray_variable)),
              "internal-error:" + std::string(pass));
  }
}

TEST(Check, BlamesAFalseRuleByName) {
  const ArithOptions arith{.rules = RuleSet::shipped().with("lost-sign: abs(x) -> x")};
  EXPECT_EQ(signature_of("output T[i<8]: i64 = i64(abs(i - 3))",
                         {.schedule = {.arith = arith}, .lower = {.arith = arith}}),
            "wrong-value:lost-sign");
}

TEST(Check, TheNativeRunFindsFaultsOnItsOwn) {
  const auto signature = [](const std::function<void(Kernel&, Store&)>& change) {
    CheckOptions options = corrupting(pass_names({}).back(), [&](Kernel& kernel) {
      Store extra{.tensor = kernel.arena->tensor("T"),
                  .indices = {kernel.arena->index(0)},
                  .value = kernel.arena->integer(Type::I32, 99)};
      change(kernel, extra);
      kernel.body.emplace_back(extra);
    });
    options.loop_interpreter = false;
    return signature_of("input A: i32[2] = [1, 2]\n output T[i<2]: i32 = A[i]", options);
  };
  EXPECT_EQ(signature([](Kernel&, Store&) {}), "wrong-value:compiler");
  EXPECT_EQ(
      signature([](Kernel& kernel, Store& store) { store.indices[0] = kernel.arena->index(-1); }),
      "out-of-bounds:compiler");
  EXPECT_EQ(signature([](Kernel& kernel, Store& store) {
              kernel.body = {};
              store.value = kernel.arena->integer(Type::I32, 1);
            }),
            "unwritten-output:compiler");
}

TEST(Check, ReportsALooseBoundWithoutFailing) {
  const auto inflate = [](Kernel& kernel) {
    std::get<Allocate>(std::get<For>(kernel.body[0]).body[0]).buffer.shape[1] = 50;
  };
  const Verdict verdict = verdict_on(row_sums, corrupting("compact", inflate));
  EXPECT_FALSE(verdict.finding);
  ASSERT_EQ(verdict.loose_bounds.size(), 1);
  EXPECT_EQ(verdict.loose_bounds[0].tensor, "B");
  EXPECT_EQ(verdict.loose_bounds[0].allocated, 50);
  EXPECT_EQ(verdict.loose_bounds[0].touched, 10);
  EXPECT_FALSE(verdict.loose_bounds[0].index.empty());
}

TEST(Check, HoldsACaseToItsExpectations) {
  const std::string refused = row_sums + "parallel(k)\n";
  const std::string pinned = "input A: i8[2] = [1, 2]\n output T[i<2]: i8 = -A[i]\n";
  for (const std::string& met :
       {row_sums + "expect size B = 10", row_sums + "expect safe", refused + "expect safe",
        refused + "expect refused", refused + "expect refused parallel.reduction",
        pinned + "expect T = [-1, -2]"}) {
    EXPECT_EQ(signature_of(met), "none") << met;
  }
  for (const std::string& unmet :
       {row_sums + "expect size B = 60", row_sums + "expect refused", refused,
        refused + "expect refused vectorize.reduction", refused + "unroll(i)\n expect refused",
        pinned + "expect T = [-1, 2]"}) {
    EXPECT_EQ(signature_of(unmet), "unmet-expectation:expectation") << unmet;
  }
  EXPECT_THROW(verdict_on(row_sums + "expect size Nothing = 1"), InputError);
  for (const std::string& steps : {row_sums, refused})
    EXPECT_THROW(verdict_on(steps + "expect refused paralel.reduction"), InputError);
}

}  // namespace
}  // namespace tilesmith
