#include <fmt/core.h>

#include "cli/tests/testing.h"

namespace tilesmith::cli {
namespace {

struct Terminal : CommandTest {
  Terminal() {
    environment = {
        {"TERM", "xterm"}, {"NO_COLOR", ""}, {"T", TILESMITH_BINARY}, {"SHELL", "/bin/sh"}};
    write("a.tile", "output B[i<64]: i32 = i32(i)\n");
  }

  std::string on_terminal(const std::string& line) const {
    return shell({"script", "--quiet", "--command", line, "/dev/null"}).out;
  }
  Finished bash(const std::string& line) const { return shell({"bash", "-c", line}); }
};

TEST_F(Terminal, ColourIsOnlyForATerminalThatWantsIt) {
  write("bad.tile", "output B[]: i32 = −1\n");
  EXPECT_TRUE(on_terminal(R"("$T" check bad.tile)").contains("\x1b[31merror"));
  for (const char* line : {R"(NO_COLOR=1 "$T" check bad.tile)", R"(TERM=dumb "$T" check bad.tile)",
                           R"("$T" check bad.tile 2>&1 | cat)"}) {
    const std::string shown = on_terminal(line);
    EXPECT_TRUE(shown.contains("bad.tile:1:19: error: ") && !shown.contains("[31m")) << shown;
  }
}

TEST_F(Terminal, ALongCommandShowsItsProgressOnStandardError) {
  const Finished logged = tilesmith(
      {"bench", "a.tile", "--time", "1ms", "--runner", "sleep 3; exec \"$T-worker\"", "--json"});
  EXPECT_EQ(logged.exit, 0) << logged.err;
  EXPECT_TRUE(logged.out.starts_with('{'));
  EXPECT_TRUE(logged.err.starts_with('[') && logged.err.contains(" s] ") &&
              !logged.err.contains('\x1b'))
      << logged.err;
  const std::string drawn =
      on_terminal(R"("$T" bench a.tile --time 1ms --runner 'sleep 3; exec "$T-worker"')");
  EXPECT_TRUE(drawn.contains(" s] ") && drawn.contains("\x1b[Jmedian")) << drawn;
}

TEST_F(Terminal, AClosedPipeIsQuiet) {
  const Finished finished = bash(R"(trap '' PIPE; exec 3> >(true); wait $!; "$T" --help >&3)");
  EXPECT_EQ(finished.exit, 128 + SIGPIPE);
  EXPECT_EQ(finished.err, "");
}

TEST_F(Terminal, ACaseMayComeThroughAPipe) {
  const Finished finished = bash(R"(cat a.tile | "$T" check /dev/stdin)");
  EXPECT_EQ(finished.exit, 0) << finished.err;
}

TEST_F(Terminal, BashCompletesCommandsOptionsAndChoices) {
  const auto completed = [&](const std::string& words) {
    return bash(fmt::format(R"(source <("$T" completions bash); COMP_WORDS=(tilesmith {})
      COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
      _tilesmith tilesmith "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[*]}}")",
                            words))
        .out;
  };
  EXPECT_EQ(completed("tu"), "tune\n");
  EXPECT_EQ(completed("tune a.tile --tr"), "--trials\n");
  EXPECT_EQ(completed("prove --mode f"), "floor\n");
  EXPECT_EQ(completed("completions z"), "zsh\n");
  EXPECT_EQ(completed("fuzz sch"), "schedule\n");
  EXPECT_EQ(completed("fuzz --out sch"), "\n");
  EXPECT_EQ(completed("fuzz --plant split-div"), "split-division\n");
  EXPECT_EQ(completed("run a.tile --target o"), "opencl\n");
  EXPECT_EQ(completed("check a"), "\n");
}

/// What is typed, and the word that the last one becomes.
constexpr auto completions = std::to_array<std::pair<const char*, const char*>>({
    {"tu", "tune"},
    {"tune a.tile --tri", "--trials"},
    {"prove --mode f", "floor"},
    {"fuzz sch", "schedule"},
    {"fuzz --plant split-div", "split-division"},
    {"run a.tile --target o", "opencl"},
    {"check a", "a.tile"},
});

TEST_F(Terminal, ZshCompletesAtAPrompt) {
  write("functions/_tilesmith", tilesmith({"completions", "zsh"}).out);
  write("type.zsh", R"(zmodload zsh/zpty
    zpty shell zsh -f -i
    zpty -w shell 'fpath=(functions $fpath); autoload compinit; compinit -u -D'
    zpty -w shell 'tilesmith() { print -r -- $@[-1] >last; exit }'
    zpty -w shell "tilesmith $1"$'\t'
    zpty -r shell >/dev/null
    cat last)");
  for (const auto& [typed, word] : completions)
    EXPECT_EQ(shell({"zsh", "-f", "type.zsh", typed}).out, fmt::format("{}\n", word));
}

TEST_F(Terminal, FishCompletes) {
  write("tilesmith.fish", tilesmith({"completions", "fish"}).out);
  for (const auto& [typed, word] : completions) {
    const Finished finished = shell({"fish", "--no-config", "-c",
                                     fmt::format("function tilesmith; end; source tilesmith.fish; "
                                                 "complete -C 'tilesmith {}' | cut -f 1",
                                                 typed)});
    EXPECT_EQ(finished.out + finished.err, fmt::format("{}\n", word));
  }
}

TEST_F(Terminal, DoctorTellsWhatRunsFromWhatIsMissing) {
  environment["TILESMITH_OCLGRIND"] = "no-such-library.so";
  const Finished doctor = tilesmith({"doctor"});
  EXPECT_EQ(doctor.exit, 0);
  EXPECT_TRUE(doctor.out.contains("missing: no-such-library.so cannot be loaded. Install oclgrind"))
      << doctor.out;
  for (const char* part : {"cpu:", "Z3:", "CPU code:", "fuzz:", "tune:", "compile:"})
    EXPECT_TRUE(doctor.out.contains(fmt::format("  {:18}ok: ", part))) << doctor.out;
}

}  // namespace
}  // namespace tilesmith::cli
