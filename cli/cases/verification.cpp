#include "cli/cases/verification.h"

#include <fmt/core.h>

#include "cli/cases/check_tuned.h"
#include "cli/cases/isolated_check.h"
#include "cli/job/given_inputs.h"
#include "cli/job/job.h"
#include "cli/job/tile_file.h"
#include "cli/terminal/console.h"
#include "fuzz/graph/data_sets.h"
#include "graph/planner.h"
#include "ir/text/print.h"
#include "oracle/check/models/check_model.h"
#include "oracle/equivalence/model.h"
#include "oracle/native/native_model.h"
#include "support/choices.h"
#include "support/files/reading.h"
#include "support/files/writing.h"

namespace tilesmith::cli {
namespace {

using oracle::Equivalence;

oracle::EquivalenceOptions with_fresh_keys(const JobArguments& job) {
  return {.seed = oracle::fresh_seed(),
          .threads = static_cast<int>(job.threads.value_or(available_cpus()))};
}

/// A case is named by its contents, so it takes the place of nothing else.
std::filesystem::path place_for(uint64_t contents, const VerifyRequest& request) {
  return request.out / fmt::format("different-{:08x}", static_cast<uint32_t>(contents));
}

VerifiedPart saving(std::string name, Equivalence found, const VerifyRequest& request) {
  if (!found.evidence) return {std::move(name), std::move(found)};
  found.evidence->comments = {"`tilesmith verify` found that " + found.message};
  const std::string text = to_string(*found.evidence);
  const std::string file = place_for(mix_text(0, text), request).string() + ".tile";
  write_file(file, text);
  return {std::move(name), std::move(found), file};
}

std::string save_test_folder(const OnnxModel& onnx, const DataSet& set,
                             const VerifyRequest& request) {
  const ScratchFolder scratch;
  write_test_folder(scratch, onnx, {&set, 1});
  std::map<std::filesystem::path, std::string> files = {{"model.onnx", ""}};
  for (const std::filesystem::path& file : data_set_files(scratch.path())) files[file];
  uint64_t hash = 0;
  for (auto& [file, bytes] : files) hash = mix_text(hash, bytes = read_file(scratch.path() / file));
  const std::filesystem::path folder = place_for(hash, request);
  Writes writes;
  for (const auto& [file, bytes] : files) writes.put(folder / file, bytes);
  writes.commit();
  return folder;
}

/// Fingerprints have found two formulas. A model is `different` if `check` then fails on one of
/// `sets`.
void seek_data_set(VerifiedPart& part, const OnnxModel& onnx, std::span<const DataSet> sets,
                   const VerifyRequest& request) {
  const JobArguments& job = request.job;
  const CheckOptions options = {
      .schedule = {.target = job.target.empty() ? Target() : parse_target(job.target)}};
  GraphOptions passes = {.skipped = {job.skipped_passes.begin(), job.skipped_passes.end()},
                         .after_pass = request.plant.after_graph_pass};
  if (!job.database.empty()) passes.tune = Tuning{job.database, options, options.schedule.target};
  for (const DataSet& set : sets) {
    Console::status("looking for inputs that differ");
    const auto finding =
        isolated_check(
            [&](const Announce&) { return check_model(onnx, {&set, 1}, options, passes); },
            std::chrono::hours(1))
            .finding;
    if (!finding) continue;
    part.equivalence = {Equivalence::Verdict::Different, finding->message};
    part.saved = save_test_folder(onnx, set, request);
    return;
  }
}

VerifiedPart between_tasks(const oracle::ModelHistory& history, const Job& job,
                           std::span<const Module> modules, const VerifyRequest& request) {
  Console::status("verifying what lies between the tasks");
  const Plan plan =
      plan_for_device(job.model, job.parts.calls, modules,
                      job.target.is_gpu() ? MemoryReuse::Never : MemoryReuse::ByLifetime);
  VerifiedPart part = {.name = "between the tasks",
                       .equivalence = verify_between(history, job.model, job.parts, modules, plan,
                                                     with_fresh_keys(request.job)),
                       .is_task = false};
  if (part.equivalence.holds()) return part;
  const OnnxModel onnx = read_onnx(request.job.file);
  const ImportOptions given = import_options(onnx, request.job);
  seek_data_set(part, onnx, fuzz::plausible_data_sets(onnx, given), request);
  return part;
}

VerifiedPart verify_models(const VerifyRequest& request, const std::string& other_file) {
  const OnnxModel onnx = read_onnx(request.job.file);
  const OnnxModel other = read_onnx(other_file);
  const ImportOptions given = import_options(onnx, request.job);
  const Model second = import_model(other, import_options(other, request.job));
  const auto [ours, theirs] = oracle::side_by_side(import_model(onnx, given), second);
  // A .tile file could not list more, within the limit on its size.
  constexpr int64_t most_listed = 1 << 21;
  int64_t listed = 0;
  for (const Tensor& tensor : ours.tensors)
    listed += tensor.definition ? 0 : element_count(tensor.shape);
  oracle::EquivalenceOptions options = with_fresh_keys(request.job);
  if (listed > most_listed) options.seconds_for_a_witness = 0;
  VerifiedPart part = saving(request.job.file, verify_same(ours, theirs, options), request);
  if (part.equivalence.holds() || part.saved) return part;

  std::vector<DataSet> sets = fuzz::plausible_data_sets(onnx, given);
  {
    oracle::NativeModel code(second);
    for (DataSet& set : sets) set.outputs = code.run(set.inputs);
  }
  seek_data_set(part, onnx, sets, request);
  return part;
}

}  // namespace

std::vector<VerifiedPart> verify_job(const VerifyRequest& request) {
  const fuzz::Plant& plant = request.plant;
  std::optional<oracle::ModelHistory> history;
  const Job job = load_job(
      request.job, {.after_import = [&](const Model& model) { history.emplace(model.workload); },
                    .after_pass =
                        [&](const GraphPass& pass, Workload& model) {
                          if (plant.after_graph_pass) plant.after_graph_pass(pass, model);
                          history->after_pass(pass, model);
                        }});
  CompileOptions compiling = compile_options(job, CompileOptions::Goal::Kernel);
  compiling.schedule.arith = compiling.lower.arith = plant.arith;
  compiling.schedule.waived_checks = compiling.lower.waived_checks = plant.waived_checks;
  compiling.lower.after_pass = plant.after_pass;
  const std::vector<Task>& tasks = job.parts.tasks;
  const std::vector<Module> modules = compile_job(job, tasks, compiling);

  std::vector<VerifiedPart> parts;
  const auto on_task = [&](size_t done) { Console::status("verifying task", done, tasks.size()); };
  for (Equivalence& found :
       oracle::verify_tasks(tasks, modules, with_fresh_keys(request.job), on_task))
    parts.push_back(saving(tasks[parts.size()].name, std::move(found), request));
  if (history) parts.push_back(between_tasks(*history, job, modules, request));
  return parts;
}

VerifiedPart verify_pair(const VerifyRequest& request, const std::string& other) {
  const JobArguments& job = request.job;
  if (!job.database.empty() || !job.target.empty() || !job.skipped_passes.empty() ||
      !request.plant.name.empty())
    throw InputError(
        "--same-as compares two workloads and compiles nothing, so it takes no --db, --target, "
        "--skip-pass or --plant");
  const bool is_model = extension_of(job.file) == ".onnx";
  if (is_model != (extension_of(other) == ".onnx"))
    throw InputError("--same-as compares two .tile files or two models, not one of each");
  Console::status("verifying");
  if (is_model) return verify_models(request, other);
  if (!job.shapes.empty() || !job.inputs.empty())
    throw InputError("with --same-as, --input and --shape are for ONNX models");
  return saving(job.file,
                verify_same(load_tile(job.file).tile.workload, load_tile(other).tile.workload,
                            with_fresh_keys(job)),
                request);
}

}  // namespace tilesmith::cli
