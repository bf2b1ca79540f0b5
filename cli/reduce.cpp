// tilesmith reduce: minimizes one case.
#include <fmt/core.h>

#include <memory>

#include "cli/command.h"
#include "cli/findings.h"
#include "fuzz/findings/commit.h"
#include "fuzz/findings/replay.h"
#include "fuzz/process/child.h"
#include "fuzz/reduce/minimize.h"
#include "support/error.h"

namespace tilesmith::cli {
namespace {

struct Arguments {
  std::string file;
  std::string output;
  ContextArguments with;
  Duration time = std::chrono::minutes(10);
};

Outcome run(const Arguments& arguments, const Console& console) {
  const fuzz::StoredCase stored = load_stored(arguments.file);
  fuzz::Context context = as_recorded(stored, arguments.with.context());
  const fuzz::FuzzTarget& target = counterpart(*stored.target, context);

  const auto deadline = fuzz::Clock::now() + arguments.time;
  const auto may_go_on = [&] { return fuzz::Clock::now() < deadline; };
  std::optional<fuzz::Minimized> found = minimize(target, stored.text, context, may_go_on);
  if (!found) {
    context.exhaustive = true;
    found = minimize(target, stored.text, context, may_go_on);
  }
  if (!found) throw InputError(arguments.file + ": it passes, so there is nothing to reduce");
  const fuzz::Failure& failure = found->failure;
  if (failure.kind == fuzz::invalid_case) throw InputError(arguments.file + ": " + failure.detail);
  if (failure.kind == fuzz::missing_resource) throw MissingDependency(failure.detail);

  Json::Object json = failure_json(failure, found->flaky ? arguments.file : arguments.output);
  json.emplace_back("flaky", found->flaky);
  if (found->flaky) {
    console.print(fmt::format("{}: flaky: only some runs give {}. Nothing was written.\n{}",
                              arguments.file, failure.title(), failure.detail));
    return {Exit::Finding, json};
  }
  const fuzz::StoredCase small = {
      &target, found->text,
      fuzz::Record{.failure = failure,
                   .commit = fuzz::built_commit(),
                   .replay = fuzz::replay_command(target, context, arguments.output)}};
  store_finding(small, arguments.output);
  console.print(finding_text(small));
  Console::note(fmt::format("wrote {}: from {} bytes to {}{}", arguments.output, stored.text.size(),
                            found->text.size(), may_go_on() ? "" : ", when time ran out"));
  return {Exit::Ok, json};
}

}  // namespace

Command reduce_command() {
  const auto arguments = std::make_shared<Arguments>();
  return {.usage = {.name = "reduce",
                    .summary = "Shrink a failing case to a small one that fails in the same way",
                    .example = "tilesmith reduce conv.tile -o small.tile",
                    .options = arguments->with.after({
                        {.names = "FILE",
                         .to = &arguments->file,
                         .help = "A case that fails, of any fuzz target",
                         .required = true},
                        {.names = "-o,--output",
                         .to = &arguments->output,
                         .help = "Where to write the small one",
                         .value_name = "OUT",
                         .required = true},
                        {"--time", &arguments->time, "After this long, keep the smallest so far"},
                    })},
          .run = [arguments](const Console& console) { return run(*arguments, console); }};
}

}  // namespace tilesmith::cli
