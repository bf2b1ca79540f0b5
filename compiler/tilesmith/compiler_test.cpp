#include "tilesmith/compiler.h"

#include <gtest/gtest.h>

#include "runtime/api/exported_model.h"
#include "support/files/scratch_folder.h"

namespace tilesmith::api {
namespace {

Workload scaled_sums() {
  const std::vector<float> scale = {2, 10};
  return Workload(
             "input A: f32[2, 3]\nconst S: f32[2]\noutput B[i<2]: f32 = sum(k<3; A[i, k] * S[i])")
      .with_const("S", scale.data(), 8);
}

std::vector<float> sums_from(const Schedule& schedule) {
  const std::vector<float> a = {1, 2, 3, 4, 5, 6};
  Kernel kernel(schedule);
  const View b = kernel.run({{"A", a}}).at("B");
  return {static_cast<const float*>(b.data), static_cast<const float*>(b.data) + (b.bytes / 4)};
}

template <class Work>
Error error_of(const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    return error;
  }
  return {Error::Kind::Internal, "nothing was thrown"};
}

TEST(Api, RunsUnderAnyScheduleAndTarget) {
  const std::vector<float> expected = {12, 150};
  EXPECT_EQ(sums_from(Schedule(scaled_sums()).then("i, k = loops(B)").then("parallel(i)")),
            expected);
  EXPECT_EQ(sums_from(Schedule::by_default(scaled_sums())), expected);
  EXPECT_EQ(sums_from(Schedule::by_default(scaled_sums(), "opencl")), expected);
}

TEST(Api, RoundsFactorsOnlyWhenAsked) {
  const Workload dense(R"(input A: f32[2, 3]
                          const W: f32[3, 2] = [257, 1, 0, 1, 0, 1]
                          output B[j<2]: f32 = sum(k<3; A[0, k] * W[k, j]))");
  const auto in = [&](const std::string& precision) {
    return sums_from(Schedule::by_default(dense.with_precision(precision)));
  };
  EXPECT_EQ(in("f32"), (std::vector<float>{257, 6}));
  EXPECT_EQ(in("bf16"), (std::vector<float>{256, 6}));
  EXPECT_EQ(error_of([&] { in("f8"); }).kind(), Error::Kind::BadInput);
}

TEST(Api, ARefusalNamesItsCheckAndLeavesTheSchedule) {
  const Schedule schedule = Schedule(scaled_sums()).then("i, k = loops(B)");
  const Error error = error_of([&] { schedule.then("unroll(i)\nparallel(k)"); });
  EXPECT_EQ(error.kind(), Error::Kind::Refused);
  EXPECT_EQ(error.check(), "parallel.reduction");
  EXPECT_TRUE(schedule.tile().ends_with("i, k = loops(B)\n")) << schedule.tile();
  EXPECT_FALSE(schedule.loops().contains("unrolled"));
}

TEST(Api, BadInputNamesItsCause) {
  const auto rejects = [](std::string_view cause, const auto& work) {
    const Error error = error_of(work);
    EXPECT_EQ(error.kind(), Error::Kind::BadInput) << error.what();
    EXPECT_TRUE(std::string_view(error.what()).contains(cause)) << error.what();
  };
  Kernel kernel(Schedule::by_default(scaled_sums()));
  rejects("A is not given", [&] { kernel.run({}); });
  rejects("24 bytes, but 8", [&] { kernel.run({{"A", std::vector<float>(2)}}); });
  rejects("no input S", [&] { kernel.run({{"S", std::vector<float>(2)}}); });
  rejects("w:1:", [] { Workload("output B[]: f32 = A[]", "w"); });
  rejects("did you mean `loops`", [] { Schedule(scaled_sums()).then("lopos(B)"); });
  rejects("C has no values",
          [] { return Kernel(Schedule(Workload("const C: i8[]\noutput B[]: i8 = C[]"))); });
}

TEST(Api, OneKernelRunsAtEverySize) {
  Kernel kernel(Schedule::by_default(
      Workload("size n = 1:4\ninput A: i8[n]\noutput B[i<n]: i8 = A[n - 1 - i]")));
  for (const std::string text : {"abc", "d", "efgh"}) {
    const View b = kernel.run({{"A", {text.data(), text.size()}}}, {{"n", text.size()}}).at("B");
    EXPECT_EQ(std::string(static_cast<const char*>(b.data), b.bytes),
              std::string(text.rbegin(), text.rend()));
  }
  const std::vector<int8_t> five(5);
  for (const int64_t n : {4, 5})
    EXPECT_EQ(error_of([&] { kernel.run({{"A", five}}, {{"n", n}}); }).kind(),
              Error::Kind::BadInput);
  EXPECT_EQ(error_of([&] { kernel.run({{"A", five}}); }).kind(), Error::Kind::BadInput);
}

TEST(Api, ExportsALibrary) {
  const ScratchFolder folder;
  Schedule::by_default(scaled_sums()).export_library(folder / "sums.so");
  const ExportedModel library(folder / "sums.so");
  Array a(Type::F32, {2, 3});
  a.set_float(4, 7);
  EXPECT_EQ(ExportedContext(library, 1).run({{"A", a}}).at("B").float_at(1), 70);
}

}  // namespace
}  // namespace tilesmith::api
