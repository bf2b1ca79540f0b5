#include "tune/store/database.h"

#include <cmath>

#include "graph/compile_tasks.h"
#include "graph/executable.h"
#include "graph/layouts/layout_planner.h"
#include "graph/winograd/winograd.h"
#include "ir/text/print.h"
#include "runtime/gpu/host.h"
#include "support/files/reading.h"
#include "support/files/scratch_folder.h"
#include "support/files/writing.h"
#include "tune/store/apply.h"
#include "tune/testing.h"

namespace tilesmith::tune {
namespace {

class DatabaseTest : public testing::Test {
 protected:
  void add_winner(const Workload& workload, const std::string& trace,
                  const Platform& platform = avx2()) {
    database.add(
        key_of(workload, platform),
        {.form = "plain", .workload = to_string(without_values(workload)), .trace = trace, .ms = 1},
        0, "", {});
  }

  /// The tuned trace, or "default".
  std::string applied(Workload workload, const Database& from) {
    Partition parts = single_task("task", workload);
    warnings = apply_records(from, freedom_for(avx2()), workload, parts);
    arguments = parts.calls[0].arguments;
    return parts.tasks[0].tuned ? to_string(*parts.tasks[0].tuned) : "default";
  }

  std::string error_on_opening() const {
    try {
      const Database again(path, Database::Open::OrCreate);
    } catch (const InputError& error) {
      return error.what();
    }
    return "no error";
  }

  ScratchFolder folder;
  std::string path = folder / "tuning.db";
  Database database{path, Database::Open::OrCreate};
  std::vector<std::string> warnings;
  TaskArguments arguments;
};

TEST_F(DatabaseTest, KnowsAWorkloadByItsStructure) {
  add_winner(matmul(8), "i, j, k = loops(C)");
  const Workload renamed = matmul(8, "Product");
  EXPECT_EQ(applied(renamed, database), "  i, j, k = loops(C)\n");
  EXPECT_EQ(arguments.at("C").str(), "Product");
  EXPECT_EQ(applied(matmul(9), database), "default");
}

TEST_F(DatabaseTest, ARecordThatNoLongerReplaysIsReportedAndPassedOver) {
  add_winner(matmul(8), "i, j, k = loops(C)");
  for (const char* broken : {"i, j, k = loops(C)\nparallel(k)", "unheard_of(C)", "i, j, k = loo"})
    add_winner(matmul(8), broken);
  database.add(key_of(matmul(8), avx2()),
               {.form = "plain", .workload = to_string(matmul(4)), .ms = 1}, 0, "", {});
  EXPECT_EQ(applied(matmul(8), database), "  i, j, k = loops(C)\n");
  ASSERT_EQ(warnings.size(), 4U);
  EXPECT_TRUE(warnings[0].contains("not the task's form")) << warnings[0];
  EXPECT_TRUE(warnings[3].contains("record 2 of the task task no longer replays")) << warnings[3];
  EXPECT_TRUE(warnings[3].contains("[parallel.reduction]")) << warnings[3];
}

TEST_F(DatabaseTest, AWinnerThatLosesTermsOfALongSumIsReportedAndPassedOver) {
  const Workload sum =
      parse_case("input A: f32[100000]\noutput C[]: f32 = sum(k<100000; A[k])").workload;
  add_winner(sum, "k = loops(C)");
  EXPECT_EQ(applied(sum, database), "default");
  ASSERT_EQ(warnings.size(), 1U);
  EXPECT_TRUE(warnings[0].contains("100000 additions")) << warnings[0];
}

TEST_F(DatabaseTest, AWinnerOutranksOnlyThoseThatItMetOrIsFasterThan) {
  const TaskKey key = key_of(matmul(8), avx2());
  const auto add = [&](const char* name, double ms, int64_t beaten) {
    return database.add(key, {.trace = name, .ms = ms}, beaten, "", {});
  };
  // The machine was busier when b beat a. Then two runs each beat b.
  const int64_t b = add("b", 3, add("a", 1, 0));
  add("c", 2, b);
  add("d", 2.5, b);
  std::string order;
  for (const Record& winner : database.winners(key)) order += winner.trace;
  EXPECT_EQ(order, "cdba");
}

TEST_F(DatabaseTest, RecordsForAnotherTargetAreNamedAndNotUsed) {
  add_winner(matmul(8), "i, j, k = loops(C)", {parse_target("cuda:sm_87")});
  add_winner(matmul(8), "i, j, k = loops(C)", {.cpu = cpu_named("aarch64")});
  EXPECT_EQ(applied(matmul(8), database), "default");
  EXPECT_EQ(
      warnings,
      std::vector{
          path + " has records for aarch64/128 and cuda:sm_87, which are not used for x86-64/256"});
}

TEST_F(DatabaseTest, AWinogradWinnerKeepsANanInItsWindowsOnCpuAndDevice) {
  Model model = whole_model(parse_case(R"(
    input X: f32[2, 10, 10]
    input W: f32[1, 2, 3, 3]
    output Y[f<1, y<8, x<8]: f32 = sum(c<2, r<3, s<3; X[c, y + r, x + s] * W[f, c, r, s]))")
                                .workload);
  database.add(
      key_of(model.workload, avx2()),
      {.form = "winograd-4", .workload = to_string(*with_winograd(model.workload, 4)), .ms = 1}, 0,
      "", {});
  Partition parts = single_task("task", model.workload);
  apply_records(database, freedom_for(avx2()), model.workload, parts);
  ASSERT_TRUE(parts.tasks[0].is_rewritten);
  for (Task& task : parts.tasks) task.tuned.reset();
  const auto code = compile_tasks(parts.tasks);
  const auto kernels = compile_tasks(parts.tasks, compile_options(parse_target("cuda")));

  Arrays inputs = {{"X", Array(Type::F32, {2, 10, 10})}, {"W", Array(Type::F32, {1, 2, 3, 3})}};
  for (auto& [name, values] : inputs) {
    for (int64_t offset = 0; offset < values.size(); ++offset) values.set_float(offset, 1);
  }
  const auto expect_right = [&](Executable executable) {
    // The corner is in one window alone.
    for (const double corner : {1.0, double{NAN}, 1e30, 1.0}) {
      inputs.at("X").set_float(0, corner);
      const Array y = executable.run(inputs).at("Y");
      for (int64_t offset = 1; offset < y.size(); ++offset)
        ASSERT_NEAR(y.float_at(offset), 18, 1e-3) << corner;
    }
  };
  ThreadPool pool(1);
  expect_right({model, parts.calls, code, pool});
  expect_right({model, parts.calls, kernels, *open_host_device(HostBuild::Fast)});
}

TEST_F(DatabaseTest, WinogradAndBlockedLayoutsCanEachBeTurnedOff) {
  const Workload model = parse_case(R"(
    input X: f32[1, 4, 8, 8]
    const W: f32[16, 4, 3, 3]
    let A[n<1, f<16, y<6, x<6]: f32 = sum(c<4, r<3, s<3; X[n, c, y + r, x + s] * W[f, c, r, s])
    let B[n<1, f<16, y<6]: f32 = maximum(x<6; A[n, f, y, x])
    output Y[]: f32 = sum(f<16, y<6; B[0, f, y]))")
                             .workload;
  // The convolution is fastest in Winograd form, and the other tasks in blocks.
  const LayoutPlanner planner(model, partition(model), freedom_for(avx2()).blocks);
  for (const Task& task : planner.tasks())
    database.set_default_ms(key_of(task.workload, avx2()), task.name.contains(':') ? 10 : 50);
  const Workload& convolution = planner.tasks()[0].workload;
  database.set_default_ms(key_of(planner.tasks()[planner.variants()[0][1].task].workload, avx2()),
                          50);
  database.add(
      key_of(convolution, avx2()),
      {.form = "winograd-2", .workload = to_string(*with_winograd(convolution, 2)), .ms = 1}, 0, "",
      {});

  const auto tasks_without = [&](const PassNames& skipped) {
    Workload planned = model;
    Partition parts = partition(model);
    apply_records(database, freedom_for(avx2(), skipped), planned, parts);
    std::string names;
    for (const Task& task : parts.tasks) names += task.name + (task.is_rewritten ? "* " : " ");
    return names;
  };
  EXPECT_EQ(tasks_without({}), "A* A:guard A:plain A:plain-to-8c B:8c Y:8c ");
  EXPECT_EQ(tasks_without({"winograd"}), "A:8c B:8c Y:8c ");
  EXPECT_EQ(tasks_without({"layout-planning"}), "A* A:guard A:plain B Y ");
}

TEST_F(DatabaseTest, SimilarRecordsComeNearestFirst) {
  for (const int size : {8, 100, 30, 32}) add_winner(matmul(size), "# " + std::to_string(size));
  const std::vector<Record> similar = database.similar(key_of(matmul(32), avx2()), 2);
  ASSERT_EQ(similar.size(), 2U);
  EXPECT_EQ(similar[0].trace + similar[1].trace, "# 30# 100");
}

TEST_F(DatabaseTest, OtherFilesAreRefusedAndLeftAsTheyAre) {
  add_winner(matmul(8), std::string(40'000, '#'));
  const std::string whole = read_file(path);
  const auto expect_refusal = [&](const std::string& cause) {
    const std::string before = read_file(path);
    EXPECT_TRUE(error_on_opening().contains(cause)) << error_on_opening();
    EXPECT_EQ(read_file(path), before);
  };
  Sqlite(path, false).query("PRAGMA user_version = 2");
  expect_refusal("has format 2");
  write_file(path, whole.substr(0, whole.size() / 2), vouched_for);
  expect_refusal("is damaged");
  write_file(path, std::string(whole).replace(8192, 12'000, 12'000, 'x'), vouched_for);
  expect_refusal("is damaged");
  write_file(path, "input A: f32[4]\n", vouched_for);
  expect_refusal("is not a tuning database");
  write_file(path, "", vouched_for);
  Sqlite(path, false).query("CREATE TABLE recipes (name)");
  expect_refusal("another program's");
}

/// The sample is never regenerated: it is what users of that format have.
TEST_F(DatabaseTest, ReadsFormat1) {
  const std::string sample = folder / "sample.db";
  const Sqlite file(sample, true);
  std::string rest = read_file(TILESMITH_SOURCE_DIR "/compiler/tune/store/format_1/sample.sql");
  for (size_t end = 0; (end = rest.find(";\n")) != std::string::npos; rest.erase(0, end + 2))
    file.query(rest.substr(0, end).c_str());

  const Database stored(sample, Database::Open::Existing);
  const Workload workload =
      parse_case(read_file(TILESMITH_SOURCE_DIR "/compiler/tune/store/format_1/sample.tile"))
          .workload;
  EXPECT_NE(applied(workload, stored), "default");
  EXPECT_EQ(warnings, std::vector<std::string>());
  std::set<std::string> forms;
  for (const Record& record : stored.records(key_of(workload, avx2()))) {
    EXPECT_TRUE(revive(record, workload, {}).has_value()) << record.id;
    forms.insert(record.form);
  }
  EXPECT_EQ(forms, (std::set<std::string>{"plain", "winograd-2", "winograd-4"}));
}

}  // namespace
}  // namespace tilesmith::tune
