// A subcommand is one file that defines a function declared here, and one row in commands.cpp.
#pragma once

#include <functional>
#include <vector>

#include "cli/terminal/console.h"
#include "cli/terminal/options.h"
#include "support/json.h"

namespace tilesmith::cli {

enum class Exit : uint8_t { Ok = 0, Finding = 1, BadInput = 2, Missing = 3, Internal = 70 };

/// What a command that ran to its end returns. One that cannot throws an error of support/error.h.
struct Outcome {
  Exit exit = Exit::Ok;
  Json::object_t json;
};

struct Command {
  /// Without `--help` and `--json`, which every command has.
  Usage usage;
  /// Called once the options are stored. It owns their destinations, as in
  /// `[arguments = std::make_shared<Arguments>()]`.
  std::function<Outcome(const Console&)> run;
};

Command check_command();
Command verify_command();
Command prove_command();
Command simplify_command();
Command run_command();
Command show_command();
Command compile_command();
Command bench_command();
Command tune_command();
Command recover_command();
Command fuzz_command();
Command reduce_command();
Command replay_command();
Command triage_command();
Command corpus_command();
Command merge_command();
Command report_command();
Command gpu_bundle_command();
Command doctor_command();
Command completions_command();

/// In the order in which `tilesmith --help` lists them.
std::vector<Command> commands();

}  // namespace tilesmith::cli
