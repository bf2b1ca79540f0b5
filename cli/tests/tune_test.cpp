#include <fmt/format.h>

#include <random>

#include "cli/tests/testing.h"
#include "fuzz/graph/data_sets.h"
#include "onnx/testing.h"
#include "oracle/check/models/test_folder.h"
#include "support/files/installation.h"
#include "support/json.h"
#include "tune/store/sqlite.h"

namespace tilesmith::cli {
namespace {

constexpr const char* product = R"(input A: f32[48, 40]
const B: f32[40, 64]
output C[i<48, j<64]: f32 = sum(k<40; A[i, k] * B[k, j])
)";

class TuneCommand : public CommandTest {
 protected:
  TuneCommand() { write("a.tile", product); }

  Finished tune(std::vector<std::string> more, const std::string& file = "a.tile") {
    more.insert(more.begin(), {"tune", file, "--db", "a.db", "--json"});
    const Finished finished = tilesmith(more);
    json = Json::parse(finished.out);
    return finished;
  }

  Finished tune_on_faulty_worker(const std::string& fault, const std::string& trials = "6") {
    return tune({"--trials", trials, "--runner",
                 fmt::format("{} {} .", shell_word(TILESMITH_FAULTY_WORKER), fault)});
  }

  /// `$0` is the command.
  Finished script(const std::string& text) const {
    return shell({"bash", "-c", text, TILESMITH_BINARY});
  }

  int64_t count(const std::string& rows) const {
    return tune::Sqlite(path("a.db"), false)
        .query(("SELECT count(*) FROM " + rows).c_str())[0][0]
        .whole();
  }

  /// There is one group of failures, and its first file is a case that a sound machine passes.
  void expect_failure(const std::string& kind, const std::string& phase,
                      const std::string& message) {
    ASSERT_EQ(json["failures"].size(), 1U) << json["failures"];
    const Json& group = json["failures"][0];
    EXPECT_EQ(group["kind"], kind);
    EXPECT_EQ(group["phase"], phase);
    EXPECT_TRUE(group["message"].get<std::string>().contains(message)) << group;
    EXPECT_EQ(tilesmith({"check", group["files"][0]}).exit, 0);
    EXPECT_TRUE(read_file(path("tune-out/report.html")).contains(kind + " in " + phase));
  }

  Json json;
};

TEST_F(TuneCommand, TunesAndTheOtherCommandsUseIt) {
  ASSERT_EQ(tune_on_faulty_worker("none").exit, 0);
  const Json task = json["tasks"][0];
  EXPECT_EQ(task["trials"], 6);
  EXPECT_LT(task["best_ms"], task["default_ms"]);
  EXPECT_TRUE(tilesmith({"compile", "a.tile", "--db", "a.db", "-o", "a.so"})
                  .out.contains("task a.tile: tuned"));
  EXPECT_TRUE(
      tilesmith({"show", "a.tile", "--db", "a.db", "--stage", "tile"}).out.contains("decision="));
  const Finished checked = tilesmith({"check", "a.tile", "--db", "a.db"});
  EXPECT_EQ(checked.exit, 0);
  EXPECT_TRUE(checked.out.contains("tuned schedule")) << checked.out;

  // A run that has ended is not resumed, but added to.
  tune_on_faulty_worker("none");
  EXPECT_EQ(json["tasks"][0]["trials"], 12);
  EXPECT_EQ(count("(SELECT DISTINCT trace FROM trials)"), 12);
}

TEST_F(TuneCommand, RecordsForAnotherTargetAreNotUsed) {
  ASSERT_EQ(tune_on_faulty_worker("none", "2").exit, 0);
  const Finished compiled =
      tilesmith({"compile", "a.tile", "--db", "a.db", "--target", "opencl", "-o", "a.so"});
  EXPECT_TRUE(compiled.out.contains("task a.tile: default")) << compiled.out;
  EXPECT_TRUE(compiled.err.contains("which are not used for opencl")) << compiled.err;
}

TEST_F(TuneCommand, KilledAtRandomMomentsItResumesAndLosesNothing) {
  Choices choices(std::random_device{}());
  int64_t before = 0;
  for (int kill = 0; kill < 6; ++kill) {
    const std::string delay =
        fmt::format("{:.3f}", static_cast<double>(choices.between(5, 1200)) / 1000);
    SCOPED_TRACE("killed after " + delay + " s");
    script("timeout -s KILL " + delay + " \"$0\" tune a.tile --db a.db --trials 40");
    if (!std::filesystem::exists(path("a.db"))) continue;
    ASSERT_EQ(tilesmith({"show", "a.tile", "--db", "a.db"}).exit, 0);
    if (count("sqlite_master") == 0) continue;
    EXPECT_GE(count("trials"), before);
    before = count("trials");
    if (before == 40) return;
  }
  ASSERT_EQ(tune({"--trials", "40"}).exit, 0);
  EXPECT_EQ(json["tasks"][0]["trials"], 40);
  EXPECT_EQ(count("runs"), 0);
}

TEST_F(TuneCommand, TwoRunsShareAFile) {
  const Finished both = script(R"("$0" tune a.tile --db a.db --trials 6 --seed 1 &
                                  "$0" tune a.tile --db a.db --trials 6 --seed 2 && wait $!)");
  EXPECT_EQ(both.exit, 0) << both.err;
  EXPECT_EQ(count("trials"), 12);
}

TEST_F(TuneCommand, AFullDiskEndsTheRunAndKeepsItsTrials) {
  ASSERT_EQ(tune({"--trials", "2"}).exit, 0);
  const Finished full =
      tilesmith_with_fault("full", 150, {"tune", "a.tile", "--db", "a.db", "--trials", "100"});
  EXPECT_EQ(full.exit, 3);
  EXPECT_TRUE(full.err.contains("cannot write ")) << full.err;
  const int64_t kept = count("trials");
  EXPECT_GE(kept, 2);
  ASSERT_EQ(tune({"--trials", "1"}).exit, 0);
  EXPECT_EQ(json["tasks"][0]["trials"], kept + 1);
}

TEST_F(TuneCommand, ADamagedDatabaseIsRefusedAndLeftAlone) {
  ASSERT_EQ(tune({"--trials", "2"}).exit, 0);
  const std::string damaged = read_file(path("a.db")).replace(4096, 8192, 8192, '\xff');
  write("a.db", damaged);
  for (const Finished& finished :
       {tune({"--trials", "2"}), tilesmith({"run", "a.tile", "--db", "a.db"})}) {
    EXPECT_EQ(finished.exit, 2);
    EXPECT_TRUE(finished.err.contains("the database a.db is damaged")) << finished.err;
  }
  EXPECT_EQ(read_file(path("a.db")), damaged);
  EXPECT_TRUE(tilesmith({"run", "a.tile", "--db", "b.db"}).err.contains("cannot open b.db"));
}

TEST_F(TuneCommand, TheHintForADamagedDatabaseWorksAsPrinted) {
  ASSERT_EQ(tune({"--trials", "40"}).exit, 0);
  const std::string sound = read_file(path("a.db"));
  const size_t page = 4096;
  const std::string name = "-it's mine.db";
  for (const std::string& damaged :
       {sound.substr(0, sound.size() - page - 100),
        std::string(sound).replace(sound.size() - page, page, page, '\xff'),
        std::string(sound).replace(page, 2 * page, 2 * page, '\0')}) {
    write(name, damaged);
    const std::string said = tilesmith({"run", "a.tile", "--db=" + name}).err;
    const size_t start = said.find('`') + 1;
    const Finished recovered = script(said.substr(start, said.rfind('`') - start) + " --json");
    ASSERT_EQ(recovered.exit, 0) << said << recovered.err;
    const auto saved = Json::parse(recovered.out);
    // The second page holds the tasks, without which no trial means anything.
    EXPECT_EQ(saved.at("trials") > 20, damaged.substr(page, page) == sound.substr(page, page));
    const Finished used =
        tilesmith({"tune", "a.tile", "--trials", "1", "--db", saved.at("database")});
    EXPECT_EQ(used.exit, 0) << used.err;
    EXPECT_EQ(read_file(path(name)), damaged);
  }
}

TEST_F(TuneCommand, ACandidateThatCrashesIsAFindingAndTheSearchGoesOn) {
  EXPECT_EQ(tune_on_faulty_worker("crash").exit, 1);
  expect_failure("crash", "run", "Segmentation fault");
  EXPECT_EQ(count("trials"), 6);
  EXPECT_NE(json["tasks"][0]["form"], "default");
}

TEST_F(TuneCommand, ACandidateThatHangsIsSavedAndTheSearchGoesOn) {
  EXPECT_EQ(tune_on_faulty_worker("hang").exit, 0);
  expect_failure("hang", "run", "did not end within 2");
  EXPECT_EQ(count("trials"), 6);
}

TEST_F(TuneCommand, AWrongCandidateNeverWinsHoweverFastItIs) {
  // Too large for its one wrong element to be among the samples.
  write("a.tile",
        "input A: f32[300, 4]\ninput B: f32[4, 300]\noutput C[i<300, j<300]: f32 = sum(k<4; A[i, "
        "k] * B[k, j])");
  EXPECT_EQ(tune_on_faulty_worker("wrong").exit, 1);
  expect_failure("wrong-value", "run", "C[150, 37] is");
  EXPECT_EQ(count("trials WHERE standing != 'trial'"), 0);
  EXPECT_TRUE(tilesmith({"compile", "a.tile", "--db", "a.db", "-o", "a.so"})
                  .out.contains("task a.tile: default"));
}

TEST_F(TuneCommand, ADroppedConnectionIsRetriedAndNoCandidateIsBlamed) {
  EXPECT_EQ(tune_on_faulty_worker("drop").exit, 0);
  expect_failure("machinery", "run", "the connection closed");
  EXPECT_EQ(count("trials WHERE ms IS NOT NULL"), 6);
}

TEST_F(TuneCommand, ARunnerOutOfMemoryIsRetriedAndNoCandidateIsBlamed) {
  EXPECT_EQ(tune_on_faulty_worker("no-memory").exit, 0);
  expect_failure("machinery", "allocate", "out of memory");
  EXPECT_EQ(count("trials WHERE ms IS NOT NULL"), 6);
}

TEST_F(TuneCommand, ABuildThatFailsOrIsKilledIsRetried) {
  // The second link fails, and the fourth kills the process that asked for it.
  write("bin/ld.lld-22", R"(#!/bin/bash
    for n in 1 2 3 4 5; do mkdir link-$n 2>/dev/null && break; done
    [[ $n == 2 ]] && exit 1
    [[ $n == 4 ]] && kill -KILL $PPID
    PATH=${PATH#*:} exec ld.lld-22 "$@")");
  const Finished finished =
      script(R"(chmod +x bin/*; PATH=$PWD/bin:$PATH "$0" tune a.tile --db a.db --trials 6)");
  EXPECT_EQ(finished.exit, 0) << finished.out;
  EXPECT_TRUE(std::filesystem::exists(path("link-5")));
  EXPECT_EQ(count("trials WHERE ms IS NOT NULL"), 6);
}

TEST_F(TuneCommand, AResumedRunStillReportsWhatItFoundBefore) {
  ASSERT_EQ(tune_on_faulty_worker("crash", "2").exit, 1);
  // As if it had been killed just before its end.
  tune::Sqlite(path("a.db"), false)
      .query("INSERT INTO runs VALUES (?1, 2, 1.0)", {json["run"].get<std::string>()});
  EXPECT_EQ(tune({"--trials", "2"}).exit, 1);
  expect_failure("crash", "run", "Segmentation fault");
  EXPECT_EQ(count("trials"), 2);
}

TEST_F(TuneCommand, AFilesScheduleStaysUntilItHasBeenMeasured) {
  ASSERT_EQ(tune({"--trials", "0"}).exit, 0);
  write("a.tile", product + std::string("schedule\ni, j, k = loops(C)\n"));
  EXPECT_TRUE(tilesmith({"compile", "a.tile", "--db", "a.db", "-o", "a.so"})
                  .out.contains("task a.tile: own"));
  ASSERT_EQ(tune({"--trials", "1"}).exit, 0);
  EXPECT_EQ(count("forms WHERE name = 'own'"), 1);
  EXPECT_FALSE(tilesmith({"compile", "a.tile", "--db", "a.db", "-o", "a.so"})
                   .out.contains("task a.tile: own"));
}

TEST_F(TuneCommand, WhatTheMachineryNeverMeasuresIsNotStored) {
  EXPECT_EQ(tune_on_faulty_worker("never-memory-for-one").exit, 0);
  EXPECT_EQ(count("trials"), 5);
  EXPECT_EQ(count("trials WHERE ms IS NULL"), 0);
}

TEST_F(TuneCommand, ItStopsAtOnceIfTheDefaultCannotBeMeasured) {
  const Finished crashed = tune_on_faulty_worker("crash-always");
  EXPECT_EQ(crashed.exit, 1);
  EXPECT_TRUE(
      crashed.err.contains("the default schedule of a.tile cannot be measured: crash in run"))
      << crashed.err;
  EXPECT_EQ(count("trials"), 0);

  // The sanitizer cannot start under `ulimit -v`.
  if (__has_feature(address_sanitizer)) return;
  write("a.tile", "input A: f32[4]\noutput B[i<400000000]: f32 = A[i % 4]");
  const std::string worker = shell_word(companion_program("tilesmith-worker"));
  const Finished starved = tune({"--threads", "1", "--runner", "ulimit -v 1000000; " + worker});
  EXPECT_EQ(starved.exit, 3);
  EXPECT_TRUE(starved.err.contains("failed to allocate: not enough memory")) << starved.err;
}

TEST_F(TuneCommand, ARunnerThatCannotStartIsExplainedInFull) {
  for (const auto& [runner, cause] :
       std::map<std::string, std::string>{{"no-such-worker", "no-such-worker: not found"},
                                          {"echo 'Permission denied (publickey).' >&2; exit 255",
                                           "status 255\nPermission denied (publickey)."},
                                          {"echo 'Welcome to the board, and mind the cables'; cat",
                                           "It starts \"Welcome to the board"}}) {
    const Finished finished = tune({"--runner", runner});
    EXPECT_EQ(finished.exit, 3);
    EXPECT_TRUE(finished.err.contains("failed to connect") && finished.err.contains(cause))
        << finished.err;
  }
  EXPECT_FALSE(std::filesystem::exists(path("a.db")));
}

TEST_F(TuneCommand, ASpaceWithNoValidCandidateKeepsTheDefault) {
  write("a.tile",
        product + std::string("schedule\ni, j, k = loops(C)\nn = sample_categorical([2, 4])\n"
                              "ko, ki = split(k, [_, n])\nparallel(ko)\n"));
  const Finished finished = tune({"--trials", "20"});
  EXPECT_EQ(finished.exit, 0);
  EXPECT_TRUE(finished.err.contains("has no valid candidate")) << finished.err;
  EXPECT_EQ(json["tasks"][0]["best_ms"], json["tasks"][0]["default_ms"]);
  EXPECT_EQ(json["failures"][0]["count"], 2);
  EXPECT_TRUE(
      tilesmith({"check", json["failures"][0]["files"][0]}).out.contains("parallel.reduction"));
}

TEST_F(TuneCommand, ASpaceWithOneCandidateEndsAfterIt) {
  write("a.tile",
        product + std::string("schedule\ni, j, k = loops(C)\nn = sample_categorical([8])\n"
                              "jo, ji = split(j, [_, n])\nvectorize(ji)\n"));
  EXPECT_EQ(tune({"--time", "1h"}).exit, 0);
  EXPECT_EQ(json["tasks"][0]["trials"], 1);
}

TEST_F(TuneCommand, WithoutACudaDeviceOnlyADryRunWorks) {
  environment["TILESMITH_CUDA_DRIVER"] = "none";
  const Finished refused = tune({"--target", "cuda"});
  EXPECT_EQ(refused.exit, 3);
  EXPECT_TRUE(refused.err.contains("--dry-run")) << refused.err;
  const Finished dry = tune({"--target", "cuda", "--dry-run", "--trials", "4"});
  EXPECT_FALSE(std::filesystem::exists(path("a.db")));
  if (dry.exit == 3) GTEST_SKIP() << dry.err;
  EXPECT_EQ(json["valid"], 4);
  EXPECT_TRUE(json["tasks"][0]["best_ms"].is_null());
}

TEST_F(TuneCommand, CheckComparesAFileWithItsForms) {
  write("conv.tile", R"(
    input X: f32[1, 2, 6, 6]
    const W: f32[3, 2, 3, 3]
    output Y[n<1, f<3, y<4, x<4]: f32 = sum(c<2, r<3, s<3; X[n, c, y + r, x + s] * W[f, c, r, s]))");
  const Finished checked = tilesmith({"check", "conv.tile", "--forms"});
  EXPECT_EQ(checked.exit, 0);
  EXPECT_TRUE(checked.out.contains("winograd-2, winograd-4")) << checked.out;
}

TEST_F(TuneCommand, MeasuresOnOpenCl) {
  const Finished finished = tune({"--target", "opencl", "--trials", "2"});
  if (finished.exit == 3) GTEST_SKIP() << finished.err;
  EXPECT_EQ(finished.exit, 0) << finished.out;
  EXPECT_EQ(count("trials WHERE ms IS NOT NULL"), 2);
}

TEST_F(TuneCommand, EveryCommandWorksThroughAnAArch64Worker) {
  const std::string worker = companion_program("tilesmith-worker-aarch64");
  if (!std::filesystem::exists(worker) || shell({"qemu-aarch64", "--version"}).exit != 0)
    GTEST_SKIP() << "it needs qemu-user and the worker for AArch64";
  const std::string runner = "qemu-aarch64 -L /usr/aarch64-linux-gnu " + shell_word(worker);
  const auto remotely = [&](std::vector<std::string> command) {
    command.insert(command.end(), {"--runner", runner});
    const Finished finished = tilesmith(command);
    EXPECT_EQ(finished.exit, 0) << finished.out << finished.err;
    return finished.out;
  };
  ASSERT_EQ(tune({"--trials", "3", "--runner", runner}).exit, 0);
  EXPECT_EQ(json["target"], "aarch64/128");
  EXPECT_EQ(count("trials WHERE ms IS NOT NULL"), 3);
  EXPECT_TRUE(remotely({"check", "a.tile", "--db", "a.db"}).contains("runner"));
  EXPECT_TRUE(remotely({"check", TILESMITH_SOURCE_DIR "/regressions/onnx/softmax-11-flattens"})
                  .contains("runner"));
  EXPECT_TRUE(remotely({"bench", "a.tile", "--time", "10ms"}).contains("median"));
  remotely({"fuzz", "schedule", "--cases", "5", "--jobs", "1", "--empty-corpus", "--seed", "1"});
  EXPECT_TRUE(read_file(path("fuzz-out/report.json")).contains("runner"));

  write("b.tile", "input A: i32[5, 3]\noutput B[i<5]: i32 = sum(k<3; A[i, k] * 7)");
  remotely({"run", "b.tile", "--output-dir", "there"});
  tilesmith({"run", "b.tile", "--output-dir", "here"});
  EXPECT_EQ(read_file(path("there/B.npy")), read_file(path("here/B.npy")));
}

TEST_F(TuneCommand, NamesStayTextInTheReport) {
  write("<b>&.tile", product);
  ASSERT_EQ(tune({"--trials", "1"}, "<b>&.tile").exit, 0);
  const std::string page = read_file(path("tune-out/report.html"));
  EXPECT_FALSE(page.contains("<b>"));
  EXPECT_TRUE(page.contains("&lt;b&gt;&amp;.tile"));
  EXPECT_TRUE(page.contains("<path d="));
}

using Smoke = TuneCommand;

TEST_F(Smoke, ASmallModelIsTunedExportedAndRight) {
  OnnxModel onnx = onnx_model(R"((float[1, 3, 16, 16] x) => (float y) {
    a = Conv<pads = [1, 1, 1, 1]>(x, w1)
    b = Relu(a)
    c = Conv<pads = [1, 1, 1, 1]>(b, w2)
    d = Add(c, b)
    e = MaxPool<kernel_shape = [4, 4], strides = [4, 4]>(d)
    f = Flatten(e)
    g = Gemm<transB = 1>(f, w3)
    y = Gemm<transB = 1>(g, w4)
  })");
  for (const Shape& shape : {Shape{64, 3, 3, 3}, {64, 64, 3, 3}, {128, 1024}, {10, 128}}) {
    const size_t number = onnx.initializers.size() + 1;
    onnx.initializers.emplace(fmt::format("w{}", number), whole_numbers(Type::F32, shape, number));
  }
  DataSet set = {.name = "test_data_set_0",
                 .inputs = {{"x", whole_numbers(Type::F32, {1, 3, 16, 16}, 0)}}};
  set.outputs = fuzz::reference_outputs(onnx, set.inputs);
  const ScratchFolder folder;
  write_test_folder(folder, onnx, {&set, 1});
  std::filesystem::copy(folder.path(), path("model"), std::filesystem::copy_options::recursive);

  const Finished tuned = tune({"--trials", "40"}, "model/model.onnx");
  ASSERT_EQ(tuned.exit, 0) << tuned.out;
  EXPECT_EQ(count("trials"), 40);
  EXPECT_GT(count("forms WHERE name LIKE 'winograd%'"), 0);
  ASSERT_FALSE(json["layouts"].empty());
  for (const Json& layout : json["layouts"]) EXPECT_GE(layout["measured"], 2) << layout;
  const Finished checked = tilesmith({"check", "model", "--db", "a.db", "--export"});
  EXPECT_EQ(checked.exit, 0) << checked.out;
  EXPECT_TRUE(checked.out.contains("export") && checked.out.contains("stored outputs"))
      << checked.out;
}

}  // namespace
}  // namespace tilesmith::cli
