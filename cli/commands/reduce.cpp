// tilesmith reduce: minimizes one case.
#include <fmt/core.h>

#include <memory>

#include "cli/cases/findings.h"
#include "cli/command.h"
#include "fuzz/findings/commit.h"
#include "fuzz/findings/replay.h"
#include "fuzz/findings/storing.h"
#include "fuzz/reduce/minimize.h"
#include "support/error.h"
#include "support/process/child.h"

namespace tilesmith::cli {
namespace {

struct ReduceArguments {
  std::string file;
  std::string output;
  ContextArguments with;
  Duration time = std::chrono::minutes(10);
};

std::optional<fuzz::Minimized> minimized(const fuzz::FuzzTarget& target, const std::string& text,
                                         fuzz::Context context,
                                         const std::function<bool()>& may_go_on) {
  prepare(target, context);
  if (auto found = minimize(target, text, context, may_go_on)) return found;
  context.exhaustive = true;
  return minimize(target, text, context, may_go_on);
}

Outcome run_reduce(const ReduceArguments& arguments, const Console& console) {
  const fuzz::StoredCase stored = load_stored(arguments.file);
  const fuzz::Context context = as_recorded(stored, arguments.with.context());
  const std::vector<const fuzz::FuzzTarget*> judges = judges_of(stored, context);
  std::vector<std::string> inputs = {arguments.file};
  if (std::filesystem::is_directory(arguments.file))
    inputs.push_back(std::filesystem::path(arguments.file) / case_name(*stored.target));
  require_storable(*judges.front(), arguments.output, inputs);

  const auto deadline = Clock::now() + arguments.time;
  const auto may_go_on = [&] { return Clock::now() < deadline; };
  std::optional<fuzz::Minimized> found;
  const fuzz::FuzzTarget* target = nullptr;
  for (const fuzz::FuzzTarget* judge : judges) {
    // Stored outputs say nothing of a part of their model, so a fault of the import that they show
    // shrinks only before the second reading.
    if (found && found->failure.blame != "import") break;
    if (auto own = minimized(*judge, stored.text, context, may_go_on)) {
      found = std::move(own);
      target = judge;
    }
  }
  if (!found) throw InputError(arguments.file + ": it passes, so there is nothing to reduce");
  const fuzz::Failure& failure = found->failure;
  if (failure.kind == fuzz::invalid_case) throw InputError(arguments.file + ": " + failure.detail);
  if (failure.kind == fuzz::missing_resource) throw MissingDependency(failure.detail);

  Json::object_t json = failure_json(failure, found->flaky ? arguments.file : arguments.output);
  json.emplace_back("flaky", found->flaky);
  if (found->flaky) {
    console.print(fmt::format("{}: flaky: only some runs give {}. Nothing was written.\n{}",
                              arguments.file, failure.title(), failure.detail));
    return {Exit::Finding, json};
  }
  const fuzz::StoredCase small = {
      target, found->text,
      fuzz::Record{.failure = failure,
                   .commit = fuzz::built_commit(),
                   .replay = fuzz::replay_command(*target, context, arguments.output)}};
  store_finding(small, arguments.output);
  console.print(finding_text(small));
  Console::note(fmt::format("wrote {}: from {} bytes to {}{}", arguments.output, stored.text.size(),
                            found->text.size(), may_go_on() ? "" : ", when time ran out"));
  return {Exit::Ok, json};
}

}  // namespace

Command reduce_command() {
  const auto arguments = std::make_shared<ReduceArguments>();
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
          .run = [arguments](const Console& console) { return run_reduce(*arguments, console); }};
}

}  // namespace tilesmith::cli
