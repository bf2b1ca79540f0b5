#include "oracle/smt/prove.h"

#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "cli/command.h"
#include "support/error.h"
#include "support/files/reading.h"

namespace tilesmith::cli {
namespace {

using smt::Answer;
using smt::ModeResult;

struct ProveArguments {
  std::vector<std::string> files;
  std::vector<std::string> rules;
  std::vector<std::string> modes;
};

std::vector<Rule> rules_to_prove(const ProveArguments& arguments) {
  std::vector<Source> sources;
  sources.reserve(arguments.files.size() + arguments.rules.size());
  for (const std::string& file : arguments.files) sources.push_back(read_source(file));
  for (const std::string& text : arguments.rules) sources.push_back({"--rule", text});
  if (sources.empty()) return RuleSet::shipped().rules();

  std::vector<Rule> rules;
  for (const Source& source : sources) {
    const std::vector<Rule> read = parse_rules(source);
    if (read.empty()) throw InputError("there is no rule to prove", {1, 1}).in(source);
    rules.insert(rules.end(), read.begin(), read.end());
  }
  return rules;
}

std::vector<DivisionMode> modes_to_prove(const ProveArguments& arguments) {
  std::vector<DivisionMode> modes;
  std::ranges::copy_if(division_modes, std::back_inserter(modes), [&](DivisionMode mode) {
    return arguments.modes.empty() || std::ranges::count(arguments.modes, to_string(mode)) > 0;
  });
  return modes;
}

/// What the table has no room for. Empty if there is nothing to add.
std::string remark(const ModeResult& result, bool names_mode) {
  const std::string where = names_mode ? fmt::format(" in {} mode", to_string(result.mode)) : "";
  if (result.never_applies) return result.claimed ? "its guard can never hold" + where : "";
  if (result.answer == Answer::Proved) {
    return result.claimed ? "" : fmt::format("also holds{}, which it does not claim", where);
  }
  if (!result.claimed) return "";
  const std::string evidence = result.evidence.empty() ? "" : " " + result.evidence;
  if (result.answer == Answer::Refuted) return "refuted" + where + evidence;
  return fmt::format("unknown{}{}; `by lemma ...` or `by cases ...` may help", where, evidence);
}

std::string remarks_on(const Rule& rule, std::span<const ModeResult> results) {
  std::string lines;
  for (const ModeResult& result : rule.depends_on_mode() ? results : results.first(1)) {
    const std::string text = remark(result, rule.depends_on_mode());
    if (!text.empty())
      lines += fmt::format("{}:{}: {}: {}\n", rule.file, rule.position.line, rule.name, text);
  }
  return lines;
}

Json to_json(const Rule& rule, std::span<const ModeResult> results) {
  Json::object_t modes;
  for (const ModeResult& result : results) {
    modes.emplace_back(to_string(result.mode),
                       Json::object_t{{"claimed", result.claimed},
                                      {"answer", to_string(result.answer)},
                                      {"evidence", result.evidence},
                                      {"never_applies", result.never_applies}});
  }
  return Json::object_t{
      {"name", rule.name}, {"file", rule.file}, {"line", rule.position.line}, {"modes", modes}};
}

class Table {
 public:
  Table(const Console& console, std::span<const Rule> rules) : console_(console) {
    for (const Rule& rule : rules) width_ = std::max(width_, rule.name.size());
  }

  void row(std::string_view name, std::span<const std::string_view> cells) const {
    std::string line = fmt::format("{:{}}", name, width_);
    for (const std::string_view cell : cells) line += fmt::format("  {:7}", cell);
    console_.print(line.substr(0, line.find_last_not_of(' ') + 1));
  }

 private:
  const Console& console_;
  size_t width_ = 4;
};

Outcome prove(const ProveArguments& arguments, const Console& console) {
  const std::vector<Rule> rules = rules_to_prove(arguments);
  const std::vector<DivisionMode> modes = modes_to_prove(arguments);
  const Table table(console, rules);
  std::vector<std::string_view> cells(modes.size());
  std::ranges::transform(modes, cells.begin(), [](DivisionMode mode) { return to_string(mode); });
  table.row("rule", cells);

  smt::Solver solver;
  std::array<int, 3> counts = {};
  Json::array_t listed;
  std::string remarks;
  for (const Rule& rule : rules) {
    Console::status("proving rule", listed.size(), rules.size());
    const std::vector<ModeResult> results = smt::prove(solver, rule, modes);
    for (size_t i = 0; i < results.size(); ++i) {
      cells[i] = results[i].claimed ? to_string(results[i].answer) : "-";
      if (results[i].claimed) ++counts[static_cast<size_t>(results[i].answer)];
    }
    remarks += remarks_on(rule, results);
    table.row(rule.name, cells);
    listed.push_back(to_json(rule, results));
  }

  const auto [proved, refuted, unknown] = counts;
  const int claims = proved + refuted + unknown;
  const std::string failures =
      proved == claims ? "" : fmt::format(", {} refuted, {} unknown", refuted, unknown);
  console.print(fmt::format("\n{}{} of {} claims proved{}", remarks, proved, claims, failures));
  return {
      .exit = proved == claims ? Exit::Ok : Exit::Finding,
      .json = {{"proved", proved}, {"refuted", refuted}, {"unknown", unknown}, {"rules", listed}}};
}

}  // namespace

Command prove_command() {
  const auto arguments = std::make_shared<ProveArguments>();
  return {
      .usage = {.name = "prove",
                .summary = "Prove rewrite rules with Z3, in each division mode",
                .example = "tilesmith prove --rule 'negate: div(-x, c1) -> -div(x, c1)'",
                .options = {{"FILE", &arguments->files,
                             "Files of rules; the shipped rules if none are given"},
                            {"--rule", &arguments->rules, "A rule, written as in a file", "TEXT"},
                            {.names = "--mode",
                             .to = &arguments->modes,
                             .help = "Check only this mode",
                             .value_name = "MODE",
                             .choices = {"floor", "trunc", "euclid"}}}},
      .run = [arguments](const Console& console) { return prove(*arguments, console); }};
}

}  // namespace tilesmith::cli
