// tilesmith triage: replays findings, and sorts them by what became of them.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <memory>

#include "cli/cases/findings.h"
#include "cli/command.h"
#include "fuzz/against/adapter.h"
#include "fuzz/findings/promotion.h"
#include "support/error.h"
#include "support/text/encoding.h"

namespace tilesmith::cli {
namespace {

namespace fs = std::filesystem;
using fuzz::Standing;
using fuzz::Triaged;

constexpr auto standings = std::to_array<std::pair<Standing, const char*>>({
    {Standing::New, "new"},
    {Standing::Flaky, "flaky"},
    {Standing::Known, "known"},
    {Standing::Unreplayable, "unreplayable"},
    {Standing::Fixed, "fixed"},
});

struct TriageArguments {
  std::vector<std::string> paths;
  ContextArguments with;
  std::string regressions = "regressions";
  bool promotes = false;
  bool is_strict = false;
};

std::string title_of(const Triaged& triaged) {
  return triaged.failure ? printable(triaged.failure->title()) : "with no record";
}

/// Those of one standing, under the title of each signature.
std::string section(std::span<const Triaged> alike) {
  std::string text = fmt::format("{}: {}\n", to_string(alike[0].standing), alike.size());
  std::string title;
  for (const Triaged& triaged : alike) {
    if (title != title_of(triaged)) text += fmt::format("  {}\n", title = title_of(triaged));
    text += fmt::format("    {}\n", triaged.path.string());
    if (!triaged.note.empty()) text += fmt::format("      {}\n", triaged.note);
  }
  return text;
}

Json::object_t to_json(const Triaged& triaged) {
  const std::optional<fuzz::Failure>& failure = triaged.failure;
  return {{"file", triaged.path.string()},
          {"kind", failure ? Json(failure->kind) : Json()},
          {"blame", failure ? Json(failure->blame) : Json()},
          {"note", triaged.note}};
}

bool is_inside(const fs::path& path, const fs::path& folder) {
  return *fs::weakly_canonical(path).lexically_relative(fs::weakly_canonical(folder)).begin() !=
         "..";
}

/// Passing tests stay as they are, and so does a file that was never a finding, unless it is named.
/// Of another compiler only the faults that it still has are kept.
bool is_promoted(const Triaged& triaged, const TriageArguments& arguments) {
  if (triaged.standing != Standing::Fixed) return triaged.standing == Standing::New;
  if (!arguments.with.against.empty()) return false;
  const std::optional<fuzz::Record> record = fuzz::load_case(triaged.path).record;
  if (is_inside(triaged.path, arguments.regressions)) return record && !record->expected.empty();
  return record || std::ranges::count(arguments.paths, triaged.path.string()) > 0;
}

Json::array_t promote_all(std::span<const Triaged> all, const TriageArguments& arguments,
                          const fuzz::Context& context, const Console& console) {
  const std::string home = context.adapter ? "against/" + context.adapter->peer().name : "found";
  fuzz::Promotion promotion(context);
  Json::array_t moves;
  std::string lines;
  for (const Triaged& triaged : all) {
    if (!is_promoted(triaged, arguments)) continue;
    const bool is_open = triaged.standing == Standing::New;
    const fs::path folder = is_inside(triaged.path, arguments.regressions)
                                ? (triaged.path / "..").lexically_normal()
                                : fs::path(arguments.regressions) / home;
    const fs::path place = promotion.add(triaged, folder);
    lines += fmt::format("Promoted to {}{}\n", place.string(),
                         is_open ? ", as an expected failure" : "");
    moves.emplace_back(Json::object_t{
        {"from", triaged.path.string()}, {"to", place.string()}, {"expected_failure", is_open}});
  }
  promotion.commit();
  if (!lines.empty()) console.print(lines);
  return moves;
}

bool fails(Standing standing, const TriageArguments& arguments) {
  if (standing == Standing::New) return !arguments.promotes;
  return standing == Standing::Flaky || (arguments.is_strict && standing != Standing::Known);
}

Outcome run_triage(const TriageArguments& arguments, const Console& console) {
  std::error_code unreadable;
  const bool has_regressions = fs::is_directory(arguments.regressions, unreadable);
  if (!has_regressions &&
      (arguments.promotes || arguments.regressions != TriageArguments().regressions))
    throw InputError(
        fmt::format("there is no folder {}. Name the one that ctest reads with --regressions",
                    arguments.regressions));
  if (arguments.promotes && !arguments.with.plant.empty())
    throw InputError(
        "give --promote without --plant: ctest runs the compiler with no planted fault");
  const fuzz::Context context = arguments.with.context();
  const std::vector<fs::path> cases = stored_cases_among(arguments.paths);
  const auto known =
      has_regressions ? fuzz::known_in(arguments.regressions) : std::vector<fuzz::Known>();

  std::vector<Triaged> all;
  for (const fs::path& path : cases) {
    Console::status("replaying", all.size(), cases.size());
    all.push_back(triage(path, known, context));
  }
  std::ranges::stable_sort(all, {}, [](const Triaged& triaged) {
    return std::pair(triaged.standing, title_of(triaged));
  });

  Outcome outcome;
  if (all.empty()) console.print("No findings");
  for (const auto& [standing, key] : standings) {
    const auto alike = std::ranges::equal_range(all, standing, {}, &Triaged::standing);
    if (!alike.empty()) console.print(section(alike));
    if (!alike.empty() && fails(standing, arguments)) outcome.exit = Exit::Finding;
    Json::array_t list;
    for (const Triaged& triaged : alike) list.emplace_back(to_json(triaged));
    outcome.json.emplace_back(key, list);
  }
  if (arguments.promotes)
    outcome.json.emplace_back("promoted", promote_all(all, arguments, context, console));
  return outcome;
}

}  // namespace

Command triage_command() {
  const auto arguments = std::make_shared<TriageArguments>();
  return {
      .usage =
          {.name = "triage",
           .summary = "Replay findings, and sort them into new, known, fixed and flaky",
           .example = "tilesmith triage fuzz-out",
           .options = arguments->with.after({
               {.names = "PATH",
                .to = &arguments->paths,
                .help = "A campaign's folder, a folder of findings, or one finding",
                .required = true},
               {"--promote", &arguments->promotes,
                "Move the fixed ones among the regressions, and the new ones as expected failures"},
               {"--strict", &arguments->is_strict,
                "Exit 1 also for one that is fixed, or cannot be replayed"},
               {"--regressions", &arguments->regressions, "Where the known ones are", "DIR"},
           })},
      .run = [arguments](const Console& console) { return run_triage(*arguments, console); }};
}

}  // namespace tilesmith::cli
