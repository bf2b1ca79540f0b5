#include "graph/chains.h"

#include "autoschedule/autoschedule.h"
#include "graph/passes.h"
#include "ir/site.h"
#include "onnx/testing.h"

namespace tilesmith {
namespace {

constexpr std::string_view attention_text = R"(
  input Q: f32[4, 500, 64]
  input K: f32[4, 500, 64]
  input V: f32[4, 500, 64]
  let S[h<4, i<500, j<500]: f32 = sum(k<64; Q[h, i, k] * K[h, j, k])
  let Top[h<4, i<500]: f32 = maximum(j<500; S[h, i, j])
  let E[h<4, i<500, j<500]: f32 = exp(S[h, i, j] - Top[h, i])
  let Total[h<4, i<500]: f32 = sum(j<500; E[h, i, j])
  let P[h<4, i<500, j<500]: f32 = E[h, i, j] / Total[h, i]
  output Y[h<4, i<500, k<64]: f32 = sum(j<500; P[h, i, j] * V[h, j, k]))";

constexpr std::string_view bottleneck_text = R"(
  input X: f32[58, 58, 16]
  const A: f32[16, 64]
  const W: f32[3, 3, 64]
  const B: f32[64, 16]
  const C: f32[16, 16]
  let Wide[y<58, x<58, f<64]: f32 = sum(c<16; X[y, x, c] * A[c, f])
  let Window[y<56, x<56, f<64]: f32 = sum(r<3, s<3; Wide[y + r, x + s, f] * W[r, s, f])
  let Narrow[y<56, x<56, c<16]: f32 = sum(f<64; Window[y, x, f] * B[f, c])
  output Y[y<56, x<56, f<16]: f32 = sum(c<16; Narrow[y, x, c] * C[c, f]))";

size_t tasks_in_chains(std::string_view text, int64_t cache_bytes = usual_cache_bytes) {
  return partition(parse_case(text).workload, {.cache_bytes = cache_bytes}).calls.size();
}

TEST(Chains, JoinWhatWouldWaitForMemory) {
  EXPECT_EQ(tasks_in_chains(attention_text, 0), 3);
  EXPECT_EQ(tasks_in_chains(attention_text), 1);
  // The two products in a row stay apart.
  EXPECT_EQ(tasks_in_chains(bottleneck_text), 2);
}

TEST(Chains, LeaveOutWhatIsSmallOrReadElsewhere) {
  EXPECT_EQ(tasks_in_chains(attention_text, int64_t{1} << 30), 3);
  EXPECT_EQ(tasks_in_chains(std::string(attention_text) + "\noutput Z[]: f32 = S[0, 0, 0]"), 3);
}

TEST(Chains, AreComputedInBandsThatFitTheCacheAndKeepTheCoresBusy) {
  for (const int cores : {2, 32}) {
    const CpuModel cpu = {.vector_bytes = 64, .vector_registers = 32, .cores = cores};
    const Schedule schedule = default_schedule(parse_case(attention_text).workload, {}, cpu);
    const Site scores = *find_site(schedule.program(), std::get<StageId>(schedule.names().at("S")));
    const Site result = *find_site(schedule.program(), std::get<StageId>(schedule.names().at("Y")));
    ASSERT_EQ(scores.loops[0]->id, result.loops[0]->id);
    EXPECT_EQ(scores.loops[0]->kind, LoopKind::Parallel);
    const int64_t bands = axis_of(*scores.loops[0]).extent;
    EXPECT_GE(bands, cores);
    EXPECT_LE(byte_count(Type::F32, Shape{4, 500, 500}) / bands, cpu.cache_bytes / 2);
  }
}

/// The names of the tensors whose last axis has `channels` elements after the graph passes.
std::set<std::string> with_channels_last(std::string_view text, int64_t channels,
                                         const PassNames& skipped) {
  Model model = model_with_values(parse_case(text).workload).first;
  optimize(model, {.skipped = skipped});
  std::set<std::string> names;
  for (const Tensor& tensor : model.workload.tensors) {
    if (tensor.definition && tensor.shape.back() == channels) names.insert(tensor.name.str());
  }
  return names;
}

TEST(ChannelsLast, OutlastAShuffleAndAGroupedConvolution) {
  constexpr std::string_view text = R"(
    input X: f32[3, 7]
    const A: f32[16, 3, 1]
    const W: f32[4, 4, 4, 3]
    let Wide[f<16, x<7]: f32 = sum(c<3, r<1; X[c, x + r] * A[f, c, r])
    let Apart[g<2, c<8, x<7]: f32 = Wide[g * 8 + c, x]
    let Shuffled[c<16, x<7]: f32 = Apart[c % 2, c // 2, x]
    let Grouped[g<4, f<4, x<5]: f32 = sum(c<4, r<3; Shuffled[g * 4 + c, x + r] * W[g, f, c, r])
    output Y[f<16, x<5]: f32 = Grouped[f // 4, f % 4, x])";
  using Names = std::set<std::string>;
  EXPECT_EQ(with_channels_last(text, 16, {}), (Names{"Wide", "Shuffled", "Grouped"}));
  EXPECT_FALSE(with_channels_last(text, 16, {"movements"}).contains("Shuffled"));
  EXPECT_FALSE(with_channels_last(text, 16, {"flat-groups"}).contains("Grouped"));

  const auto [model, inputs] = model_with_values(parse_case(text).workload);
  ThreadPool pool(1);
  EXPECT_EQ(
      text_of(run_model(model, inputs, pool).at("Y")),
      text_of(run_model(model, inputs, pool, {.skipped = {"movements", "flat-groups"}}).at("Y")));
}

}  // namespace
}  // namespace tilesmith
