// Random commands with random output paths, in a folder of someone else's files that have just the
// names that Tilesmith uses. Meanwhile that someone goes on adding files, to Tilesmith's folders
// too.

#include "properties/writing.h"
#include "support/choices.h"

namespace tilesmith::properties {
namespace {

const std::vector<std::string> tempting = {"Y.npy",
                                           "Z.npy",
                                           "a.so",
                                           "a.h",
                                           "a.db",
                                           "small.tile",
                                           "small.py",
                                           "small.onnx",
                                           "report.html",
                                           "report.json",
                                           "report.xml",
                                           "format",
                                           "model.onnx",
                                           "finding.txt",
                                           "script.py",
                                           "test_data_set_0/input_0.pb",
                                           "findings/notes.tile",
                                           "unreduced/notes.tile",
                                           ".unfinished/notes",
                                           "corpus/simplify/0123456789abcdef.arith",
                                           "simplify/mine.arith",
                                           ".git/HEAD",
                                           "run.sh"};

/// `{0}` and `{1}` are folders.
const std::map<std::string, std::vector<std::string>> writers = {
    {"run",
     {"in/double.tile --output-dir {0}", "in/double.tile --input X={1}/Y.npy --output-dir {0}",
      "in/double.tile --input X={0}/Y.npy --output-dir {0}"}},
    {"verify",
     {"in/double.tile --same-as in/triple.tile --out {0}",
      "in/model/model.onnx --plant reshape-by-columns --out {0}"}},
    {"compile", {"in/double.tile -o {0}/a.so"}},
    {"tune",
     {"in/double.tile --trials 1 --db {1}/a.db --out {0}",
      "in/double.tile --trials 1 --db {0}/report.json --out {0}"}},
    {"recover", {"in/a.db -o {0}/a.db", "{0}/a.db -o {1}/a.db"}},
    {"fuzz",
     {"simplify --cases 20 --jobs 1 --seed 1 --out {0}",
      "simplify --cases 9 --jobs 1 --seed 2 --empty-corpus --out {0}"}},
    {"reduce",
     {"in/failing.tile -o {0}/small.tile", "{1}/small.tile -o {0}/small.tile",
      "in/model -o {0} --plant reshape-by-columns",
      "{1}/model.onnx -o {0} --plant reshape-by-columns",
      "in/model -o {0}/small.onnx --plant reshape-by-columns"}},
    {"triage", {"{0} --promote --regressions {1}", "{0}/small.tile --promote --regressions {1}"}},
    {"corpus", {"in/night -o {0}", "in/night {0} -o {0}"}},
    {"merge", {"in/night -o {0}"}},
    {"report", {"{0}"}},
    {"gpu-bundle", {"--cases 2 --seed 1 -o {0}"}},
};

/// `bench --perf-map` writes only where `perf` looks.
const std::map<std::string, std::string> readers = {{"check", "in/model --export"},
                                                    {"simplify", "1+1"},
                                                    {"prove", "in/a.rules"},
                                                    {"show", "in/double.tile"},
                                                    {"bench", "in/double.tile --time 1ms"},
                                                    {"replay", "in/failing.tile"},
                                                    {"doctor", ""},
                                                    {"completions", "bash"}};

class OthersFiles : public WritingTest {
 protected:
  OthersFiles() {
    write("in/double.tile", doubling);
    write("in/triple.tile", "input X: f32[4]\noutput Y[i<4]: f32 = X[i] * 3.0\n");
    write("in/failing.tile", failing);
    write("in/a.rules", "same: x + 0 -> x\n");
    fs::copy(model, path("in/model"), fs::copy_options::recursive);
    EXPECT_EQ(command("fuzz simplify --cases 30 --jobs 1 --seed 1 --out in/night").exit, 0);
    EXPECT_EQ(command("tune in/double.tile --trials 1 --db in/a.db --out in/tuning").exit, 0);
    others_ = snapshot();
  }

  /// It is a file that Tilesmith can read, where there is such a kind, or a link to one.
  void add_a_file(const std::string& folder) {
    const std::string name = folder + "/" + choices_.pick(tempting);
    if (fs::exists(fs::symlink_status(path(name)))) return;
    const std::string contents = name.ends_with(".onnx")   ? read_file(path("in/model/model.onnx"))
                                 : name.ends_with(".tile") ? failing
                                 : name.ends_with(".json") ? R"({"format":1})"
                                                           : "someone's " + name;
    // By these names, what is in a finding's folder is a part of it.
    if (fs::exists(path(folder + "/finding.txt")) && name.ends_with(".pb")) return;
    if (name.contains(".unfinished") && fs::exists(path(folder + "/format"))) return;
    const std::string real =
        choices_.chance(1, 4) ? fmt::format("in/linked-{}", others_.size()) : name;
    write(real, others_[real] = contents);
    if (real == name) return;
    fs::create_directories(fs::path(path(name)).parent_path());
    fs::create_symlink(path(real), path(name));
    others_[name] = "-> " + path(real);
  }

  Choices choices_{seed()};
  Tree others_;
};

TEST_F(OthersFiles, OutlastRandomCommands) {
  std::map<std::string, std::array<int, 2>> done_and_refused;
  for (int round = 0; round < 24 * scale(); ++round) {
    const std::array folders = {fmt::format("{}", round), fmt::format("{}/inner", round)};
    fs::create_directories(path(folders[0]));
    for (int64_t files = choices_.pick(std::array{0, 0, 1, 3, 20}); files > 0; --files)
      add_a_file(choices_.pick(folders));
    for (int step = 0; step < 16; ++step) {
      if (choices_.chance(1, 4)) add_a_file(choices_.pick(folders));
      const auto& [name, forms] =
          *std::next(writers.begin(), choices_.between(0, std::ssize(writers) - 1));
      const std::string& first = choices_.pick(folders);
      const std::string line =
          name + " " +
          fmt::format(fmt::runtime(choices_.pick(forms)), first, choices_.pick(folders));
      const Tree before = snapshot();
      const cli::Finished finished = command(line);
      const Tree after = snapshot();
      SCOPED_TRACE(fmt::format("TILESMITH_SEED={}: {}\n{}", seed(), line, finished.err));
      ASSERT_LE(finished.exit, 2);
      ASSERT_EQ(changed(others_, after), none);
      ASSERT_EQ(temporary_files(after), none);
      if (finished.exit == 2) ASSERT_EQ(changed(before, after), none);
      // Whoever made an input, it stays. These two are asked to change theirs.
      const std::vector<std::string> words = words_of(line);
      if (name != "triage" && name != "corpus" && name != "report") {
        const std::string input = words[2] == "--input" ? words[3].substr(2) : words[1];
        ASSERT_EQ(std::ranges::count(changed(before, after), input), 0);
      }
      ++done_and_refused[name][finished.exit == 2 ? 1 : 0];
    }
    fs::remove_all(path(folders[0]));
    std::erase_if(others_, [](const auto& entry) { return !entry.first.starts_with("in"); });
  }
  for (const auto& [name, forms] : writers) {
    EXPECT_GT(done_and_refused[name][0], 0) << name << " was never let write";
    if (name != "corpus") EXPECT_GT(done_and_refused[name][1], 0) << name << " was never refused";
  }
}

TEST_F(OthersFiles, AreAllThatTheOtherCommandsLeave) {
  std::istringstream help(command("--help").out);
  for (std::string line; getline(help, line);) {
    if (!line.starts_with("  ")) continue;
    const std::string name = words_of(line)[0];
    if (writers.contains(name)) continue;
    ASSERT_TRUE(readers.contains(name)) << "add " << name << " to the writers or the readers";
    const cli::Finished finished = command(name + " " + readers.at(name));
    EXPECT_LE(finished.exit, 1) << name << ": " << finished.err;
    EXPECT_EQ(changed(snapshot(), others_), none) << name;
  }
}

}  // namespace
}  // namespace tilesmith::properties
