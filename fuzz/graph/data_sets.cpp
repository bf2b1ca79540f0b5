#include "fuzz/graph/data_sets.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "fuzz/graph/open_dimensions.h"
#include "graph/model_inputs.h"
#include "graph/passes.h"
#include "ir/sizes.h"
#include "onnx/import.h"
#include "onnx/input_shapes.h"
#include "oracle/check/answers.h"
#include "oracle/check/models/model_path.h"
#include "support/choices.h"

namespace tilesmith::fuzz {
namespace {

double middle_of(const oracle::Enclosure& range) {
  if (!range.has_numbers()) return NAN;
  return range.has_infinity() ? range.high : std::midpoint(range.low, range.high);
}

/// Beyond this many iterations, each data set costs seconds.
constexpr int64_t real_size = int64_t{1} << 25;

std::string embedded_name(size_t set, std::string_view kind, std::string_view tensor = {}) {
  return fmt::format("test_data_set_{}/{}/{}", set, kind, tensor);
}

Arrays take_embedded(OnnxModel& onnx, const std::string& prefix) {
  Arrays taken;
  auto next = onnx.initializers.lower_bound(prefix);
  while (next != onnx.initializers.end() && next->first.starts_with(prefix)) {
    taken.emplace(next->first.substr(prefix.size()), next->second);
    next = onnx.initializers.erase(next);
  }
  return taken;
}

/// Nothing for a model that the importer fails on. Running it meets the same error.
std::optional<Model> imported(const OnnxModel& onnx, const ImportOptions& given) try {
  return import_model(onnx, given);
} catch (const std::exception&) {
  return std::nullopt;
}

std::map<std::string, int64_t> index_limits(const OnnxModel& onnx, const ImportOptions& given) {
  const std::optional<Model> model = imported(onnx, given);
  return model ? tilesmith::index_limits(*model) : std::map<std::string, int64_t>();
}

std::vector<DataSet> generated(const OnnxModel& onnx, std::span<const ValueStyle> styles,
                               const ImportOptions& given, bool has_masks) {
  const std::vector<FixedInput> inputs = fix_inputs(onnx, given);
  const std::map<std::string, int64_t> limits = index_limits(onnx, given);
  std::vector<DataSet> sets;
  for (const ValueStyle style : styles) {
    DataSet& set = sets.emplace_back(fmt::format("on {} values", to_string(style)), given.inputs);
    set.is_balanced = is_balanced(style);
    for (const auto& [name, type, shape] : inputs) {
      const uint64_t seed = mix_text(0, name);
      const uint64_t own_seed = mix(seed, static_cast<uint64_t>(style));
      if (limits.contains(name) && style != ValueStyle::Extreme) {
        set.inputs.emplace(name,
                           generate_indices(type, shape, limits.at(name), !has_masks, own_seed));
      } else if (has_masks && is_integer(type) && size_of(type) >= 4) {
        set.inputs.emplace(name, generate_indices(type, shape, 2, false, own_seed));
      } else {
        set.inputs.emplace(name, generate_values(type, shape, style, seed));
      }
    }
  }
  return sets;
}

/// The generator has made sure only of the sizes that the seed 0 draws.
ImportOptions shaped_for(ValueStyle style, const ImportOptions& given, const Model& model) try {
  return with_drawn_shapes(given, model, static_cast<uint64_t>(style));
} catch (const InputError&) {
  return with_drawn_shapes(given, model, 0);
}

}  // namespace

std::vector<DataSet> generate_data_sets(const OnnxModel& onnx, std::span<const ValueStyle> styles,
                                        const ImportOptions& given) {
  if (!has_open_inputs(onnx, given)) return generated(onnx, styles, given, /*has_masks=*/false);
  const Model model = import_model(onnx, given);
  std::vector<DataSet> sets;
  sets.reserve(styles.size());
  for (const ValueStyle style : styles) {
    const ImportOptions shaped = shaped_for(style, given, model);
    sets.push_back(generated(onnx, {&style, 1}, shaped, /*has_masks=*/false).front());
  }
  return sets;
}

std::vector<DataSet> plausible_data_sets(const OnnxModel& onnx, const ImportOptions& given) {
  constexpr std::array styles = {ValueStyle::Real, ValueStyle::Whole};
  if (!has_open_inputs(onnx, given)) return generated(onnx, styles, given, /*has_masks=*/true);
  // Beyond one vector and with a rest, and then as small as can be.
  constexpr int64_t affordable = int64_t{1} << 33;
  const Model model = import_model(onnx, given);
  const SizeValues usual = usual_sizes(model);
  const ImportOptions odd = with_shapes(
      given, model, [&](Expr size) { return usual.at(size.name()) == 1 ? 2 : 33; }, affordable);
  const ImportOptions least = with_shapes(given, model, [](Expr) { return 1; }, affordable);
  std::vector<DataSet> sets = generated(onnx, styles, odd, /*has_masks=*/true);
  if (least.shapes == odd.shapes) return sets;
  for (DataSet& set : generated(onnx, styles, least, /*has_masks=*/true)) {
    set.name += " of the least shapes";
    sets.push_back(std::move(set));
  }
  return sets;
}

void embed_data_sets(OnnxModel& onnx, std::span<const DataSet> sets) {
  for (size_t set = 0; set < sets.size(); ++set) {
    for (const auto& [name, values] : sets[set].inputs)
      onnx.initializers.emplace(embedded_name(set, "input", name), values);
    if (!sets[set].outputs || sets[set].origin != Origin::Runtime) continue;
    for (const auto& [name, values] : *sets[set].outputs)
      onnx.initializers.emplace(embedded_name(set, "output", name), values);
  }
}

std::vector<DataSet> take_data_sets(OnnxModel& onnx) {
  const auto is_stale = [&](const auto& entry) {
    const auto input = std::ranges::find(onnx.inputs, entry.first, &OnnxInput::name);
    return input == onnx.inputs.end() || !fits(*input, entry.second.type(), entry.second.shape());
  };
  for (std::vector<DataSet> sets;;) {
    DataSet set = {fmt::format("test_data_set_{}", sets.size()),
                   take_embedded(onnx, embedded_name(sets.size(), "input"))};
    const Arrays outputs = take_embedded(onnx, embedded_name(sets.size(), "output"));
    if (set.inputs.empty() && outputs.empty()) return sets;
    std::erase_if(set.inputs, is_stale);
    if (!outputs.empty()) set.outputs = outputs;
    sets.push_back(std::move(set));
  }
}

std::vector<DataSet> data_sets_of_case(OnnxModel& onnx, std::span<const ValueStyle> styles) {
  std::vector<DataSet> sets = take_data_sets(onnx);
  for (DataSet& set : sets)
    set.inputs = plausible_data_sets(onnx, {.inputs = set.inputs})[0].inputs;
  if (!sets.empty()) return sets;
  const std::optional<Model> model = imported(onnx, {});
  const bool is_real = model && oracle::iteration_count(at_sizes(
                                    model->workload, with_small_sizes(*model))) > real_size;
  return is_real ? plausible_data_sets(onnx) : generate_data_sets(onnx, styles);
}

std::optional<Arrays> reference_outputs(const OnnxModel& onnx, const Arrays& inputs) {
  std::optional<Model> whole = imported(onnx, {.inputs = inputs});
  if (!whole) return std::nullopt;
  for (const GraphPass& pass : graph_passes()) {
    if (pass.changes_rounding) whole->workload = pass.rewrite(std::move(whole->workload));
  }
  const oracle::Latitude latitude = {.adds_in_blocks = true};
  const oracle::ModelPath path = oracle::path_of(*whole, inputs, real_size, latitude);
  if (path.end != oracle::ModelPath::End::Reached) return std::nullopt;
  if (path.has_stack_of_no_rows && has_open_inputs(onnx)) return std::nullopt;
  const Model& model = path.model;
  const oracle::Answers answers(model.workload, path.values, INT64_MAX, Shape(), latitude);
  Arrays outputs;
  for (const auto& [name, tensor] : model.outputs) {
    Array output(model.workload[tensor].type, model.workload[tensor].shape);
    for (int64_t offset = 0; offset < output.size(); ++offset) {
      const oracle::Expected& expected = answers.at(tensor, offset);
      if (is_float(output.type())) {
        output.set_float(offset, middle_of(std::get<oracle::Enclosure>(expected)));
      } else {
        output.set_int(offset, std::get<oracle::Integer>(expected).value);
      }
    }
    outputs.emplace(name, output);
  }
  return outputs;
}

}  // namespace tilesmith::fuzz
