#include <gtest/gtest.h>

#include <algorithm>

#include "fuzz/campaign/corpus.h"
#include "fuzz/campaign/coverage.h"
#include "fuzz/campaign/plan.h"
#include "fuzz/campaign/timeline.h"
#include "support/files/reading.h"
#include "support/files/scratch_folder.h"
#include "support/files/writing.h"

namespace tilesmith::fuzz {
namespace {

using namespace std::chrono_literals;

TEST(Plan, FillsEachJobAndGivesEachTargetItsShare) {
  const auto jobs = plan_slices(std::vector<int64_t>{8, 2}, 100s, 1001, 3);
  std::vector<Clock::duration> by_target(2);
  int64_t cases = 0;
  for (const std::vector<Slice>& slices : jobs) {
    Clock::duration busy{};
    for (const Slice& slice : slices) {
      busy += slice.time;
      by_target[slice.target] += slice.time;
      cases += slice.cases;
    }
    EXPECT_EQ(busy, 100s);
  }
  EXPECT_EQ(by_target, (std::vector<Clock::duration>{240s, 60s}));
  EXPECT_EQ(cases, 1001);
}

TEST(Plan, ShiftsTimeTowardsTheTargetsThatGainAndStarvesNone) {
  const FuzzTarget target{.share = 10};
  const std::vector targets(3, &target);
  EXPECT_EQ(shares_for(targets, std::vector<Gain>(3)), (std::vector<int64_t>{40, 40, 40}));
  EXPECT_EQ(shares_for(targets, std::vector<Gain>{{0, 10}, {100, 10}, {200, 10}}),
            (std::vector<int64_t>{10, 40, 80}));
}

TEST(Plan, LeavesNoShortRoundAtTheEnd) {
  EXPECT_EQ(length_of_round(8h, 8h), 10min);
  EXPECT_EQ(length_of_round(8h, 11min), 11min);
  EXPECT_EQ(length_of_round(10s, 10s), 10s);
}

TEST(Timeline, StaysShortAndEvenAndKeepsAPeak) {
  constexpr int night = 8 * 3600;
  std::vector<Moment> timeline;
  for (int second = 0; second <= night; ++second)
    extend(timeline, {.seconds = static_cast<double>(second), .own_bytes = second == 1234 ? 9 : 1});
  EXPECT_LE(timeline.size(), most_moments);
  EXPECT_EQ(timeline.back().seconds, night);
  EXPECT_EQ(std::ranges::count(timeline, 9, &Moment::own_bytes), 1);
  for (size_t i = 1; i < timeline.size(); ++i)
    EXPECT_LT(timeline[i].seconds - timeline[i - 1].seconds, night / 50);
}

TEST(CoverageMap, IsSharedAndTellsOnlyOfNewFeatures) {
  const ScratchFolder folder;
  std::vector<uint8_t> times(37);
  CoverageMap one(folder / "map", times.size());
  CoverageMap other(folder / "map", times.size());
  EXPECT_FALSE(one.add(times));
  for (uint8_t& count : times) {
    count = 2;
    EXPECT_TRUE(one.add(times));
    count = 3;
    EXPECT_FALSE(other.add(times));
    count = 4;
    EXPECT_TRUE(other.add(times));
    count = 0;
  }
  EXPECT_EQ(Covered(folder / "map").edges(), 37);
  EXPECT_EQ(Covered(folder / "map").features(), 74);
}

TEST(Corpus, TrimmingSparesWhatSomeoneNamed) {
  const ScratchFolder folder;
  write_file(folder / "corpus/mine.tile", "");
  for (const char* text : {"a", "b", "c", "c"})
    add_to_corpus(folder / "corpus", *fuzz_targets()[0], text);
  EXPECT_EQ(files_in(folder / "corpus").size(), 4);
  trim_corpus(folder / "corpus", 1);
  EXPECT_EQ(files_in(folder / "corpus").size(), 2);
  EXPECT_TRUE(std::filesystem::exists(folder / "corpus/mine.tile"));
}

}  // namespace
}  // namespace tilesmith::fuzz
