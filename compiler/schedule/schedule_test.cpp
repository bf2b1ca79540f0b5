#include "schedule/schedule.h"

#include <fmt/core.h>

#include <algorithm>

#include "autoschedule/autoschedule.h"
#include "ir/site.h"
#include "schedule/excerpt.h"
#include "schedule/testing.h"

namespace tilesmith {
namespace {

constexpr const char* matmul = R"(
input A: f32[1000, 999]
input B: f32[999, 2001]
let C[i<1000, j<2001]: f32 = sum(k<999; A[i, k] * B[k, j])
output D[i<1000, j<2001]: f32 = max(C[i, j], 0.0))";

Shape extents_around(const Schedule& schedule, const std::string& stage) {
  return extents_of(
      axes_of(find_site(schedule.program(), std::get<StageId>(schedule.names().at(stage)))->loops));
}

TEST(Schedule, AStepLeavesTheOldScheduleIntact) {
  const Schedule before = scheduled(matmul, "i, j, k = loops(C)");
  const std::string text = to_string(before.program());
  const auto after =
      before.extend(parse_trace(*before.program().arena, "split(i, [_, 8])").front());
  EXPECT_EQ(extents_around(*after, "C"), (Shape{125, 8, 2001, 999}));
  EXPECT_EQ(after->trace().back().results.size(), 2U);
  EXPECT_EQ(to_string(before.program()), text);
}

TEST(Schedule, StepsInPlaceLeaveCopiesIntactAndNoTraceOfARefusal) {
  Schedule in_place = scheduled(matmul, "i, j, k = loops(C)\n m, n = loops(D)");
  std::vector<Schedule> values = {in_place};
  std::vector<std::pair<Schedule, std::string>> copies;
  std::string accepted;
  for (const Step& step : parse_trace(*in_place.program().arena, R"(
         io, ii = split(i, [_, 8])
         a, b, c = split(n, [_, 4])
         R = cache_read(C, B, global)
         parallel(k)
         W = cache_write(D, local)
         compute_at(R, io)
         reverse_compute_at(D, k)
         compute_inline(D)
         unroll(ii))")) {
    const Refusable<Schedule> next = values.back().apply(step);
    ASSERT_EQ(in_place.apply_in_place(step).has_value(), next.has_value()) << to_string(step);
    accepted += next ? '+' : '-';
    if (next) values.push_back(*next);
    const Program& expected = values.back().program();
    EXPECT_EQ(to_string(in_place.program()), to_string(expected)) << to_string(step);
    EXPECT_EQ(in_place.program().ids_used, expected.ids_used);
    if (step.primitive == "cache_write") copies.emplace_back(in_place, to_string(expected));
  }
  EXPECT_EQ(accepted, "+-+-++-++");
  for (const auto& [copy, text] : copies) EXPECT_EQ(to_string(copy.program()), text);
}

TEST(Schedule, ATrialLeavesNoTraceUnlessItIsKept) {
  Schedule schedule = scheduled(matmul, "i, j, k = loops(C)");
  const Schedule before = schedule;
  const auto takes = [&](const char* steps) {
    return std::ranges::all_of(
        parse_trace(*schedule.indexed().arena, steps),
        [&](const Step& step) { return schedule.apply_in_place(step).has_value(); });
  };
  const char* kept = "i, ii = split(i, [_, 8])\nR = cache_read(C, B, global)\ncompute_at(R, i)";
  EXPECT_FALSE(schedule.tentatively([&] {
    EXPECT_TRUE(schedule.tentatively([&] { return takes(kept); }));
    return takes("compute_inline(R)\nparallel(k)");
  }));
  EXPECT_EQ(to_string(schedule.program()), to_string(before.program()));
  EXPECT_EQ(schedule.names(), before.names());
  EXPECT_EQ(schedule.trace().size(), 1U);
  EXPECT_TRUE(schedule.tentatively([&] { return takes(kept); }));
  EXPECT_EQ(to_string(schedule.program()),
            to_string(scheduled(matmul, std::string("i, j, k = loops(C)\n") + kept).program()));
}

constexpr const char* with_strangers = R"(
  input A: f32[4]
  let P[i<4]: f32 = A[i] + 1.0
  output X[i<4]: f32 = A[i] + 2.0
  let Q[i<4]: f32 = P[i] * 2.0
  output Y[i<4]: f32 = A[i] + P[i]
  output R[i<4]: f32 = Q[i] * 3.0)";

std::string written_in(const Program& program) {
  std::string names;
  for (const Site& site : sites_of(program)) names += site.stage->tensor.str() + " ";
  return names;
}

TEST(Schedule, AStepSeesOnlyItsNeighbours) {
  const Schedule schedule = scheduled(with_strangers, "");
  const ProgramExcerpt excerpt(schedule.indexed(), {{std::get<StageId>(schedule.names().at("Q"))}});
  EXPECT_EQ(written_in(excerpt.program), "P Q R ");
}

TEST(Schedule, NewNestsKeepTheirPlacesAmongThoseThatAStepDoesNotSee) {
  const Schedule schedule =
      scheduled(with_strangers, "C = cache_read(Q, P, global)\nW = cache_write(Q, global)");
  EXPECT_EQ(written_in(schedule.program()), "P X P.global Q.global Q Y R ");
}

TEST(Schedule, AReaderThatAStepDoesNotSeeStillCounts) {
  EXPECT_THROW(scheduled(with_strangers, "reverse_compute_inline(Q)"), std::runtime_error);
}

TEST(Schedule, AnUnusedNameHasTheNextNumber) {
  std::string steps;
  for (int n = 1; n <= 20; ++n) {
    steps += fmt::format("{}, _ = loops(D)\n", n == 1 ? "i" : fmt::format("i_{}", n));
    EXPECT_EQ(scheduled(matmul, steps).unused_name("i"), fmt::format("i_{}", n + 1));
  }
  EXPECT_EQ(scheduled(matmul, steps).unused_name("j"), "j");
}

// These are too large to enumerate, so analysis alone must accept them.

TEST(Schedule, UnevenFusedTilesRunInParallelWithTheirEpilogue) {
  const Schedule schedule = scheduled(matmul, R"(
    i, j, k = loops(C)
    io, ii = split(i, [_, 6])
    jo, ji = split(j, [_, 16])
    reorder(io, jo, k, ii, ji)
    f = fuse(io, jo)
    fo, fi = split(f, [_, 5])
    parallel(fo)
    W = cache_write(C, local)
    reverse_compute_at(W, fi)
    reverse_compute_at(D, fi)
    decompose_reduction(C, k)
    vectorize(ji))");
  EXPECT_EQ(extents_around(schedule, "D"), (Shape{4209, 5, 6, 16}));
}

TEST(Schedule, AConsumerFollowsAProducerWhoseTilesAreNoBoxes) {
  const Schedule schedule = scheduled(matmul, R"(
    i, j, k = loops(C)
    f = fuse(i, j)
    fo, fi = split(f, [_, 64])
    parallel(fo)
    reverse_compute_at(D, fo))");
  EXPECT_EQ(extents_around(schedule, "D").size(), 3U);
}

TEST(Schedule, AConsumerFollowsSeveralTilesThatWrapAroundARow) {
  const Schedule schedule = scheduled(matmul, R"(
    i, j, k = loops(C)
    io, ii = split(i, [_, 16])
    jo, ji = split(j, [_, 64])
    reorder(io, jo, k, ii, ji)
    f = fuse(io, jo)
    fo, fi = split(f, [_, 5])
    parallel(fo)
    reverse_compute_at(D, fo))");
  EXPECT_EQ(extents_around(schedule, "D").size(), 3U);
}

TEST(Schedule, ComputeAtGivesOneLoopForEachAxis) {
  const Schedule schedule =
      scheduled(matmul, "i, j = loops(D)\njo, _ = split(j, [_, 32])\ncompute_at(C, jo)");
  EXPECT_EQ(extents_around(schedule, "C"), (Shape{1000, 63, 1, 32, 999}));
}

TEST(Schedule, RfactorCopiesTheLoopsInTheirOrder) {
  const Schedule schedule =
      scheduled(matmul, "_, _, k = loops(C)\n_, ki = split(k, [_, 8])\nF = rfactor(ki, 1)");
  EXPECT_EQ(extents_around(schedule, "F"), (Shape{1000, 2001, 125, 8}));
  EXPECT_EQ(extents_around(schedule, "C"), (Shape{1000, 2001, 8}));
}

TEST(Schedule, SamplesAreRecordedInTheTrace) {
  const Schedule schedule = scheduled(
      matmul, "i, _, _ = loops(C)\na, b, c = sample_perfect_tile(i, 3)\nsplit(i, [a, b, c])");
  EXPECT_EQ(schedule.trace()[1].arguments.back().keyword, "decision");
  const Shape extents = extents_around(schedule, "C");
  EXPECT_EQ(extents[0] * extents[1] * extents[2], 1000);
  EXPECT_LE(extents[2], 16);
}

TEST(DefaultSchedule, TilesVectorizesAndThreadsOnEachWidthOfCpu) {
  for (const CpuModel cpu : {CpuModel{16, 32}, CpuModel{32, 16}, CpuModel{64, 32}}) {
    const Schedule schedule = default_schedule(valid_case(matmul).workload, {.verify = true}, cpu);
    const Site site = *find_site(schedule.program(), std::get<StageId>(schedule.names().at("C")));
    EXPECT_EQ(site.loops.front()->kind, LoopKind::Parallel);
    EXPECT_EQ(site.loops.back()->kind, LoopKind::Vector);
    EXPECT_EQ(axis_of(*site.loops.back()).extent, cpu.vector_bytes / 4);
    EXPECT_EQ(to_string(scheduled(matmul, to_string(schedule.trace())).program()),
              to_string(schedule.program()));
  }
}

/// The extent of the innermost loop around a stage in the default schedule, if it runs in lanes.
int64_t lanes_by_default(const char* text, const std::string& stage) {
  const Schedule schedule =
      default_schedule(valid_case(text).workload, {.verify = true}, CpuModel{64, 32});
  const Site site = *find_site(schedule.program(), std::get<StageId>(schedule.names().at(stage)));
  return site.loops.back()->kind == LoopKind::Vector ? axis_of(*site.loops.back()).extent : 0;
}

TEST(DefaultSchedule, FusesShortRowsOfAReductionAndOfItsReader) {
  const char* text = R"(
    input X: f32[9, 60, 2]
    let Top[y<60, c<2]: f32 = maximum(r<9; X[r, y, c])
    output Y[r<9, y<60, c<2]: f32 = X[r, y, c] - Top[y, c])";
  EXPECT_EQ(lanes_by_default(text, "Top"), 120);
  EXPECT_EQ(lanes_by_default(text, "Y"), 120);
}

TEST(DefaultSchedule, CutsARepeatedRowWhereItStartsAgain) {
  EXPECT_EQ(lanes_by_default("input X: f32[56]\noutput Y[i<168]: f32 = X[i % 56]", "Y"), 56);
  EXPECT_EQ(lanes_by_default("input X: f32[9, 6]\noutput Y[n<9, i<18]: f32 = X[n, i % 6]", "Y"),
            18);
}

TEST(DefaultSchedule, KeepsTheLanesOfAReshapeAndOfGeneratedRowsInARun) {
  EXPECT_EQ(lanes_by_default(R"(
    input X: f32[32, 100, 7]
    output Y[n<32, i<700]: f32 = X[n, i // 7, i % 7])",
                             "Y"),
            700);
  EXPECT_EQ(
      lanes_by_default("input X: f32[]\noutput Y[n<100, i<3]: f32 = sqrt(f32(n * 3 + i))", "Y"),
      300);
}

TEST(DefaultSchedule, FusesTheShortRowsOfASliceAndOfAScansReader) {
  EXPECT_EQ(lanes_by_default(R"(
    input X: f32[9, 19, 3]
    output Y[n<9, i<14, c<3]: f32 = X[n, i + 5, c])",
                             "Y"),
            42);
  EXPECT_EQ(lanes_by_default(R"(
    input X: i32[9, 50, 4]
    let S[n<9, i<50, t<4]: i32 = scan(t; select(t > 0, S[n, i, t - 1], 0) + X[n, i, t])
    output Y[n<9, i<50, t<4]: f32 = f32(S[n, i, t]))",
                             "Y"),
            200);
}

TEST(DefaultSchedule, ReadsEachRowOfAScatterAsItIsMade) {
  const Case counts = valid_case(R"(
    input X: u8[9, 100]
    let H[n<9, i<256]: i32 = sum(r<100; select(i == index(X[n, r]), 1, 0))
    output Y[n<9, i<256]: f32 = f32(H[n, i]))");
  const Schedule schedule = default_schedule(counts.workload, {.verify = true}, CpuModel{64, 32});
  EXPECT_EQ(find_site(schedule.program(), std::get<StageId>(schedule.names().at("Y")))
                ->attachment_depth(),
            1);
}

TEST(DefaultSchedule, TurnsShortRowsThatAreReduced) {
  EXPECT_EQ(lanes_by_default(R"(
    input X: f32[640, 2, 10]
    output Y[i<640, j<2]: f32 = maximum(r<10; X[i, j, r]))",
                             "Y"),
            16);
}

TEST(DefaultSchedule, RunsAScanInStripsBesideItsReader) {
  const Case sums = valid_case(R"(
    input X: f32[40, 4096]
    let S[t<40, j<4096]: f64 = scan(t; select(t > 0, S[t - 1, j], 0.0) + f64(X[t, j]))
    output Y[t<40, j<4096]: f32 = f32(S[t, j]))");
  const Schedule schedule = default_schedule(sums.workload, {.verify = true}, CpuModel{64, 32});
  const Site site = *find_site(schedule.program(), std::get<StageId>(schedule.names().at("Y")));
  EXPECT_EQ(site.loops.front()->kind, LoopKind::Parallel);
  EXPECT_EQ(site.attachment_depth(), 2);
}

TEST(DefaultSchedule, PacksLargeWeightsEvenIfTheRowsLeaveAPartialTile) {
  const Case dense = valid_case(R"(
    input A: f32[64, 2048]
    const B: f32[2048, 1024]
    output C[i<64, j<1024]: f32 = sum(k<2048; A[i, k] * B[k, j]))");
  for (const CpuModel cpu : {CpuModel{16, 32}, CpuModel{32, 16}, CpuModel{64, 32}}) {
    const std::string trace = to_string(default_schedule(dense.workload, {}, cpu).trace());
    EXPECT_TRUE(trace.contains("cache_read(C, B, global)")) << trace;
  }
}

}  // namespace
}  // namespace tilesmith
