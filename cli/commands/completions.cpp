// tilesmith completions: scripts for shells, made from the table of commands.
#include <fmt/ranges.h>

#include <memory>

#include "cli/command.h"
#include "support/process/shell.h"

namespace tilesmith::cli {
namespace {

/// What to offer as its value. If this is empty, the names of files.
std::string words_for(const Option& option) {
  return fmt::format("{}", fmt::join(option.choices.empty() ? option.offers : option.choices, " "));
}

/// Likewise for an argument that follows no option.
std::string positional_words(const Usage& usage) {
  std::string words;
  for (const Option& option : usage.options) {
    if (!option.names.starts_with('-')) words += words_for(option);
  }
  return words;
}

/// One of the names of an option.
struct Flag {
  std::string name;
  Option option;

  bool takes_value() const { return !std::holds_alternative<bool*>(option.to); }
  std::string words() const { return words_for(option); }
};

std::vector<Flag> flags_of(const Usage& usage) {
  std::vector<Flag> flags = {{"--help", {.help = "Show the options and an example"}},
                             {"--json", {.help = "Print one JSON object and nothing else"}}};
  for (const Option& option : usage.options) {
    if (!option.names.starts_with('-')) continue;
    const size_t comma = option.names.find(',');
    flags.push_back({option.names.substr(0, comma), option});
    if (comma != std::string::npos) flags.push_back({option.names.substr(comma + 1), option});
  }
  return flags;
}

std::string for_bash(const std::vector<Command>& table) {
  std::string names = "--help --version";
  std::string cases;
  for (const auto& [usage, run] : table) {
    names += " " + usage.name;
    std::string all;
    for (const Flag& flag : flags_of(usage)) {
      all += flag.name + " ";
      if (flag.takes_value())
        cases += fmt::format("    {},{},*) words='{}' ;;\n", usage.name, flag.name, flag.words());
    }
    cases += fmt::format("    {},*,-*) words='{}' ;;\n", usage.name, all);
    cases += fmt::format("    {},*) words='{}' ;;\n", usage.name, positional_words(usage));
  }
  return fmt::format(R"(_tilesmith() {{
  local words=
  case ${{COMP_WORDS[1]}},$3,$2 in
{}  esac
  ((COMP_CWORD > 1)) || words='{}'
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}}
complete -o default -F _tilesmith tilesmith
)",
                     cases, names);
}

std::string for_zsh(const std::vector<Command>& table) {
  std::string names;
  std::string cases;
  for (const auto& [usage, run] : table) {
    names += fmt::format("    {}\n", shell_word(usage.name + ":" + usage.summary));
    cases += fmt::format("  {}) _arguments", usage.name);
    for (const Flag& flag : flags_of(usage)) {
      const std::string values = flag.words().empty() ? "_files" : "(" + flag.words() + ")";
      cases += " " + shell_word(fmt::format("*{}[{}]{}", flag.name, flag.option.help,
                                            flag.takes_value() ? ":value:" + values : ""));
    }
    const std::string words = positional_words(usage);
    cases += fmt::format(" '*:argument:{}' ;;\n", words.empty() ? "_files" : "(" + words + ")");
  }
  return fmt::format(R"(#compdef tilesmith
if ((CURRENT == 2)); then
  local -a names=(
{}  )
  _describe command names
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)",
                     names, cases);
}

std::string for_fish(const std::vector<Command>& table) {
  std::string text;
  for (const auto& [usage, run] : table) {
    text += fmt::format("complete -c tilesmith -f -n __fish_use_subcommand -a {} -d {}\n",
                        usage.name, shell_word(usage.summary));
    if (const std::string words = positional_words(usage); !words.empty())
      text += fmt::format("complete -c tilesmith -f -n '__fish_seen_subcommand_from {}' -a {}\n",
                          usage.name, shell_word(words));
    for (const Flag& flag : flags_of(usage)) {
      const bool is_long = flag.name.starts_with("--");
      text += fmt::format("complete -c tilesmith -n '__fish_seen_subcommand_from {}' -{} {} -d {}",
                          usage.name, is_long ? 'l' : 's', flag.name.substr(is_long ? 2 : 1),
                          shell_word(flag.option.help));
      if (flag.takes_value())
        text += flag.words().empty() ? " -r" : " -x -a " + shell_word(flag.words());
      text += '\n';
    }
  }
  return text;
}

Outcome run_completions(const std::string& shell, const Console& console) {
  const std::string script = (shell == "bash"  ? for_bash
                              : shell == "zsh" ? for_zsh
                                               : for_fish)(commands());
  console.print(script);
  return {.json = {{"script", script}}};
}

}  // namespace

Command completions_command() {
  const auto shell = std::make_shared<std::string>();
  return {.usage = {.name = "completions",
                    .summary = "Print a script that completes commands and options in a shell",
                    .example = "tilesmith completions bash",
                    .options = {{.names = "SHELL",
                                 .to = shell.get(),
                                 .help = "The shell",
                                 .required = true,
                                 .choices = {"bash", "zsh", "fish"}}}},
          .run = [shell](const Console& console) { return run_completions(*shell, console); }};
}

}  // namespace tilesmith::cli
