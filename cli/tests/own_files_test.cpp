// The rule for writing, case by case. properties/ tries it at random.

#include <fmt/core.h>

#include "cli/tests/testing.h"

namespace tilesmith::cli {
namespace {

struct OwnFiles : CommandTest {
  OwnFiles() {
    environment = {
        {"T", TILESMITH_BINARY},
        {"SOURCE", TILESMITH_SOURCE_DIR},
        {"MODEL", TILESMITH_SOURCE_DIR "/regressions/onnx/reshape-zero-copies-a-dimension"}};
    write("double.tile", "input X: f32[4]\noutput Y[i<4]: f32 = X[i] * 2.0\n");
    write("failing.tile", "output A[]: i32 = 1\nexpect A = [2]\n");
  }

  Finished bash(const std::string& line) const { return shell({"bash", "-ec", line}); }
  void prepare(const std::string& line) const {
    const Finished finished = bash(line);
    ASSERT_EQ(finished.exit, 0) << line << '\n' << finished.err;
  }

  /// It exits with 2, names the file, and changes nothing at all.
  void expect_refused(const std::string& line, const std::string& file) const {
    const auto listing = [&] {
      return bash("find . ! -name .out ! -name .err -print -type f -exec cksum {} + | sort").out;
    };
    const std::string before = listing();
    const Finished finished = bash(line);
    EXPECT_EQ(finished.exit, 2) << line;
    EXPECT_TRUE(finished.err.contains(file)) << line << '\n' << finished.err;
    EXPECT_EQ(listing(), before) << line;
  }
};

TEST_F(OwnFiles, ReduceSparesAModelAndItsDataSets) {
  prepare(R"(cp -r "$MODEL"/* .)");
  expect_refused(R"("$T" reduce model.onnx -o . --plant reshape-by-columns)", "model.onnx");
  expect_refused(R"("$T" reduce "$MODEL" -o . --plant reshape-by-columns)", "model.onnx");
  prepare("rm model.onnx");
  expect_refused(R"("$T" reduce "$MODEL" -o . --plant reshape-by-columns)", "test_data_set_0");
}

TEST_F(OwnFiles, ReduceReplacesItsOwnOutputUnlessThatIsItsInput) {
  prepare(R"(for n in 1 2; do
    "$T" reduce failing.tile -o small.tile
    for out in small small.onnx; do "$T" reduce "$MODEL" -o $out --plant reshape-by-columns; done
  done)");
  expect_refused(R"("$T" reduce small.tile -o ./small.tile)", "small.tile");
  expect_refused(R"("$T" reduce small -o small --plant reshape-by-columns)", "small/model.onnx");
  expect_refused(R"("$T" reduce failing.tile -o double.tile)", "double.tile");
}

TEST_F(OwnFiles, PromotionLeavesAProjectAlone) {
  prepare(
      R"(cp -r "$MODEL" project; mkdir regressions project/{.git,regressions}; echo a >project/.git/HEAD)");
  expect_refused(R"(cd project; "$T" triage . --promote)", "is more than a case");
  expect_refused(R"("$T" triage project --promote)", "project/model.onnx");
  prepare(
      R"(for n in 1 2; do "$T" triage project/model.onnx --promote; done; test -f project/model.onnx -a -f regressions/found/model/model.onnx)");
}

TEST_F(OwnFiles, PromotionMovesAFindingAndNothingElse) {
  prepare(
      R"("$T" reduce "$MODEL" -o night/a --plant reshape-by-columns; "$T" reduce failing.tile -o night/b.tile
    mkdir regressions; echo mine | tee night/a/notes.md night/b.py; cp -r "$MODEL" night/c
    "$T" triage night night/c --promote; diff -r "$MODEL" night/c; diff -r "$MODEL" regressions/found/c)");
  EXPECT_EQ(bash("find night -path night/c -prune -o -print | sort | xargs").out,
            "night night/a night/a/notes.md night/b.py\n");
  prepare(
      R"("$T" replay regressions/found/a; rm -r regressions/found; cp failing.tile regressions)");
  expect_refused(R"("$T" triage regressions --promote)", "regressions/failing.tile");
}

TEST_F(OwnFiles, RunReplacesItsOwnOutputUnlessThatIsItsInput) {
  prepare(R"("$T" run double.tile; "$T" run double.tile; ln Y.npy hard.npy; ln -s Y.npy soft.npy)");
  for (const char* input : {"Y", "hard", "soft"})
    expect_refused(fmt::format(R"("$T" run double.tile --input X={}.npy)", input), "Y.npy");
}

TEST_F(OwnFiles, RunTellsNumPysFilesFromItsOwn) {
  if (bash("/usr/bin/python3 -c 'import numpy'").exit != 0) GTEST_SKIP() << "there is no NumPy";
  prepare(
      R"sh("$T" run double.tile; /usr/bin/python3 -c 'import numpy as n; n.save("Y", n.load("Y.npy"))')sh");
  expect_refused(R"("$T" run double.tile)", "Y.npy");
}

TEST_F(OwnFiles, ReportsReplaceOnlyReports) {
  const std::string tune = R"("$T" tune double.tile --db a.db --trials 1 --out )";
  const std::string fuzz = R"("$T" fuzz simplify --cases 5 --jobs 1 --out )";
  for (const std::string name : {"report.html", "report.json"}) {
    write(name, "{}");
    expect_refused(tune + ".", name);
    expect_refused(fuzz + ".", name);
    prepare("rm " + name);
  }
  prepare(fmt::format("for n in 1 2; do {} day; {} night; done", tune, fuzz));
  expect_refused(tune + "night", "night");
  expect_refused(fuzz + "day", "day/report.json");
}

TEST_F(OwnFiles, ALibraryReplacesOnlyALibrary) {
  prepare(R"("$T" compile double.tile -o a.so; strip a.so; "$T" compile double.tile -o a.so
    echo 'void* tilesmith_model(void) { return 0; }' | clang-22 -shared -xc - -o mine.so; echo mine >b.h)");
  expect_refused(R"("$T" compile double.tile -o mine.so)", "mine.so");
  expect_refused(R"("$T" compile double.tile -o b.so)", "b.h");
}

TEST_F(OwnFiles, ACorpusKeepsWhatPeopleAdded) {
  prepare(R"("$T" fuzz simplify --cases 30 --jobs 1 --seed 1 --out night; cd night/corpus/simplify
    for file in *; do cat $file - <<<'# mine' >z$file; done; ls z* >../../../mine; cd -
    "$T" corpus night -o night; cd night/corpus/simplify; ls z* | cmp - ../../../mine)");
}

TEST_F(OwnFiles, AReplacedOutputKeepsItsLinkAndItsPermissions) {
  prepare(R"(mkdir kept; ln -s kept/Y.npy kept/a.so .
    both() { "$T" run double.tile; "$T" compile double.tile -o a.so; }
    both; chmod 700 kept/*; cp -r kept old; sed -i s/2.0/3.0/ double.tile; both
    for name in Y.npy a.so; do
      test -L $name; test $(stat -c %a kept/$name) = 700
      if cmp -s old/$name kept/$name; then exit 1; fi
    done)");
}

TEST_F(OwnFiles, AFindingMayGoToAPipe) {
  EXPECT_TRUE(bash(R"("$T" reduce failing.tile -o /dev/fd/3 3>&1 >/dev/null | cat)")
                  .out.contains("# Replay: "));
}

TEST_F(OwnFiles, ScriptsEmptyOnlyTheirOwnFolders) {
  environment["PYTHONPATH"] = TILESMITH_SOURCE_DIR "/ci/folders";
  environment["PYTHONDONTWRITEBYTECODE"] = "1";
  write("out/split-division/notes", "mine");
  write("out/resnet18/notes", "mine");
  expect_refused(
      R"(python3 "$SOURCE/ci/detection/plants.py" split-division --out out --program "$T")",
      "out/split-division/notes");
  expect_refused(R"(python3 "$SOURCE/benchmarks/models/smoke.py" resnet18 --out out)",
                 "out/resnet18/notes");
  expect_refused(R"(python3 "$SOURCE/ci/detection/mutants.py" --out out)", "out/");
}

}  // namespace
}  // namespace tilesmith::cli
