// ONNX models: valid graphs through the graph passes or before the second reading, and damaged ones
// through the importer. A case is a model's file.

#include "fuzz/graph/case_file.h"
#include "fuzz/graph/damage.h"
#include "fuzz/graph/data_sets.h"
#include "fuzz/graph/generate.h"
#include "fuzz/graph/listing.h"
#include "fuzz/graph/open_dimensions.h"
#include "fuzz/graph/random_tuning.h"
#include "fuzz/graph/spellings.h"
#include "fuzz/reading/second_reading.h"
#include "fuzz/reduce/reduce.h"
#include "fuzz/tiles.h"
#include "ir/sizes.h"
#include "onnx/import.h"
#include "oracle/check/models/check_model.h"
#include "oracle/check/models/model_path.h"
#include "oracle/check/models/rounded_import.h"
#include "oracle/semantics/reference.h"
#include "support/text/encoding.h"

namespace tilesmith::fuzz {
namespace {

/// A damaged model that takes more than this is cut into tasks, but not run.
constexpr int64_t most_work_run = 1 << 16;

/// Whether a case is among one in `count`. Its bytes alone decide that.
bool is_sampled(std::string_view bytes, uint64_t count) {
  return mix_text(0, bytes) % count == 0;
}

enum class Dimensions : uint8_t { Fixed, SomeOpen };

std::string model_case(const OnnxModel& onnx, Dimensions dimensions, Choices& choices) {
  const bool opens = dimensions == Dimensions::SomeOpen && choices.chance(1, 3);
  return encode_onnx(opens ? with_open_dimensions(choices, onnx) : onnx);
}

template <Mix mix = Mix::Networks, Dimensions dimensions = Dimensions::SomeOpen>
std::string generate_model_case(Choices& choices, Context& /*context*/) {
  return model_case(generate_graph(choices, mix), dimensions, choices);
}

template <Mix mix = Mix::Networks, Dimensions dimensions = Dimensions::SomeOpen>
std::string mutate_model_case(std::string_view bytes, Choices& choices, Context& context) {
  // The readers take so long that each case should be new in every node.
  if (mix == Mix::Operators && choices.chance(3, 4))
    return generate_model_case<mix, dimensions>(choices, context);
  try {
    return model_case(mutate_graph(choices, decode_case(bytes), mix), dimensions, choices);
  } catch (const InputError&) {
    return generate_model_case<mix, dimensions>(choices, context);
  }
}

/// The basic ones and a few more, which the opset picks so that they stay while a graph is reduced.
std::vector<ValueStyle> styles_for(const OnnxModel& onnx, const Context& context, size_t more) {
  std::vector styles(value_styles.begin(), value_styles.end());
  const auto others = std::span(styles).subspan(basic_styles);
  std::ranges::rotate(others, others.begin() + (std::abs(onnx.opset) % std::ssize(others)));
  if (!context.exhaustive) styles.resize(basic_styles + more);
  return styles;
}

void add_reference_outputs(const OnnxModel& onnx, std::vector<DataSet>& sets) {
  for (DataSet& set : sets) {
    if (set.outputs) continue;
    set.outputs = reference_outputs(onnx, set.inputs);
    if (set.outputs) set.origin = Origin::Reference;
  }
}

/// The reducer's edits can leave a small graph with a loop that all but never ends. That is no hang
/// of Tilesmith's, and waiting for it would take most of a reduction.
void drop_endless_sets(const OnnxModel& onnx, std::vector<DataSet>& sets) try {
  constexpr int64_t small_graph = 1 << 18;
  const auto nests = [](const OnnxNode& node) {
    return node.op == "Loop" || node.op == "If" || node.op == "Scan";
  };
  if (std::ranges::none_of(onnx.nodes, nests)) return;
  const Model model = import_model(onnx);
  if (!has_loop(model.exits) ||
      oracle::iteration_count(at_sizes(model.workload, with_small_sizes(model))) > small_graph)
    return;
  std::vector<DataSet> ending;
  for (const DataSet& set : sets) {
    if (oracle::path_of(model, set.inputs, 256 * small_graph).end !=
        oracle::ModelPath::End::TooLong)
      ending.push_back(set);
  }
  sets = std::move(ending);
} catch (const InputError&) {
  return;  // The check meets the same error.
}

std::optional<Failure> check_graph(OnnxModel onnx, bool exports, Context& context,
                                   GraphOptions passes = {}, Precision precision = Precision::F32) {
  // As for `schedule`, one case in nine is optimized in full.
  const bool is_optimized = context.exhaustive || (onnx.opset + std::ssize(onnx.nodes)) % 9 == 0;
  const Variant& variant = use_variant(
      context, {.cpu = cpu_numbered(static_cast<uint64_t>(onnx.opset)),
                .optimization = is_optimized ? Optimization::Full : Optimization::Minimal,
                .threads = 2});
  passes.after_pass = context.plant.after_graph_pass;
  std::vector<DataSet> sets = data_sets_of_case(onnx, styles_for(onnx, context, 1));
  drop_endless_sets(onnx, sets);
  if (precision != Precision::F32) {
    for (DataSet& set : sets) set.outputs.reset();
  } else if (has_open_inputs(onnx)) {
    context.counters.count("open dimensions");
    // The import with open dimensions is also held to those with fixed ones.
    add_reference_outputs(onnx, sets);
  }
  const Verdict verdict =
      check_model(onnx, sets,
                  {.import = oracle::importing_in(precision, context.plant.import),
                   .optimizations = {variant.optimization.value_or(Optimization::Full)},
                   .threads = variant.threads,
                   .cpu = variant.cpu,
                   .export_models = exports,
                   .runner = runner_of(context),
                   .on_activity = context.on_phase,
                   .on_device = context.on_device},
                  passes);
  count(context.counters, verdict);
  return failure_of(verdict, context);
}

/// An export takes several times as long as all the rest, so one case in `count` has it.
bool is_exported(std::string_view bytes, uint64_t count, const Context& context) {
  return context.blame_sought.empty() ? context.exhaustive || is_sampled(bytes, count)
                                      : context.blame_sought == "export";
}

std::optional<Failure> run_model_case(std::string_view bytes, Context& context) {
  const OnnxModel onnx = decode_case(bytes);
  context.counters.observe("nodes", std::ssize(onnx.nodes));
  for (const OnnxNode& node : onnx.nodes) context.counters.count("operator/" + printable(node.op));
  return check_graph(onnx, is_exported(bytes, 16, context), context);
}

bool has_products_to_round(std::string_view bytes) try {
  const Workload model = import_model(decode_case(bytes)).workload;
  return with_precision(model, Precision::BF16).tensors.size() > model.tensors.size();
} catch (const InputError&) {
  return false;
}

std::string generate_rounded(Choices& choices, Context& context) {
  std::string bytes = generate_model_case<>(choices, context);
  for (int tries = 0; tries < 16 && !has_products_to_round(bytes); ++tries)
    bytes = generate_model_case<>(choices, context);
  return bytes;
}

std::string mutate_rounded(std::string_view bytes, Choices& choices, Context& context) {
  const std::string mutated = mutate_model_case<>(bytes, choices, context);
  return has_products_to_round(mutated) ? mutated : generate_rounded(choices, context);
}

std::optional<Failure> run_rounded(std::string_view bytes, Context& context) {
  return check_graph(decode_case(bytes), is_exported(bytes, 16, context), context, {},
                     Precision::BF16);
}

std::optional<Failure> run_tuned(std::string_view bytes, Context& context) {
  const OnnxModel onnx = decode_case(bytes);
  const auto tune = [&](Workload& model, Partition& parts, const PassNames& skipped) {
    tune_at_random(onnx.opset, context.counters, model, parts, skipped);
  };
  return check_graph(onnx, is_exported(bytes, 4, context), context, {.tune = tune});
}

std::optional<Failure> run_readers(std::string_view bytes, Context& context) {
  OnnxModel onnx = decode_case(bytes);
  use_variant(context, {.optimization = Optimization::Minimal});
  const std::vector<DataSet> sets = data_sets_of_case(onnx, styles_for(onnx, context, 3));
  const Verdict verdict = read_again(onnx, sets, context);
  count(context.counters, verdict);
  return failure_of(verdict, context);
}

std::optional<Failure> run_spellings(std::string_view bytes, Context& /*context*/) {
  const std::optional<std::string> fault = misread_spelling(bytes);
  return fault ? std::optional(Failure{"misread", "import", *fault}) : std::nullopt;
}

std::string listing(std::string_view bytes) {
  return listing_of(decode_case(bytes));
}

void write_folder(std::string_view bytes, const ScratchFolder& folder) {
  const OnnxModel whole = decode_case(bytes);
  OnnxModel onnx = whole;
  std::vector<DataSet> sets = data_sets_of_case(onnx);
  // First without outputs, for a model that the importer fails on.
  write_test_folder(folder, whole, sets);
  add_reference_outputs(onnx, sets);
  write_test_folder(folder, whole, sets);
}

std::string generate_damaged(Choices& choices, Context& context) {
  return damage(choices, generate_model_case<>(choices, context));
}

std::string damage_more(std::string_view bytes, Choices& choices, Context& /*context*/) {
  return damage(choices, std::string(bytes));
}

bool is_small(const Workload& workload) {
  int64_t elements = 0;
  for (const Tensor& tensor : workload.tensors)
    elements += std::min(element_count(tensor.shape), most_work_run);
  return elements < most_work_run && oracle::iteration_count(workload) < most_work_run;
}

/// The importer may reject any model as bad input. What it accepts must make valid tasks.
std::optional<Failure> run_damaged(std::string_view bytes, Context& context) {
  OnnxModel onnx;
  Model model;
  try {
    onnx = decode_case(bytes);
    model = import_model(onnx);
  } catch (const InputError&) {
    context.counters.count("verdict/rejected");
    return std::nullopt;
  }
  context.counters.count("verdict/accepted");
  const bool is_sought =
      context.exhaustive || !context.blame_sought.empty() || is_sampled(bytes, 16);
  // A damaged loop may never end, and damaged data may ask for any size.
  if (is_sought && !depends_on_data(model) && is_small(model.workload))
    return check_graph(onnx, false, context);
  optimize(model, {.skipped = {"constant-folding"}});
  return std::nullopt;
}

}  // namespace

extern const FuzzTarget graph_target = {
    .name = "graph",
    .summary = "ONNX graphs: the reference on the imported graph against the optimized one",
    .extension = ".onnx",
    .share = 20,
    .has_comments = false,
    .command = "check --export",
    .generate = generate_model_case<>,
    .mutate = mutate_model_case<>,
    .run = run_model_case,
    .reduce = reduce_graph,
    .listing = listing,
    .write_folder = write_folder,
};

extern const FuzzTarget import_target = {
    .name = "import",
    .summary = "ONNX graphs, node by node, against ONNX's evaluator in f64 and ONNX Runtime",
    .extension = ".onnx",
    .share = 20,
    .has_comments = false,
    .needs_second_reading = true,
    .generate = generate_model_case<Mix::Operators>,
    .mutate = mutate_model_case<Mix::Operators>,
    .run = run_readers,
    .reduce = reduce_graph,
    .listing = listing,
};

extern const FuzzTarget spelling_target = {
    .name = "spelling",
    .summary = "ONNX files in other spellings, which must import alike, and with certain mistakes",
    .extension = ".onnx",
    .share = 2,
    .has_comments = false,
    .generate = generate_model_case<Mix::Operators, Dimensions::Fixed>,
    .mutate = mutate_model_case<Mix::Operators, Dimensions::Fixed>,
    .run = run_spellings,
    .reduce = reduce_graph,
    .listing = listing,
};

extern const FuzzTarget tuned_graph_target = {
    .name = "tuned-graph",
    .summary = "ONNX graphs under random plans of layouts and partly filled tuning databases",
    .extension = ".onnx",
    .share = 15,
    .has_comments = false,
    .generate = generate_model_case<>,
    .mutate = mutate_model_case<>,
    .run = run_tuned,
    .reduce = reduce_graph,
    .listing = listing,
    .write_folder = write_folder,
};

extern const FuzzTarget bf16_graph_target = {
    .name = "bf16-graph",
    .summary = "ONNX graphs with products, under --precision bf16",
    .extension = ".onnx",
    .share = 5,
    .has_comments = false,
    .command = "check --export --precision bf16",
    .generate = generate_rounded,
    .mutate = mutate_rounded,
    .run = run_rounded,
    .reduce = reduce_graph,
    .listing = listing,
    .write_folder = write_folder,
};

extern const FuzzTarget onnx_parser_target = {
    .name = "parse-onnx",
    .summary = "Damaged ONNX models: reader, importer and the validity of its tasks",
    .extension = ".onnx",
    .share = 5,
    .has_comments = false,
    .generate = generate_damaged,
    .mutate = damage_more,
    .run = run_damaged,
    .reduce = reduce_graph,
    .listing = listing,
};

}  // namespace tilesmith::fuzz
