// tilesmith replay: runs a stored case of any fuzz target once, as a test.
#include "fuzz/findings/replay.h"

#include <fmt/core.h>

#include <memory>

#include "cli/cases/findings.h"
#include "cli/command.h"
#include "support/error.h"

namespace tilesmith::cli {
namespace {

struct ReplayArguments {
  std::string path;
  ContextArguments with;
  bool expects_nothing = false;
};

Outcome run_replay(const ReplayArguments& arguments, const Console& console) {
  const std::string& path = arguments.path;
  const fuzz::StoredCase stored = load_stored(path);
  const fuzz::Context context = arguments.with.context();
  const std::optional<fuzz::Failure> failure = about(path, [&] { return replay(stored, context); });
  const std::string expected =
      stored.record && !arguments.expects_nothing ? stored.record->expected : "";
  const bool is_as_expected = (failure ? failure->signature() : "") == expected;

  std::string text = fmt::format("{}: {}", path, failure ? failure->title() : "passes");
  if (!expected.empty()) {
    text += is_as_expected ? ", as expected" : ", but it is an expected failure: " + expected;
    if (!failure)
      text +=
          fmt::format("\n  If that is fixed, `tilesmith triage {} --promote` says so in it", path);
  }
  console.print(failure ? text + '\n' + failure->detail : text);
  return {is_as_expected ? Exit::Ok : Exit::Finding,
          {{"ok", is_as_expected},
           {"expected", expected.empty() ? Json() : Json(expected)},
           {"findings", failure ? Json::array_t{failure_json(*failure, path)} : Json::array_t()}}};
}

}  // namespace

Command replay_command() {
  const auto arguments = std::make_shared<ReplayArguments>();
  return {.usage = {.name = "replay",
                    .summary = "Run a finding of any fuzz target again, as it was recorded",
                    .example = "tilesmith replay regressions/arith/inverse-that-overflows.arith",
                    .options = arguments->with.after({
                        {.names = "PATH",
                         .to = &arguments->path,
                         .help = "A finding, or a case of a corpus",
                         .required = true},
                        {"--no-expected-failure", &arguments->expects_nothing,
                         "Exit 1 if it fails and 0 if it passes, whatever it is known to do"},
                    })},
          .run = [arguments](const Console& console) { return run_replay(*arguments, console); }};
}

}  // namespace tilesmith::cli
