#include "tune/search/search.h"

#include <pthread.h>

#include <cmath>
#include <csignal>

#include "tune/testing.h"

namespace tilesmith::tune {
namespace {

/// Made up: least with 8 vectors of accumulators, in rows of 2.
double pretended_ms(const Candidate& candidate) {
  Arena arena;
  Decisions decisions = decisions_of(parse_trace(arena, candidate.trace));
  const auto apart = [&](const char* name, double best) {
    return decisions.contains(name)
               ? std::abs(std::log2(static_cast<double>(decisions[name][0]) / best))
               : 3;
  };
  return 1 + apart("r0_width", 32) + apart("r0_rows0", 2) + apart("r0_unroll", 2);
}

std::vector<Candidate> searched(uint64_t seed) {
  Search search({{"plain", matmul(64)}}, avx2(), seed);
  CostModel model;
  std::vector<Candidate> all;
  while (all.size() < 32) {
    for (const Candidate& candidate : search.propose(8, &model)) {
      search.learn(candidate, pretended_ms(candidate));
      model.add(0, candidate.features, pretended_ms(candidate));
      all.push_back(candidate);
    }
  }
  return all;
}

TEST(Search, TheSameSeedAndTimesGiveTheSameCandidates) {
  const auto traces = [](uint64_t seed) {
    std::string text;
    for (const Candidate& candidate : searched(seed)) text += candidate.trace;
    return text;
  };
  EXPECT_EQ(traces(1), traces(1));
  EXPECT_NE(traces(1), traces(2));
}

TEST(Search, LearnsAndNeverRepeatsItself) {
  const std::vector<Candidate> all = searched(3);
  std::set<uint64_t> distinct;
  std::array<double, 4> rounds = {};
  for (size_t i = 0; i < all.size(); ++i) {
    distinct.insert(all[i].fingerprint);
    rounds.at(i / 8) += pretended_ms(all[i]);
  }
  EXPECT_EQ(distinct.size(), all.size());
  EXPECT_LT(rounds.back(), 0.6 * rounds.front());
}

TEST(Search, StartsFromTheUsualAndFromSimilarRecords) {
  const Decisions odd = {{"r0_width", {40}}, {"r0_rows0", {2}}};
  const Record record = {
      .form = "plain",
      .trace = to_string(Space{"plain", matmul(160)}.draw(avx2(), Decider(odd)).trace)};
  const Space space = {"plain", matmul(80)};
  Search search({space}, avx2(), 0);
  search.start_from({&record, 1});
  const std::vector<Candidate> first = search.propose(8, nullptr);
  ASSERT_EQ(first.size(), 2U);
  EXPECT_EQ(first[0].trace, to_string(space.draw(avx2(), Decider()).trace));
  EXPECT_EQ(decisions_of(parse_trace(*space.workload.arena, first[1].trace)).at("r0_width"),
            Shape{40});
}

TEST(Search, ADrawThatDiesCostsOnlyItself) {
  static int forks = 0;
  static bool is_armed = true;
  pthread_atfork([] { ++forks; }, nullptr,
                 [] {
                   if (is_armed && forks % 2 == 0) raise(SIGSEGV);
                 });
  Search search({{"plain", matmul(32)}}, avx2(), 0);
  int faults = 0;
  search.on_failure = [&](const Candidate&, const Failure& failure) {
    faults += failure.is_fault() ? 1 : 0;
  };
  EXPECT_EQ(search.propose(6, nullptr).size(), 6U);
  EXPECT_GE(faults, 5);
  is_armed = false;
}

TEST(Search, ADrawThatFailsLeavesItsStepsUpToTheFailingOne) {
  const Workload workload = matmul(32);
  const Trace pattern =
      parse_trace(*workload.arena, "i, j, k = loops(C)\nparallel(i)\nunroll(nothing)\nunroll(k)");
  Search search({{"template", workload, pattern}}, avx2(), 0);
  std::set<std::string> traces;
  search.on_failure = [&](const Candidate& candidate, const Failure&) {
    traces.insert(candidate.trace);
  };
  EXPECT_TRUE(search.propose(1, nullptr).empty());
  EXPECT_EQ(traces, std::set{to_string(Trace(pattern.begin(), pattern.end() - 1))});
}

}  // namespace
}  // namespace tilesmith::tune
