#include "ir/intrinsics.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "ir/text/parse.h"
#include "ir/text/print.h"
#include "oracle/check/check.h"
#include "oracle/check/compilation.h"

namespace tilesmith::oracle {
namespace {

/// A new intrinsic needs no test of its own.
TEST(Intrinsics, EachMatchesItsOwnDefinitionAndComputesIt) {
  for (const Intrinsic& intrinsic : intrinsics()) {
    for (const std::string target : {"cpu", "cuda"}) {
      std::string text =
          "target " + target + "\n" + to_string(intrinsic.workload) + "schedule\nfirst";
      for (size_t loop = 1; loop < intrinsic.loops.size(); ++loop) text += ", _";
      const Case tile =
          parse_case(text + " = loops(C)\ntensorize(first, " + intrinsic.name + ")\n");
      const Compilation compilation = compile_case(tile, {});
      ASSERT_TRUE(compilation.kernel) << intrinsic.name;
      EXPECT_TRUE(to_string(compilation.passes.front().kernel).contains(intrinsic.name));
      const Verdict verdict = check(tile);
      EXPECT_FALSE(verdict.finding) << verdict.finding->message;
    }
  }
}

/// Two such products pass the end of an i16.
TEST(Intrinsics, NoSumOfBytesSaturatesOnAnyCpuOrAtAnEdge) {
  for (const auto& [a, x] : {std::pair("u8", 255), {"i8", -128}}) {
    for (const auto& [b, y] : {std::pair("u8", 255), {"i8", -128}}) {
      const Case tile = parse_case(fmt::format(R"(
        input A: {0}[4] = [{2}, {2}, {2}, {2}]
        input B: {1}[5, 4] = [{3}, {3}, {3}, {3}, 1, 2, 3, 4, {3}, {3}, 0, 0, 0, 0, 0, 0, 1, 0, {3}, 0]
        output C[j<21]: i32 = sum(k<4; i32(A[k]) * i32(B[j % 5, k]))
        schedule
          j, k = loops(C)
          jo, ji = split(j, [_, 16])
          tensorize(ji, dot_{0}_{1}_16x4))",
                                               a, b, x, y));
      for (const std::string& name : cpu_names()) {
        const Cpu cpu = cpu_named(name);
        const auto is_here = [](const std::string& feature) { return native_cpu().has(feature); };
        if (cpu.architecture != host_architecture || !std::ranges::all_of(cpu.features, is_here))
          continue;
        const Verdict verdict = check(tile, {.cpu = cpu});
        EXPECT_FALSE(verdict.finding) << name << ": " << verdict.finding->message;
      }
    }
  }
}

}  // namespace
}  // namespace tilesmith::oracle
