// Each command that writes is run again and again over what an earlier run stored, and each time
// another of its calls to the disk fails, or is met by Ctrl-C.

#include "properties/writing.h"
#include "tune/store/sqlite.h"

namespace tilesmith::properties {
namespace {

struct Scenario {
  std::string name;
  std::vector<std::string> earlier;
  std::string line;
  /// For a command that stores as it goes: those that read what it has stored. Any other leaves all
  /// as it was, or all as it should be.
  std::vector<std::string> readers = {};
};

void PrintTo(const Scenario& scenario,
             std::ostream* stream) {  // NOLINT(readability-identifier-naming)
  *stream << scenario.name;
}

const std::string planted = " --plant reshape-by-columns --time 0s";
const std::string campaign = "fuzz simplify --cases 4 --jobs 1 --empty-corpus --seed ";
const std::string hunt =
    "fuzz simplify --plant negate-through --focus negate-through --empty-corpus --first --jobs 1 "
    "--seed 1 --out ";

const std::vector<Scenario> scenarios = {
    {"run", {"run other.tile"}, "run double.tile"},
    {"compile", {"compile other.tile -o a.so"}, "compile double.tile -o a.so"},
    {"verify", {}, "verify model/model.onnx --plant reshape-by-columns"},
    {"reduce", {}, "reduce failing.tile -o new/small.tile"},
    {"reduce_model", {"reduce model -o small" + planted}, "reduce model -o ./small" + planted},
    {"triage",
     {"reduce failing.tile -o night/a.tile", "reduce model -o night/b" + planted},
     "triage night --promote --regressions regressions"},
    {"report", {campaign + "1 --out out"}, "report out"},
    {"bundle", {}, "gpu-bundle --cases 1 --seed 1 -o bundle"},
    {"recover", {"tune double.tile --trials 2 --db a.db"}, "recover a.db -o b.db"},
    {"tune",
     {"tune other.tile --trials 1 --db a.db"},
     "tune double.tile --trials 1 --db a.db",
     {"report tune-out", "show other.tile --db a.db"}},
    {"fuzz", {hunt + "out"}, campaign + "2 --out out", {"report out", "triage out"}},
    {"merge",
     {hunt + "one", campaign + "1 --plant negate-through --out out"},
     "merge one -o out",
     {"report out", "triage out"}},
    {"corpus",
     {"fuzz simplify --cases 3 --jobs 1 --seed 1 --out one",
      "fuzz simplify --cases 2 --jobs 1 --seed 2 --out out"},
     "corpus one -o out",
     {"corpus out -o elsewhere"}},
};

class FailingWrites : public WritingTest,
                      public testing::WithParamInterface<std::tuple<Scenario, const char*>> {
 protected:
  void restore(const Tree& tree) const {
    for (const auto& [name, contents] : snapshot()) fs::remove_all(path(name));
    for (const auto& [name, contents] : tree) {
      if (contents == "a folder") {
        fs::create_directory(path(name));
      } else {
        write(name, contents);
      }
    }
  }

  int64_t trials() const {
    if (!fs::exists(path("a.db"))) return 0;
    return tune::Sqlite(path("a.db"), false).query("SELECT count(*) FROM trials")[0][0].whole();
  }
};

TEST_P(FailingWrites, LeaveWhatWasStoredWhole) {
  const auto& [scenario, fault_name] = GetParam();
  const std::string fault = fault_name;
  write("double.tile", doubling);
  write("other.tile", "output Y[]: i32 = 1\n");
  write("failing.tile", failing);
  fs::copy(model, path("model"), fs::copy_options::recursive);
  fs::create_directory(path("regressions"));
  for (const std::string& line : scenario.earlier) ASSERT_LE(command(line).exit, 1) << line;
  const Tree before = snapshot();
  const int64_t trials_before = trials();
  const std::vector<std::string> words = words_of(scenario.line);
  const int success = tilesmith_with_fault("once", 0, words).exit;
  ASSERT_LE(success, 1);
  const Tree done = snapshot();
  const int64_t calls = calls_to_the_disk();

  int stopped = 0;
  for (int64_t call = 1; call <= calls; ++call) {
    restore(before);
    const cli::Finished finished = tilesmith_with_fault(fault, call, words);
    // If even rolling back fails, SQLite leaves its journal for the next reader to do that.
    if (fault == "full") trials();
    const Tree after = snapshot();
    SCOPED_TRACE(
        fmt::format("call {} of {}: exit {}\n{}", call, calls, finished.exit, finished.err));
    ASSERT_EQ(temporary_files(after), none);
    if (fault == "interrupt") {
      stopped += finished.exit == 128 + SIGINT || finished.err.contains("Interrupted");
      ASSERT_TRUE(finished.exit == success || finished.exit == 128 + SIGINT);
    } else if (finished.exit != success) {
      ++stopped;
      ASSERT_EQ(finished.exit, 3);
      ASSERT_TRUE(finished.err.contains("cannot write ") ||
                  finished.err.contains("cannot make the temporary folder /"));
    }
    if (scenario.readers.empty()) {
      ASSERT_TRUE(after == done || (after == before && finished.exit != success))
          << fmt::format("lost {}, new {}", changed(before, after), changed(after, before));
      continue;
    }
    for (const std::string& name : changed(before, after))
      ASSERT_TRUE(name.contains("/report.") || name == "a.db") << name;
    ASSERT_GE(trials(), trials_before);
    for (const std::string& line : scenario.readers) ASSERT_EQ(command(line).exit, 0) << line;
  }
  EXPECT_GT(stopped, 0);
}

INSTANTIATE_TEST_SUITE_P(Each, FailingWrites,
                         testing::Combine(testing::ValuesIn(scenarios),
                                          testing::Values("once", "full", "interrupt")),
                         [](const auto& row) {
                           return std::get<0>(row.param).name + "_" + std::get<1>(row.param);
                         });

}  // namespace
}  // namespace tilesmith::properties
