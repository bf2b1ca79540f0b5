// tilesmith recover: copies what can still be read of a damaged tuning database.
#include <fmt/core.h>

#include <memory>

#include "cli/command.h"
#include "tune/store/recovery.h"

namespace tilesmith::cli {
namespace {

struct RecoverArguments {
  std::string damaged;
  std::string output;
};

Outcome recover(const RecoverArguments& arguments, const Console& console) {
  const int64_t trials = tune::recover_database(arguments.damaged, arguments.output);
  console.print(fmt::format("Saved {} trials in {}", trials, arguments.output));
  if (trials == 0)
    Console::note("warning: the damage is to a page without which no trial can be read");
  return {.json = {{"database", arguments.output}, {"trials", trials}}};
}

}  // namespace

Command recover_command() {
  const auto arguments = std::make_shared<RecoverArguments>();
  return {.usage = {.name = "recover",
                    .summary = "Copy what can still be read of a damaged tuning database",
                    .example = "tilesmith recover model.db -o saved.db",
                    .options = {{.names = "FILE",
                                 .to = &arguments->damaged,
                                 .help = "The database, which is left as it is",
                                 .required = true},
                                {.names = "-o,--output",
                                 .to = &arguments->output,
                                 .help = "The new database",
                                 .value_name = "FILE",
                                 .required = true}}},
          .run = [arguments](const Console& console) { return recover(*arguments, console); }};
}

}  // namespace tilesmith::cli
