#include "tune/space/space.h"

#include <set>

#include "lower/lower.h"
#include "tune/testing.h"

namespace tilesmith::tune {
namespace {

constexpr const char* block_and_row_sums = R"(
  input X: f32[1, 32, 12, 12]
  const W: f32[32, 32, 3, 3]
  let Pad[n<1, c<32, y<14, x<14]: f32 = select(y >= 1 and y < 13 and x >= 1 and x < 13, X[n, c, y - 1, x - 1], 0.0)
  let C[n<1, f<32, y<12, x<12]: f32 = sum(c<32, r<3, s<3; Pad[n, c, y + r, x + s] * W[f, c, r, s])
  output Y[n<1, f<32, y<12, x<12]: f32 = max(C[n, f, y, x], 0.0)
  input L: f32[3, 40000]
  output S[i<3]: f32 = sum(k<40000; L[i, k]))";

/// Of the steps and the words in many draws, each of which must lower and must follow its
/// decisions.
std::string all_drawn(const Platform& platform) {
  std::string all;
  for (const Space& space : spaces_of(parse_case(block_and_row_sums).workload, {})) {
    for (uint64_t seed = 0; seed < (space.name == "plain" ? 24 : 2); ++seed) {
      const auto [trace, schedule] = space.draw(platform, Decider({}, seed));
      EXPECT_TRUE(lower(schedule->program()).has_value()) << to_string(trace);
      EXPECT_EQ(to_string(space.draw(platform, Decider(decisions_of(trace))).trace),
                to_string(trace));
      all += to_string(trace);
    }
  }
  return all;
}

TEST(Space, ForACpuTilesCachesPlacesAndFactors) {
  const std::string all = all_drawn(avx2());
  for (const char* step :
       {"sample_perfect_tile", "sample_compute_location", "cache_read", "cache_write",
        "compute_inline(Pad)", "compute_at(Pad", "rfactor", "parallel", "vectorize", "unroll"})
    EXPECT_TRUE(all.contains(step)) << step;
}

TEST(Space, ForAGpuBindsFetchesAndReducesAcrossThreads) {
  for (const char* target : {"cuda", "opencl:mali"}) {
    const std::string all = all_drawn({parse_target(target)});
    for (const char* step :
         {"vthread.x", "threadIdx.y", "cooperative_fetch", "storage_align", "annotate"})
      EXPECT_TRUE(all.contains(step)) << step << " on " << target;
  }
}

TEST(Space, DecisionsCarryOverToAnotherShape) {
  const Decisions wanted = {{"r0_width", {24}}, {"r0_rows0", {3}}, {"r0_axis0_outer", {4, 8}}};
  const Decisions got =
      decisions_of(Space{"plain", matmul(60)}.draw(avx2(), Decider(wanted)).trace);
  EXPECT_EQ(got.at("r0_rows0"), Shape{3});
  EXPECT_EQ(got.at("r0_axis0_outer"), (Shape{2, 10}));
}

TEST(Space, ATemplateVariesOnlyItsOpenSteps) {
  const Workload workload = matmul(12);
  const Trace pattern = parse_trace(*workload.arena, R"(
    i, j, k = loops(C)
    a, b = sample_perfect_tile(i, 2, 4)
    _, _ = split(i, [a, b])
    a = sample_categorical([2, 3, 5], [1, 1, 0])
    _, _ = split(j, [_, a])
    a = sample_categorical([2, 6], decision=1)
    _, _ = split(k, [_, a]))");
  std::set<Decisions> seen;
  for (uint64_t seed = 0; seed < 200; ++seed)
    seen.insert(
        decisions_of(Space{"template", workload, pattern}.draw({}, Decider({}, seed)).trace));
  // Four last factors up to 4, and two candidates that have a weight.
  EXPECT_EQ(seen.size(), 8U);
  for (const Decisions& decisions : seen) EXPECT_EQ(decisions.at("a#3"), Shape{6});
}

}  // namespace
}  // namespace tilesmith::tune
