#include "fuzz/graph/data_sets.h"

#include <fmt/core.h>

#include <numeric>

#include "graph/input_shapes.h"
#include "oracle/answers.h"
#include "oracle/imported_model.h"
#include "support/choices.h"

namespace tilesmith::fuzz {
namespace {

double middle_of(const oracle::Enclosure& range) {
  if (!range.has_numbers()) return NAN;
  return range.has_infinity() ? range.high : std::midpoint(range.low, range.high);
}

}  // namespace

std::vector<DataSet> generate_data_sets(const OnnxModel& onnx) {
  std::vector<DataSet> sets;
  for (const ValueStyle style : value_styles) {
    DataSet& set = sets.emplace_back(fmt::format("on {} values", to_string(style)));
    for (const auto& [name, type, shape] : fix_inputs(onnx, {})) {
      const uint64_t seed = mix_text(0, name);
      set.inputs.emplace(name, generate_values(type, shape, style, seed));
    }
  }
  return sets;
}

Arrays reference_outputs(const OnnxModel& onnx, const Arrays& inputs) {
  Model model = import_model(onnx, {.inputs = inputs});
  for (const GraphPass& pass : graph_passes()) {
    if (pass.changes_rounding) model.workload = pass.rewrite(std::move(model.workload));
  }
  const Arrays values = oracle::given_values(model, inputs);
  const oracle::Answers answers(model.workload, values);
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
