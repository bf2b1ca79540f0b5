// Files as people save them, and the slips that they make.
#include <fmt/core.h>

#include "cli/tests/testing.h"

namespace tilesmith::cli {
namespace {

struct SavedFiles : CommandTest {
  /// Ways to write the same text.
  std::vector<std::string> spellings_of(const std::string& clean) const {
    write("clean", clean);
    std::vector<std::string> spellings = {"\uFEFF" + clean, clean.substr(0, clean.size() - 1),
                                          "# Größe — 大きさ\n" + clean, "# Gr\xF6\xDF\n" + clean};
    for (const char* filter : {R"(sed 's/$/\r/')", R"(tr ' ' '\t')", R"(sed -E 's/([^[])]/\1,]/g')",
                               R"(sed '1s/^/\xEF\xBB\xBF/' | iconv -f UTF-8 -t UTF-16BE)",
                               R"(sed 's/$/ # é\r/' | iconv -f UTF-8 -t UTF-16)", "iconv -t UTF-32",
                               "sed 's/1.5)/1.5,)/'"})
      spellings.push_back(shell({"sh", "-c", fmt::format("cat clean | {}", filter)}).out);
    return spellings;
  }

  std::string error_for(const std::string& text) const {
    write("a.tile", text);
    const Finished finished = tilesmith({"check", "a.tile"});
    EXPECT_EQ(finished.exit, 2) << text;
    return finished.err;
  }
};

TEST_F(SavedFiles, EverySpellingOfATileReadsAlike) {
  const std::string clean =
      "input A: f32[4, 2]\noutput B[i<4]: f32 = sum(k<2; A[i, k] * 1.5)\nschedule\n"
      "  i, k = loops(B)\n  a, b = split(i, [_, 2])\n";
  write("a.tile", clean);
  const Finished expected = tilesmith({"show", "a.tile"});
  ASSERT_EQ(expected.exit, 0) << expected.err;
  for (const std::string& text : spellings_of(clean)) {
    write("a.tile", text);
    EXPECT_EQ(tilesmith({"show", "a.tile"}).out, expected.out) << text;
    EXPECT_EQ(tilesmith({"check", "a.tile"}).exit, 0) << text;
  }
}

TEST_F(SavedFiles, EverySpellingOfRulesReadsAlike) {
  const std::string clean = "halve [floor, euclid] for index,: div(x * 2, 2) -> x\n";
  for (const std::string& text : spellings_of(clean)) {
    write("a.rules", text);
    const Finished proved = tilesmith({"prove", "a.rules"});
    EXPECT_TRUE(proved.out.ends_with("2 of 2 claims proved\n")) << text << proved.err;
  }
}

TEST_F(SavedFiles, ASlipIsNamedWithItsFix) {
  const std::string start = "input Data: f32[4]\noutput B[i<4]: f32 = Data[i]";
  for (const auto& [slip, named, fix] : std::vector<std::array<std::string, 3>>{
           {" − 1.0", "Unicode minus `−` (U+2212)", "write `-`"},
           {" × 2.0", "multiplication sign", "write `*`"},
           {" ＋ 2.0", "U+FF0B", "write `+`"},
           {"\u200B", "invisible character", "delete it"},
           {"\nschedule\nannotate(B, “key”, 1)", "curly quote `“`", "straight quote"},
           {"\nschedule\ni = loops(B)\nvectorise(i)", "`vectorise`", "did you mean `vectorize`?"},
           {"\nschedule\nouter = loops(B)\nunroll(outre)", "`outre`", "did you mean `outer`?"},
           {"\nshcedule", "`shcedule`", "did you mean `schedule`?"},
           {" + data[i]", "no tensor data", "did you mean `Data`?"},
           {" + sqr(2.0)", "`sqr`", "did you mean `sqrt`?"}}) {
    const std::string error = error_for(start + slip);
    EXPECT_TRUE(error.contains(named) && error.contains(fix)) << error;
  }
  EXPECT_TRUE(error_for(std::string("\xFF\xFEo\0\0\xD8", 6)).contains("a.tile:1:2"));
  EXPECT_TRUE(error_for(std::string("i\0n\0", 4)).contains("UTF-32 with no byte-order mark"));
}

TEST_F(SavedFiles, AMisspeltPlantOrFocusIsNamedWithItsFix) {
  EXPECT_TRUE(
      tilesmith({"fuzz", "--plant", "split-divison"}).err.contains("mean `split-division`?"));
  EXPECT_TRUE(tilesmith({"fuzz", "--focus", "rfactr"}).err.contains("mean `rfactor`?"));
}

TEST_F(SavedFiles, HiddenNamesAreSkippedAndExtensionsHaveNoCase) {
  write("cases/A.TILE", "output B[]: i8 = 1\nexpect B = [2]\n");
  write("cases/._A.TILE", "no case");
  write("cases/.checkpoints/a.tile", "no case");
  for (const char* command : {"check", "triage"}) {
    const Finished finished = tilesmith({command, "cases"});
    EXPECT_EQ(finished.exit, 1) << finished.err;
    EXPECT_TRUE(finished.out.contains("A.TILE") && !finished.err.contains("error")) << finished.err;
  }
}

TEST_F(SavedFiles, NeitherPathsNorTheLocaleChangeAResult) {
  const std::string folder = "mes données, été";
  write(folder + "/à b.tile",
        "input A: f32[2] = [1.5, 1000.25]\noutput B[i<2]: f32 = A[i] * 0.5\n");
  ASSERT_EQ(shell({"localedef", "-i", "tr_TR", "-f", "UTF-8", path("tr_TR.UTF-8")}).exit, 0);
  const auto results = [&] {
    std::string all;
    for (const std::vector<std::string>& command : std::vector<std::vector<std::string>>{
             {"check", folder},
             {"check", folder, "--target", "opencl"},
             {"show", folder + "/à b.tile", "--target", "cuda", "--stage", "cuda"},
             {"compile", folder + "/à b.tile", "-o", folder + "/ü x.so"},
             {"run", folder + "/ü x.so", "--output-dir", folder + "/öut"}}) {
      const Finished finished = tilesmith(command);
      EXPECT_EQ(finished.exit, 0) << finished.err;
      all += finished.out;
    }
    return all + read_file(path(folder + "/öut/B.npy"));
  };
  environment = {{"LC_ALL", "C"}};
  const std::string plain = results();
  environment = {{"LC_ALL", "tr_TR.UTF-8"}, {"LOCPATH", path("")}, {"TMPDIR", path(folder)}};
  ASSERT_EQ(shell({"locale", "decimal_point"}).out, ",\n");
  EXPECT_EQ(results(), plain);
}

}  // namespace
}  // namespace tilesmith::cli
