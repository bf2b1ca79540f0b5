#include "fuzz/reduce/minimize.h"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>
#include <tuple>

#include "fuzz/process/isolate.h"
#include "support/error.h"
#include "support/files.h"

namespace tilesmith::fuzz {
namespace {

constexpr std::string_view target_label = "# Fuzz target: ";

bool alike(const std::optional<Failure>& a, const std::optional<Failure>& b) {
  return a && b ? a->signature() == b->signature() : !a && !b;
}

std::string shell_quoted(const std::string& word) {
  if (word.find_first_of(" \t\n'\"\\$`&|;<>()*?[]{}#~!") == std::string::npos) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

std::string comments_on(const FuzzTarget& target, const Minimized& finding,
                        const std::string& replay) {
  std::string text =
      fmt::format("# {}, blamed on {}{}\n", finding.failure.kind, finding.failure.blame,
                  finding.flaky ? ". It is flaky, and so was not reduced." : "");
  std::string detail = finding.failure.detail;
  std::erase_if(detail, [](char c) { return c != '\n' && (c < ' ' || c > '~'); });
  std::istringstream lines(detail);
  for (std::string line; getline(lines, line);) text += "# " + line + '\n';
  return text + fmt::format("{}{}\n# Replay: {}\n", target_label, target.name, replay);
}

}  // namespace

std::optional<Minimized> minimize(const FuzzTarget& target, const std::string& text,
                                  const Context& context, const std::function<bool()>& may_go_on) {
  constexpr int confirmations = 2;
  const std::optional<Failure> first = run_isolated(target, text, context);
  const bool hangs = first && first->kind == "hang";
  // Each run of a hang takes the whole limit, so one that is known to be long is given less.
  const Limits limits = hangs ? Limits{.silence = std::chrono::seconds(4)} : Limits{};
  for (int i = 0; i < confirmations && may_go_on(); ++i) {
    const std::optional<Failure> again = run_isolated(target, text, context, limits);
    if (!alike(first, again)) return Minimized{text, first ? *first : *again, true};
  }
  if (!first) return std::nullopt;

  Minimized result{text, *first};
  Context seeking = context;
  seeking.blame_sought = first->blame;
  // Only the last case to fail can be what the reducer returns, and its detail is what we want.
  result.text = target.reduce(text, [&](const std::string& candidate) {
    if (!may_go_on()) return candidate == text;
    const std::optional<Failure> failure = run_isolated(target, candidate, seeking, limits);
    if (!alike(first, failure)) return false;
    result.failure = *failure;
    return true;
  });
  return result;
}

std::string replay_command(const FuzzTarget& target, const Context& context,
                           const std::string& path) {
  const std::string command = target.command.empty() ? fmt::format("fuzz {} --replay", target.name)
                                                     : std::string(target.command);
  return fmt::format("tilesmith {} {}{}{}", command, shell_quoted(path),
                     context.plant.name.empty() ? "" : " --plant " + context.plant.name,
                     context.runner.empty() ? "" : " --runner " + shell_quoted(context.runner));
}

std::string finding_text(const FuzzTarget& target, const Minimized& finding,
                         const std::string& replay) {
  return target.has_comments ? comments_on(target, finding, replay) + finding.text : finding.text;
}

void write_finding(const FuzzTarget& target, const Minimized& finding, const std::string& replay,
                   const std::string& path) {
  if (target.write_folder == nullptr)
    return write_file(path, finding_text(target, finding, replay));
  write_file(path + "/finding.txt", comments_on(target, finding, replay));
  // What it has written by the time of a crash is all that can be had.
  std::ignore = isolated([&](const Board&) {
    target.write_folder(finding.text, path);
    return "";
  });
}

const FuzzTarget& target_of(const std::string& path, std::string_view text) {
  if (const size_t label = text.find(target_label); label != std::string_view::npos) {
    text.remove_prefix(label + target_label.size());
    return find_fuzz_target(text.substr(0, text.find_first_of("\r\n")));
  }
  for (const FuzzTarget* target : fuzz_targets()) {
    if (path.ends_with(target->extension)) return *target;
  }
  throw InputError(fmt::format("{}: no fuzz target has files with this extension", path));
}

}  // namespace tilesmith::fuzz
