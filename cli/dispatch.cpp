#include "cli/dispatch.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/reproducer.h"
#include "fuzz/findings/commit.h"
#include "support/error.h"
#include "support/text/spelling.h"

namespace tilesmith::cli {
namespace {

/// Read ahead of the parser, so that a usage error is JSON too.
bool wants_json(const std::vector<std::string>& arguments) {
  const auto end = std::ranges::find(arguments, "--");
  return std::find(arguments.begin(), end, "--json") != end;
}

Exit fail(const std::vector<std::string>& arguments, Exit exit, const std::string& message,
          const Json::object_t& details = {}) {
  const bool labelled = message.contains(": error: ") || message.contains(": refused: ") ||
                        message.starts_with("internal error: ");
  Console::note(labelled ? message : "error: " + message);
  Json json = {{"error", message}, {"exit", static_cast<int>(exit)}};
  json.update(details);
  if (wants_json(arguments)) Console(false).print(print_json(json));
  return exit;
}

Outcome text_outcome(const Console& console, const std::string& key, const std::string& text) {
  console.print(text);
  return {.json = {{key, text}}};
}

Outcome version(const Console& console) {
  console.print(fmt::format("tilesmith {} (commit {})", TILESMITH_VERSION, fuzz::built_commit()));
  return {.json = {{"version", "tilesmith " TILESMITH_VERSION}, {"commit", fuzz::built_commit()}}};
}

std::string overview(const std::vector<Command>& table) {
  std::string text =
      "Tilesmith compiles tensor programs under a schedule, and checks that the result is right.\n"
      "Usage: tilesmith COMMAND [OPTIONS]\n\nCommands:\n";
  for (const Command& command : table) {
    text += fmt::format("  {:13}{}\n", command.usage.name, command.usage.summary);
  }
  return text + "\n`tilesmith COMMAND --help` shows its options and an example.";
}

Outcome run(const std::vector<Command>& table, std::vector<std::string> arguments,
            const Console& console) {
  if (arguments.size() > 1 && arguments[0] == "--json") std::swap(arguments[0], arguments[1]);
  if (arguments.empty()) throw InputError("no command given\n\n" + overview(table));
  const std::string name = arguments.front();
  if (name == "--help" || name == "-h") return text_outcome(console, "help", overview(table));
  if (name == "--version") return version(console);

  const auto command =
      std::ranges::find_if(table, [&](const Command& row) { return row.usage.name == name; });
  if (command == table.end()) {
    const std::string guess = did_you_mean(
        name, table, [](const Command& row) { return std::string_view(row.usage.name); });
    throw InputError(fmt::format("`{}` is not a command\n{}", name,
                                 guess.empty() ? '\n' + overview(table) : "  hint: " + guess));
  }
  Usage usage = command->usage;
  bool json = false;
  usage.options.push_back({"--json", &json, "Print one JSON object and nothing else"});
  arguments.erase(arguments.begin());
  if (const auto help = parse_options(usage, arguments)) {
    return text_outcome(console, "help", *help);
  }
  Console::status(name + " is running");
  return command->run(console);
}

}  // namespace

Exit report_internal_error(const std::vector<std::string>& arguments, std::string_view what) {
  const std::string message = fmt::format("internal error: {}", what);
  try {
    const std::string script = save_reproducer(arguments, message);
    return fail(
        arguments, Exit::Internal,
        fmt::format("{}\n  This is a fault in Tilesmith. {} reproduces it.", message, script),
        {{"reproducer", script}});
  } catch (const std::runtime_error& error) {
    return fail(arguments, Exit::Internal,
                fmt::format("{}\n  No reproducer was saved: {}", message, error.what()));
  }
}

Exit dispatch(const std::vector<Command>& table, const std::vector<std::string>& arguments) {
  const Console console(wants_json(arguments));
  return conclude(arguments, [&] { return run(table, arguments, console); }).value();
}

std::optional<Exit> conclude(const std::vector<std::string>& arguments,
                             const std::function<std::optional<Outcome>()>& work) {
  try {
    const std::optional<Outcome> outcome = work();
    if (!outcome) return std::nullopt;
    if (wants_json(arguments)) Console(false).print(print_json(outcome->json));
    Console::require_printed();
    return outcome->exit;
  } catch (const InputError& error) {
    return fail(arguments, Exit::BadInput, error.what());
  } catch (const MissingDependency& error) {
    return fail(arguments, Exit::Missing, error.what());
  } catch (const std::bad_alloc&) {
    return fail(arguments, Exit::Missing, "out of memory: use smaller shapes or a larger machine");
  } catch (const std::exception& error) {
    return report_internal_error(arguments, error.what());
  } catch (...) {
    return report_internal_error(arguments, "an exception of unknown type");
  }
}

}  // namespace tilesmith::cli
