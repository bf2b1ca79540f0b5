// tilesmith check: runs the oracles on files and folders.
#include "oracle/check/check.h"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <map>
#include <memory>

#include "cli/cases/case_files.h"
#include "cli/cases/check_against.h"
#include "cli/cases/check_onnx.h"
#include "cli/cases/check_tuned.h"
#include "cli/cases/findings.h"
#include "cli/cases/isolated_check.h"
#include "cli/cases/verdict.h"
#include "cli/command.h"
#include "cli/job/job_options.h"
#include "cli/job/precision.h"
#include "cli/job/tile_file.h"
#include "fuzz/findings/replay.h"
#include "fuzz/plants.h"
#include "oracle/check/check_forms.h"
#include "oracle/native/runner.h"
#include "runtime/thread_pool.h"
#include "support/files/reading.h"

namespace tilesmith::cli {
namespace {

namespace fs = std::filesystem;

struct CheckArguments {
  std::vector<std::string> paths;
  std::string target;
  std::string plant;
  std::string database;
  std::string runner;
  std::string against;
  std::vector<std::string> skipped_passes;
  JobArguments given;  ///< Only its inputs, shapes and precision.
  bool export_models = false;
  bool forms = false;
  std::optional<int64_t> threads;
  Duration timeout = std::chrono::minutes(10);
};

CheckOptions options_for(const CheckArguments& arguments, const fuzz::Plant& plant) {
  return {.schedule = {.arith = plant.arith, .waived_checks = plant.waived_checks},
          .lower = {.arith = plant.arith, .after_pass = plant.after_pass},
          .import = plant.import,
          .after_printing = plant.after_printing,
          .export_models = arguments.export_models,
          .runner = arguments.runner.empty() ? nullptr
                                             : std::make_shared<oracle::Runner>(arguments.runner),
          .insists = true};
}

/// A finding is checked on the CPU and the threads that it was found with.
void follow(const std::optional<fuzz::Record>& record, const CheckArguments& arguments,
            CheckOptions& options) {
  if (record) {
    const fuzz::Variant variant = variant_to_replay(*record);
    options.cpu = variant.cpu;
    options.threads = variant.threads;
  }
  options.threads = static_cast<int>(arguments.threads.value_or(options.threads));
}

Checked check_path(const fs::path& path, const CheckArguments& arguments, CheckOptions options,
                   fuzz::Context& context) {
  const auto in_child = [&](const std::function<Verdict()>& work) {
    return isolated_check(
        [&](const Announce& announce) {
          options.on_activity = announce;
          return work();
        },
        arguments.timeout);
  };
  GraphOptions passes = {
      .skipped = {arguments.skipped_passes.begin(), arguments.skipped_passes.end()}};
  if (!is_model_folder(path) && extension_of(path) != ".onnx") {
    if (!arguments.given.inputs.empty() || !arguments.given.shapes.empty())
      throw InputError(
          "--input and --shape are for ONNX models. A .tile file pins its own values, and `size n "
          "= 1:9 at 5` a size to try first");
    TileFile file = load_tile(path, arguments.target);
    file.tile = about(path, [&] { return with_precision(file.tile, arguments.given); });
    follow(about(path, [&] { return fuzz::record_in(file.source.text); }), arguments, options);
    Verdict verdict = in_child([&] {
      return reading(file.source, [&] {
        if (arguments.forms) return check_forms(file.tile, options, context.plant.after_guard);
        if (arguments.database.empty()) return check(file.tile, options);
        return check_tuned(file.tile, {arguments.database, options, file.tile.target},
                           passes.skipped);
      });
    });
    if (arguments.export_models) verdict.skip("export", "it is for ONNX test folders");
    return checked(verdict, file.source, file.tile.trace);
  }

  follow(about(path, [&] { return fuzz::record_beside(path); }), arguments, options);
  passes.after_pass = context.plant.after_graph_pass;
  if (!arguments.target.empty()) options.schedule.target = parse_target(arguments.target);
  OnnxCheck model(is_model_folder(path) ? path / "model.onnx" : path, arguments.given, context);
  const Tuning tuning = {arguments.database, options, options.schedule.target};
  if (!arguments.database.empty()) passes.tune = tuning;
  return checked(in_child([&] { return tuning.noted_in(model.run(options, passes)); }),
                 {.name = path});
}

Outcome run_check(const CheckArguments& arguments, const Console& console) {
  const CheckOptions options = options_for(arguments, fuzz::find_plant(arguments.plant));
  if (!arguments.target.empty()) parse_target(arguments.target);
  if (arguments.forms && !arguments.database.empty())
    throw InputError("give --forms or --db, not both");
  const bool has_own_options = arguments.forms || arguments.export_models ||
                               !arguments.database.empty() || !arguments.runner.empty() ||
                               !arguments.target.empty() || !arguments.skipped_passes.empty() ||
                               !arguments.given.inputs.empty() || !arguments.given.shapes.empty() ||
                               lowers_precision(arguments.given);
  if (!arguments.against.empty() && has_own_options)
    throw InputError(
        "--against tests another compiler on the CPU, and takes no options for Tilesmith's own "
        "code");
  const std::vector<fs::path> cases = cases_in(arguments.paths);
  fuzz::Context context =
      ContextArguments{.plant = arguments.plant, .against = arguments.against}.context();

  Json::array_t results;
  std::map<Result, int> counts;
  int errors = 0;
  Exit error_exit = Exit::Missing;
  const auto note_error = [&](const fs::path& path, const std::string& message) {
    Console::note(message.contains(": error: ") ? message : "error: " + message);
    results.emplace_back(
        Json::object_t{{"file", path.string()}, {"ok", false}, {"error", message}});
    ++errors;
  };
  for (const fs::path& path : cases) {
    Console::status(fmt::format("checking {}, case", path.string()), results.size(), cases.size());
    try {
      const auto [result, text, json] = context.adapter
                                            ? check_against(path, context)
                                            : check_path(path, arguments, options, context);
      console.print(text);
      results.emplace_back(json);
      ++counts[result];
    } catch (const InputError& error) {
      if (cases.size() == 1) throw;
      note_error(path, error.what());
      error_exit = Exit::BadInput;
    } catch (const MissingDependency& error) {
      if (cases.size() == 1) throw;
      note_error(path, fmt::format("{}: {}", path.string(), error.what()));
    }
  }

  if (cases.size() > 1) {
    const auto if_any = [&](Result result, std::string_view word) {
      return counts[result] > 0 ? fmt::format(", {} {}", counts[result], word) : "";
    };
    console.print(fmt::format("{} passed, {} failed{}{}, {} could not be checked",
                              counts[Result::Passed], counts[Result::Failed],
                              if_any(Result::Undecided, "undecided"),
                              if_any(Result::Skipped, "skipped"), errors));
  }
  Outcome outcome{.json = {{"passed", counts[Result::Passed]},
                           {"failed", counts[Result::Failed]},
                           {"errors", errors},
                           {"undecided", counts[Result::Undecided]},
                           {"skipped", counts[Result::Skipped]},
                           {"cases", results}}};
  // From the mildest news to the gravest, so that no bad file hides a finding beside it.
  if (counts[Result::Skipped] > 0 && counts[Result::Passed] == 0) outcome.exit = Exit::Missing;
  if (errors > 0) outcome.exit = error_exit;
  if (counts[Result::Failed] + counts[Result::Undecided] > 0) outcome.exit = Exit::Finding;
  return outcome;
}

}  // namespace

Command check_command() {
  const auto arguments = std::make_shared<CheckArguments>();
  return {
      .usage = {.name = "check",
                .summary = "Run the oracles on .tile files, ONNX models and ONNX test folders",
                .example = "tilesmith check regressions/schedule",
                .options =
                    {{.names = "PATH",
                      .to = &arguments->paths,
                      .help = "A .tile or an .onnx file, an ONNX test folder, or a folder of those",
                      .required = true},
                     input_option(arguments->given),
                     shape_option(arguments->given),
                     precision_option(arguments->given),
                     target_option(arguments->target),
                     skip_pass_option(arguments->skipped_passes),
                     database_option(arguments->database),
                     runner_option(arguments->runner),
                     against_option(arguments->against),
                     plant_option(arguments->plant),
                     {"--export", &arguments->export_models,
                      "Also export each ONNX model, and run that in a fresh process"},
                     {"--forms", &arguments->forms,
                      "Also check a .tile file's Winograd forms, and compare it with them"},
                     {.names = "--threads",
                      .to = &arguments->threads,
                      .help =
                          "Threads for native code. Without it, those that a finding records, or 2",
                      .value_name = "N",
                      .minimum = 1,
                      .maximum = max_workers},
                     {"--timeout", &arguments->timeout,
                      "Report a hang when one step, pass or run takes this long"}}},
      .run = [arguments](const Console& console) { return run_check(*arguments, console); }};
}

}  // namespace tilesmith::cli
