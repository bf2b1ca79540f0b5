// tilesmith check: runs the oracles on files and folders.
#include "oracle/check.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <memory>

#include "cli/case_files.h"
#include "cli/command.h"
#include "cli/isolated_check.h"
#include "cli/job.h"
#include "cli/tile_file.h"
#include "cli/verdict.h"
#include "fuzz/plants.h"
#include "oracle/check_model.h"

namespace tilesmith::cli {
namespace {

namespace fs = std::filesystem;

struct CheckArguments {
  std::vector<std::string> paths;
  std::string target;
  std::string plant;
  std::vector<std::string> skipped_passes;
  bool export_models = false;
  int threads = CheckOptions{}.threads;
  Duration timeout = std::chrono::minutes(10);
};

CheckOptions options_for(const CheckArguments& arguments) {
  const fuzz::Plant plant = fuzz::find_plant(arguments.plant);
  return {.schedule = {.arith = plant.arith, .waived_checks = plant.waived_checks},
          .lower = {.arith = plant.arith, .after_pass = plant.after_pass},
          .threads = arguments.threads,
          .export_models = arguments.export_models};
}

struct Checked {
  Verdict verdict;
  std::string text;
};

Checked check_path(const fs::path& path, const CheckArguments& arguments, CheckOptions options) {
  const auto in_child = [&](const std::function<Verdict()>& work) {
    return isolated_check(
        [&](const Announce& announce) {
          options.on_activity = announce;
          return work();
        },
        arguments.timeout);
  };
  if (!is_model_folder(path) && path.extension() != ".onnx") {
    const TileFile file = load_tile(path, arguments.target);
    Verdict verdict =
        in_child([&] { return reading(file.source, [&] { return check(file.tile, options); }); });
    if (arguments.export_models) verdict.skip("export", "it is for ONNX test folders");
    return {verdict, describe(verdict, file.source, file.tile.trace)};
  }

  if (!arguments.plant.empty()) throw InputError(path.string() + ": --plant is for .tile files");
  if (!arguments.target.empty()) options.schedule.target = parse_target(arguments.target);
  // A model is checked with the data sets beside it.
  const fs::path model = is_model_folder(path) ? path / "model.onnx" : path;
  const GraphOptions passes = {
      .skipped = {arguments.skipped_passes.begin(), arguments.skipped_passes.end()}};
  const Verdict verdict = in_child([&] { return check_model(model, options, passes); });
  return {verdict, describe(verdict, {.name = path})};
}

Outcome run_check(const CheckArguments& arguments, const Console& console) {
  const CheckOptions options = options_for(arguments);
  if (!arguments.target.empty()) parse_target(arguments.target);
  const std::vector<fs::path> cases = cases_in(arguments.paths);

  Json::List results;
  int findings = 0;
  int errors = 0;
  Exit error_exit = Exit::Missing;
  const auto note_error = [&](const fs::path& path, const std::string& message) {
    Console::note(message.contains(": error: ") ? message : "error: " + message);
    results.emplace_back(Json::Object{{"file", path.string()}, {"ok", false}, {"error", message}});
    ++errors;
  };
  for (const fs::path& path : cases) {
    try {
      const auto [verdict, text] = check_path(path, arguments, options);
      console.print(text);
      results.emplace_back(to_json(verdict, path));
      findings += verdict.finding ? 1 : 0;
    } catch (const InputError& error) {
      if (cases.size() == 1) throw;
      note_error(path, error.what());
      error_exit = Exit::BadInput;
    } catch (const MissingDependency& error) {
      if (cases.size() == 1) throw;
      note_error(path, fmt::format("{}: {}", path.string(), error.what()));
    }
  }

  const int passed = static_cast<int>(cases.size()) - findings - errors;
  if (cases.size() > 1) {
    console.print(
        fmt::format("{} passed, {} failed, {} could not be checked", passed, findings, errors));
  }
  Outcome outcome{
      .json = {{"passed", passed}, {"failed", findings}, {"errors", errors}, {"cases", results}}};
  // A finding is the graver news, so no bad file beside it may hide it.
  if (errors > 0) outcome.exit = error_exit;
  if (findings > 0) outcome.exit = Exit::Finding;
  return outcome;
}

}  // namespace

Command check_command() {
  const auto arguments = std::make_shared<CheckArguments>();
  return {
      .usage = {.name = "check",
                .summary = "Run the oracles on .tile files and ONNX test folders",
                .example = "tilesmith check regressions/schedule",
                .options = {{.names = "PATH",
                             .to = &arguments->paths,
                             .help = "A .tile file, an ONNX test folder, or a folder of either",
                             .required = true},
                            {"--target", &arguments->target, "Override each file's target", "T"},
                            skip_pass_option(arguments->skipped_passes),
                            {"--plant", &arguments->plant, "Plant a fault in the compiler", "NAME"},
                            {"--export", &arguments->export_models,
                             "Also export each ONNX model, and run that in a fresh process"},
                            {.names = "--threads",
                             .to = &arguments->threads,
                             .help = "Threads for native code",
                             .value_name = "N",
                             .minimum = 1},
                            {"--timeout", &arguments->timeout,
                             "Report a hang when one step, pass or run takes this long", "TIME"}}},
      .run = [arguments](const Console& console) { return run_check(*arguments, console); }};
}

}  // namespace tilesmith::cli
