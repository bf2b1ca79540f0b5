#include "cli/cases/verification.h"

#include <fmt/core.h>

#include "cli/cases/check_tuned.h"
#include "cli/cases/isolated_check.h"
#include "cli/job/given_inputs.h"
#include "cli/job/job.h"
#include "cli/job/precision.h"
#include "cli/job/tile_file.h"
#include "cli/terminal/console.h"
#include "fuzz/graph/data_sets.h"
#include "graph/model_inputs.h"
#include "graph/planner.h"
#include "ir/text/print.h"
#include "oracle/check/models/check_model.h"
#include "oracle/check/models/rounded_import.h"
#include "oracle/equivalence/model.h"
#include "oracle/native/native_model.h"
#include "oracle/semantics/edge_sizes.h"
#include "oracle/semantics/samples.h"
#include "support/choices.h"
#include "support/files/reading.h"
#include "support/files/writing.h"

namespace tilesmith::cli {
namespace {

using oracle::Equivalence;

/// Of those that people write by hand.
constexpr std::array<int64_t, 5> usual_blocks = {4, 8, 16, 32, 64};

oracle::EquivalenceOptions with_fresh_keys(const JobArguments& job, const SizeValues& sizes = {}) {
  return {.seed = oracle::fresh_seed(),
          .threads = static_cast<int>(job.threads.value_or(available_cpus())),
          .sizes = sizes};
}

/// The sizes that a run may have, as far as each takes no more than seconds to verify.
std::vector<SizeValues> sizes_to_cover(const Model& model, std::span<const int64_t> tiles,
                                       const SizeValues& first = {}) {
  Sizes sizes;
  for (const Expr size : sizes_of(model)) {
    const auto [least, most] = range_of(model, size);
    sizes.emplace(size.name(), size.arena().open_size(size.name(), least, most));
  }
  const bool is_model = !model.size_labels.empty();
  std::vector<SizeValues> choices;
  for (const SizeValues& edge :
       oracle::edge_sizes(model.workload, sizes, tiles,
                          {.first = first,
                           .most_choices = is_model ? size_t{8} : 32,
                           .most_iterations = is_model ? 0x1p29 : 0x1p26,
                           // Its fingerprint has to be stored, and is no part of a fast product.
                           .element_cost = is_model ? 128.0 : 1.0,
                           .uses_fingerprints = true})) {
    const SizeValues accepted = accepted_near(model, edge).value_or(edge);
    if (std::ranges::count(choices, accepted) == 0) choices.push_back(accepted);
  }
  return choices;
}

/// Those that depend on data too, under the user's names.
SizeValues labelled(const Model& model, const SizeValues& sizes) {
  SizeValues all;
  for (const Expr size : sizes_of(model))
    all.emplace(with_labels(model, size), sizes.at(size.name()));
  return all;
}

/// `given`, with each input's shape at these sizes.
ImportOptions shaped_at(ImportOptions given, const Model& model, const SizeValues& sizes) {
  for (const auto& [name, tensor] : model.inputs) {
    if (!model.workload[tensor].open_shape.empty())
      given.shapes[name] = shape_at(model.workload[tensor], sizes);
  }
  return given;
}

/// Keeps the worse verdict on each part, and goes on to the next sizes until one is `different`.
Verification at_each(const Model& model, std::span<const SizeValues> choices,
                     const std::function<std::vector<VerifiedPart>(const SizeValues&)>& verify) {
  Verification all;
  for (const SizeValues& sizes : choices) {
    std::vector<VerifiedPart> parts = verify(sizes);
    if (sizes.empty()) return {std::move(parts)};
    const std::string where = to_string(all.sizes.emplace_back(labelled(model, sizes)));
    for (size_t i = 0; i < parts.size(); ++i) {
      Equivalence& found = parts[i].equivalence;
      if (!found.holds()) found.message.insert(0, "at " + where + ", ");
      if (i == all.parts.size()) all.parts.push_back(parts[i]);
      if (found.verdict > all.parts[i].equivalence.verdict) all.parts[i] = parts[i];
    }
    if (std::ranges::any_of(all.parts,
                            [](const VerifiedPart& part) { return part.saved.has_value(); }))
      break;
  }
  return all;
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
      .schedule = {.target = job.target.empty() ? Target() : parse_target(job.target)},
      .import = oracle::importing_in(precision_named(job.precision), import_model)};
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
                           std::span<const Module> modules, const VerifyRequest& request,
                           const SizeValues& sizes) {
  Console::status("verifying what lies between the tasks");
  const Plan plan =
      plan_for_device(job.model, job.parts.calls, modules,
                      job.target.is_gpu() ? MemoryReuse::Never : MemoryReuse::ByLifetime);
  VerifiedPart part = {.name = "between the tasks",
                       .equivalence = verify_between(history, job.model, job.parts, modules, plan,
                                                     with_fresh_keys(request.job, sizes)),
                       .is_task = false};
  if (part.equivalence.holds()) return part;
  const OnnxModel onnx = read_onnx(request.job.file);
  const ImportOptions given = shaped_at(import_options(onnx, request.job), job.model, sizes);
  seek_data_set(part, onnx, fuzz::plausible_data_sets(onnx, given), request);
  return part;
}

/// The shapes of their inputs are fixed.
VerifiedPart compare_formulas(const Model& first, const Model& second,
                              const VerifyRequest& request) {
  if (depends_on_data(first) || depends_on_data(second)) {
    return {request.job.file,
            {Equivalence::Verdict::Unknown,
             "two models cannot be shown alike where data decides a size, a branch or a loop"}};
  }
  const auto [ours, theirs] = oracle::side_by_side(first, second);
  // A .tile file could not list more, within the limit on its size.
  constexpr int64_t most_listed = 1 << 21;
  int64_t listed = 0;
  for (const Tensor& tensor : ours.tensors)
    listed += tensor.definition ? 0 : element_count(tensor.shape);
  oracle::EquivalenceOptions options = with_fresh_keys(request.job);
  if (listed > most_listed) options.seconds_for_a_witness = 0;
  return saving(request.job.file, verify_same(ours, theirs, options), request);
}

Verification verify_models(const VerifyRequest& request, const std::string& other_file) {
  const OnnxModel onnx = read_onnx(request.job.file);
  const OnnxModel other = read_onnx(other_file);
  const ImportOptions given = import_options(onnx, request.job);
  const ImportOptions other_given = import_options(other, request.job);
  const Model open = import_model(onnx, given);
  return at_each(open, sizes_to_cover(open, usual_blocks), [&](const SizeValues& sizes) {
    const ImportOptions shaped = shaped_at(given, open, sizes);
    const Model second = import_model(other, shaped_at(other_given, open, sizes));
    VerifiedPart part =
        compare_formulas(sizes.empty() ? open : import_model(onnx, shaped), second, request);
    if (part.equivalence.holds() || part.saved) return std::vector{part};

    std::vector<DataSet> sets = fuzz::plausible_data_sets(onnx, shaped);
    try {
      oracle::NativeModel code(second);
      for (DataSet& set : sets) set.outputs = code.run(set.inputs);
    } catch (const InputError&) {
      return std::vector{part};
    }
    seek_data_set(part, onnx, sets, request);
    return std::vector{part};
  });
}

}  // namespace

Verification verify_job(const VerifyRequest& request) {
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

  std::set<int64_t> tiles;
  for (const Module& module : modules) {
    if (!module.kernel.sizes.empty())
      std::ranges::copy(oracle::tile_sizes(module.schedule.program()),
                        std::inserter(tiles, tiles.end()));
  }
  const auto on_task = [&](size_t done) { Console::status("verifying task", done, tasks.size()); };
  const SizeValues first =
      job.inputs.empty() && (!job.tile || job.tile->sizes.empty()) ? SizeValues() : job.sizes;
  return at_each(
      job.model, sizes_to_cover(job.model, std::vector(tiles.begin(), tiles.end()), first),
      [&](const SizeValues& sizes) {
        std::vector<VerifiedPart> parts;
        for (Equivalence& found :
             oracle::verify_tasks(tasks, modules, with_fresh_keys(request.job, sizes), on_task))
          parts.push_back(saving(tasks[parts.size()].name, std::move(found), request));
        if (history) parts.push_back(between_tasks(*history, job, modules, request, sizes));
        return parts;
      });
}

Verification verify_pair(const VerifyRequest& request, const std::string& other) {
  const JobArguments& job = request.job;
  if (!job.database.empty() || !job.target.empty() || !job.skipped_passes.empty() ||
      !request.plant.name.empty() || lowers_precision(job))
    throw InputError(
        "--same-as compares two workloads and compiles nothing, so it takes no --db, --target, "
        "--precision, --skip-pass or --plant");
  const bool is_model = extension_of(job.file) == ".onnx";
  if (is_model != (extension_of(other) == ".onnx"))
    throw InputError("--same-as compares two .tile files or two models, not one of each");
  Console::status("verifying");
  if (is_model) return verify_models(request, other);
  if (!job.inputs.empty()) throw InputError("with --same-as, --input is for ONNX models");
  Model ours = whole_model(load_tile(job.file).tile.workload);
  const Workload theirs = load_tile(other).tile.workload;
  narrow_sizes(ours, job.shapes);
  for (const auto& [name, size] : sizes_of(theirs)) {
    if (!sizes_of(ours.workload).contains(name))
      throw InputError(fmt::format("only {} has the size {}", other, name));
  }
  return at_each(ours, sizes_to_cover(ours, usual_blocks), [&](const SizeValues& sizes) {
    return std::vector{
        saving(job.file, verify_same(ours.workload, theirs, with_fresh_keys(job, sizes)), request)};
  });
}

}  // namespace tilesmith::cli
