#include "graph/executable.h"

#include "graph/compile_tasks.h"
#include "onnx/import.h"
#include "onnx/testing.h"

namespace tilesmith {
namespace {

TEST(Executable, RunsAgainOnOtherInputsWhileBuffersAreReused) {
  // Four calls of one task with two sets of weights. `a` outlives `b` and `c`.
  const Model model = import_model(onnx_model(R"(
    (int32[1, 2] x) => (int32 y) <int32[2, 2] v = {0, 1, 1, 0}, int32[2, 2] w = {1, 1, 0, 1}> {
      a = MatMul(x, v) b = MatMul(a, w) c = MatMul(b, v) d = MatMul(c, w)
      e = MatMul(d, w) y = Sub(e, a)
    })"));
  const Partition parts = partition(model.workload);
  ASSERT_EQ(parts.tasks.size(), 2);
  ThreadPool pool(2);
  Executable executable(model, parts.calls, compile_tasks(parts.tasks), pool);

  const auto y = [&](const std::string& x) {
    return text_of(executable.run({{"x", array_of(x)}}).at("y"));
  };
  EXPECT_EQ(y("i32[1, 2] = [1, 10]"), "i32[1, 2] = [1, 31]");
  EXPECT_EQ(y("i32[1, 2] = [100, 0]"), "i32[1, 2] = [100, 100]");
}

}  // namespace
}  // namespace tilesmith
