#include "runtime/thread_pool.h"

#include <gtest/gtest.h>

#include <vector>

namespace tilesmith {
namespace {

TEST(ThreadPool, RunsEachIterationOnceOnAWorkerThatExists) {
  struct Visits {
    std::vector<int> counts;
    std::vector<int64_t> workers;
  };
  const ThreadPool::Task visit = [](void* closure, int64_t begin, int64_t end, int64_t worker) {
    auto& visits = *static_cast<Visits*>(closure);
    for (int64_t i = begin; i < end; ++i) {
      ++visits.counts[i];
      visits.workers[i] = worker;
    }
  };
  for (const int workers : {1, 2, 5}) {
    ThreadPool pool(workers);
    for (int count = 0; count < 300; ++count) {
      Visits visits{std::vector<int>(count), std::vector<int64_t>(count)};
      pool.run(visit, &visits, count);
      ASSERT_EQ(visits.counts, std::vector<int>(count, 1));
      for (const int64_t worker : visits.workers) ASSERT_LT(worker, workers);
    }
  }
}

}  // namespace
}  // namespace tilesmith
