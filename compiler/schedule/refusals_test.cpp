#include <algorithm>

#include "schedule/schema.h"
#include "schedule/testing.h"

namespace tilesmith {
namespace {

constexpr const char* chain = R"(
input A: f32[12]
let B[i<12]: f32 = A[i] * 2.0
output C[i<12]: f32 = B[i] + 1.0)";

constexpr const char* stencil = R"(
input A: f32[14]
let B[i<14]: f32 = A[i] * 2.0
let C[i<12]: f32 = B[i] + B[i + 2]
output D[i<12]: f32 = C[i] + 1.0)";

constexpr const char* running_sums = R"(
input A: f32[4, 6]
output S[i<4, t<6]: f32 = scan(t; select(t > 0, S[i, t - 1], 0.0) + A[i, t]))";

constexpr const char* row_sums = R"(
input A: f32[4, 6]
let S[i<4]: f32 = sum(k<6; A[i, k])
output R[i<4]: f32 = max(S[i], 0.0))";

constexpr const char* stencil_of_sums = R"(
input A: f32[6, 3]
let S[i<6]: f32 = sum(k<3; A[i, k])
let T[i<4]: f32 = S[i] + S[i + 2]
output U[i<4]: f32 = T[i])";

constexpr const char* diamond = R"(
input A: f32[8]
output B[i<8]: f32 = A[i] * 2.0
let C[]: f32 = sum(k<8; B[k])
output D[i<4]: f32 = B[i] + C[])";

constexpr const char* two_outputs = R"(
input A: f32[8]
output B[i<8]: f32 = A[i]
output C[i<4]: f32 = B[i])";

struct RefusalCase {
  const char* check;
  const char* workload;
  const char* steps;  ///< Separated by semicolons. The last is refused.
  const char* target = "cpu";
};

// clang-format off
constexpr auto refusal_cases = std::to_array<RefusalCase>({
    {"step.stale", chain, "i = loops(B); split(i, [_, 4]); unroll(i)"},
    {"step.results", chain, "i, j = loops(B)"},
    {"step.too_large", chain, "i = loops(B); split(i, [4294967296, 4294967296])"},
    {"step.decomposed", row_sums, "i, _ = loops(S); decompose_reduction(S, i); r = loops(R); compute_at(S, r)"},
    {"dataflow.order", row_sums, "_, k = loops(S); reverse_compute_at(R, k)"},
    {"dataflow.order", diamond, "i = loops(B); reverse_compute_at(D, i)"},
    {"dataflow.coverage", stencil, "i = loops(B); io, _ = split(i, [_, 4]); reverse_compute_at(C, io)"},
    {"dataflow.race", stencil, "i = loops(C); io, _ = split(i, [_, 4]); compute_at(B, io); parallel(io); compute_inline(C)"},
    {"dataflow.repeat", stencil_of_sums, "t = loops(T); compute_at(S, t); compute_inline(T); _, _, k = loops(S); reorder(k, t)"},
    {"dataflow.scan", running_sums, "i, t = loops(S); parallel(t)"},
    {"dataflow.scan", running_sums, "i, t = loops(S); a, b = split(t, [2, 3]); reorder(b, a)"},
    {"dataflow.pinned", stencil, "i = loops(C); compute_at(B, i); rolling_buffer(B); split(i, [_, 2])"},
    {"split.factors", chain, "i = loops(B); split(i, [2, 5])"},
    {"split.factors", chain, "i = loops(B); split(i, [_, 0])"},
    {"fuse.nest", row_sums, "i, k = loops(S); fuse(k, i)"},
    {"fuse.empty_reduction", "output S[i<4]: i32 = sum(k<0; 1)", "i, k = loops(S); fuse(i, k)"},
    {"reorder.nest", chain, "b = loops(B); c = loops(C); reorder(c, b)"},
    {"reorder.repeated", row_sums, "i, k = loops(S); reorder(k, k)"},
    {"merge.nest", stencil, "b = loops(B); c = loops(C); merge(b, c)"},
    {"merge.same_tensor", row_sums, "_, k = loops(S); a, b = loop_partition(k, [3, _]); merge(a, b)"},
    {"loop_partition.factors", chain, "i = loops(B); loop_partition(i, [12, _])"},
    {"parallel.reduction", row_sums, "_, k = loops(S); parallel(k)"},
    {"parallel.overlap", stencil, "i = loops(C); compute_at(B, i); compute_inline(C); parallel(i)"},
    {"vectorize.reduction", row_sums, "_, k = loops(S); vectorize(k)"},
    {"vectorize.overlap", stencil, "i = loops(C); compute_at(B, i); compute_inline(C); vectorize(i)"},
    {"parallel.target", chain, "i = loops(B); parallel(i)", "cuda"},
    {"bind.target", chain, "i = loops(B); bind(i, threadIdx.x)"},
    {"bind.reduction", row_sums, "_, k = loops(S); bind(k, blockIdx.x)", "cuda"},
    {"bind.reduction", row_sums, "_, k = loops(S); bind(k, vthread.x)", "opencl"},
    {"bind.reduction", row_sums, "i, k = loops(S); f = fuse(i, k); bind(f, threadIdx.x)", "cuda"},
    {"bind.overlap", stencil, "i = loops(C); compute_at(B, i); compute_inline(C); bind(i, threadIdx.x)", "cuda"},
    {"cooperative_fetch.target", chain, "cooperative_fetch(B, 4)"},
    {"cooperative_fetch.width", chain, "cooperative_fetch(B, 0)", "cuda"},
    {"compute_at.output", two_outputs, "i = loops(C); compute_at(B, i)"},
    {"compute_at.consumers", diamond, "i = loops(D); compute_at(B, i)"},
    {"reverse_compute_at.own_loop", stencil, "i = loops(D); reverse_compute_at(D, i)"},
    {"compute_inline.output", chain, "compute_inline(C)"},
    {"compute_inline.reduction", row_sums, "compute_inline(S)"},
    {"reverse_compute_inline.producer", two_outputs, "reverse_compute_inline(C)"},
    {"reverse_compute_inline.reduction", row_sums, "reverse_compute_inline(R)"},
    {"reverse_compute_inline.indices", stencil, "reverse_compute_inline(C)"},
    {"cache_read.not_read", chain, "cache_read(C, A, local)"},
    {"cache_factor.product", stencil, "cache_factor(C, 1)"},
    {"reindex.reads", stencil, "reindex(C, B)"},
    {"decompose_reduction.stage", chain, "i = loops(B); decompose_reduction(B, i)"},
    {"decompose_reduction.loop", row_sums, "i = loops(R); decompose_reduction(S, i)"},
    {"decompose_reduction.inside", row_sums, "i, k = loops(S); reorder(k, i); decompose_reduction(S, i)"},
    {"decompose_padding.stage", chain, "i = loops(B); decompose_padding(B, i)"},
    {"decompose_padding.loop", "let P[i<4]: i8 = select(i < 2, i8(i), 0)\noutput Q[i<4]: i8 = P[i]", "i = loops(Q); decompose_padding(P, i)"},
    {"rfactor.loop", row_sums, "i, _ = loops(S); rfactor(i, 0)"},
    {"rfactor.nest", row_sums, "i, k = loops(S); f = fuse(i, k); rfactor(f, 0)"},
    {"rfactor.argmax", "input A: f32[8]\noutput M[]: i64 = argmax(k<8; A[k])", "k = loops(M); rfactor(k, 0)"},
    {"rfactor.axis", row_sums, "_, k = loops(S); rfactor(k, 2)"},
    {"transform_layout.tensor", chain, "transform_layout(A, (i) -> [11 - i])"},
    {"transform_layout.map", chain, "transform_layout(B, (i) -> [i - 1])"},
    {"transform_layout.map", chain, "transform_layout(B, (i) -> [i, 4 // i], pad=0)"},
    {"transform_layout.collision", chain, "transform_layout(B, (i) -> [i // 2])"},
    {"transform_layout.holes", chain, "transform_layout(B, (i) -> [i // 5, i % 5])"},
    {"set_scope.tensor", chain, "set_scope(C, local)"},
    {"storage_align.tensor", chain, "storage_align(A, 0, 8, 1)"},
    {"storage_align.axis", chain, "storage_align(B, 1, 8, 1)"},
    {"storage_align.factor", chain, "storage_align(B, 0, 0, 1)"},
    {"rolling_buffer.overlap", chain, "i = loops(C); compute_at(B, i); rolling_buffer(B)"},
    {"tensorize.match", row_sums, "i, _ = loops(S); tensorize(i, dot_u8_i8_4x4)"},
    {"sample_perfect_tile.count", chain, "i = loops(B); sample_perfect_tile(i, 0)"},
    {"sample_perfect_tile.decision", chain, "i = loops(B); sample_perfect_tile(i, 2, decision=[5, 2])"},
    {"sample_categorical.candidates", chain, "sample_categorical([1, 2], [0.5])"},
    {"sample_categorical.decision", chain, "sample_categorical([1, 2], [0.5, 0.5], decision=2)"},
    {"sample_compute_location.decision", chain, "sample_compute_location(B, decision=1)"},
});
// clang-format on

TEST(Refusals, EachCaseFailsItsCheckAtItsLastStep) {
  for (const auto& [check, workload, steps, target] : refusal_cases) {
    SCOPED_TRACE(steps);
    std::string lines = steps;
    std::ranges::replace(lines, ';', '\n');
    const Case tile = valid_case(std::string(workload) + "\nschedule\n" + lines);
    const auto schedule =
        replay(tile.workload, *tile.trace, {.target = parse_target(target), .verify = true});
    EXPECT_FALSE(schedule);
    if (schedule) continue;
    EXPECT_EQ(schedule.error().index + 1, tile.trace->size());
    EXPECT_EQ(schedule.error().refusal.check, check) << schedule.error().refusal.reason;
  }
}

TEST(Refusals, EveryCheckHasACase) {
  std::vector<Check> all(common_checks().begin(), common_checks().end());
  for (const Schema* schema : schemas())
    all.insert(all.end(), schema->checks.begin(), schema->checks.end());
  for (const Check& check : all) {
    EXPECT_GT(std::ranges::count(refusal_cases, check.name, &RefusalCase::check), 0) << check.name;
  }
}

TEST(Refusals, TheMessageShowsTheUsersLineAndAHint) {
  const Source source{"sum.tile",
                      std::string(row_sums) + "\nschedule\n  _, k = loops(S)\n  parallel(k)\n"};
  const Case tile = valid_case(source.text);
  EXPECT_EQ(
      diagnostic(source, tile.trace->back(), replay(tile.workload, *tile.trace).error().refusal),
      "sum.tile:7:3: refused: parallel(k): iterations of k all update S[i] [parallel.reduction]\n"
      "    7 |   parallel(k)\n"
      "      |   ^\n"
      "  hint: rfactor(k, 0) gives each iteration its own partial result");
}

TEST(Refusals, BadInputAfterARefusedStepIsStillBadInput) {
  for (const char* step :
       {"unroll(nowhere)", "unroll(B)", "unrol(i)", "split(i)", "split(i, [_, _])", "unroll(i, i)",
        "cache_write(B, texture)", "split(i, [_, 2], fast=1)"}) {
    const Case tile =
        valid_case(std::string(chain) + "\nschedule\ni = loops(B)\ncompute_inline(C)\n" + step);
    EXPECT_THROW(replay(tile.workload, *tile.trace).value(), InputError) << step;
  }
}

}  // namespace
}  // namespace tilesmith
