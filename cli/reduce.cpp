#include <fmt/core.h>

#include <memory>

#include "cli/command.h"
#include "cli/fuzz_json.h"
#include "cli/tile_file.h"
#include "fuzz/reduce/minimize.h"
#include "support/error.h"
#include "support/files.h"

namespace tilesmith::cli {
namespace {

struct Arguments {
  std::string file;
  std::string output;
  std::string plant;
  Duration time = std::chrono::minutes(10);
};

Outcome run(const Arguments& arguments, const Console& console) {
  const std::string text = read_file(arguments.file);
  const fuzz::FuzzTarget& target = fuzz::target_of(arguments.file, text);
  fuzz::Context context{.plant = fuzz::find_plant(arguments.plant)};
  // For its message: bad input is not a failure to keep.
  if (target.command == "check") load_tile(arguments.file);

  const auto deadline = fuzz::Clock::now() + arguments.time;
  const auto may_go_on = [&] { return fuzz::Clock::now() < deadline; };
  std::optional<fuzz::Minimized> found = minimize(target, text, context, may_go_on);
  if (!found) {
    context.exhaustive = true;
    found = minimize(target, text, context, may_go_on);
  }
  if (!found) throw InputError(arguments.file + ": it passes, so there is nothing to reduce");
  const fuzz::Failure& failure = found->failure;
  if (failure.kind == fuzz::invalid_case) throw InputError(arguments.file + ": " + failure.detail);

  Json::Object json = failure_json(failure, found->flaky ? arguments.file : arguments.output);
  json.emplace_back("flaky", found->flaky);
  if (found->flaky) {
    console.print(
        fmt::format("{}: flaky: only some runs give {}, blamed on {}. Nothing was written.\n{}",
                    arguments.file, failure.kind, failure.blame, failure.detail));
    return {Exit::Finding, json};
  }
  const std::string replay = replay_command(target, context, arguments.output);
  write_finding(target, *found, replay, arguments.output);
  if (target.has_comments) console.print(finding_text(target, *found, replay));
  Console::note(fmt::format("wrote {}: from {} bytes to {}{}", arguments.output, text.size(),
                            found->text.size(), may_go_on() ? "" : ", when time ran out"));
  return {Exit::Ok, json};
}

}  // namespace

Command reduce_command() {
  const auto arguments = std::make_shared<Arguments>();
  return {
      .usage = {.name = "reduce",
                .summary = "Shrink a failing case to a small one that fails in the same way",
                .example = "tilesmith reduce conv.tile -o small.tile",
                .options =
                    {
                        {.names = "FILE",
                         .to = &arguments->file,
                         .help = "A case that fails, of any fuzz target",
                         .required = true},
                        {.names = "-o,--output",
                         .to = &arguments->output,
                         .help = "Where to write the small one",
                         .value_name = "OUT",
                         .required = true},
                        {"--plant", &arguments->plant, "The planted fault that it fails under",
                         "NAME"},
                        {"--time", &arguments->time, "After this long, keep the smallest so far"},
                    }},
      .run = [arguments](const Console& console) { return run(*arguments, console); }};
}

}  // namespace tilesmith::cli
