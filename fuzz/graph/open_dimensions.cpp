#include "fuzz/graph/open_dimensions.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "graph/model_inputs.h"
#include "ir/sizes.h"
#include "onnx/input_shapes.h"
#include "oracle/check/models/check_model.h"
#include "oracle/semantics/reference.h"

namespace tilesmith::fuzz {
namespace {

/// Of a generated graph, at the sizes of one data set.
constexpr int64_t most_drawn_iterations = 120'000;

/// The elements of the inputs count too: they have to be made.
double work_at(const Model& model, const SizeValues& sizes) {
  const Workload fixed = at_sizes(model.workload, with_small_sizes(model, sizes));
  auto work = static_cast<double>(oracle::iteration_count(fixed));
  for (const Port& input : model.inputs)
    work += static_cast<double>(element_count(fixed[input.tensor].shape));
  return work;
}

/// Opens one dimension, and mostly all others of its extent.
OnnxModel with_one_more_open(Choices& choices, OnnxModel onnx, int number) {
  std::vector<Dimension*> fixed;
  for (OnnxInput& input : onnx.inputs) {
    for (Dimension& dimension : input.shape.value()) {
      if (dimension.extent > (choices.chance(1, 4) ? 0 : 1)) fixed.push_back(&dimension);
    }
  }
  if (fixed.empty()) return onnx;
  Dimension* chosen = choices.pick(fixed);
  const int64_t extent = chosen->extent.value();
  const bool is_alone = extent == 1 || choices.chance(1, 8);
  // With several names, it is the importer that has to find them equal.
  const bool has_one_name = choices.chance(3, 4);
  for (int other = 0; Dimension* dimension : fixed) {
    if (dimension->extent != extent || (is_alone && dimension != chosen)) continue;
    *dimension = {.symbol = has_one_name ? fmt::format("d{}", number)
                                         : fmt::format("d{}_{}", number, other++)};
  }
  return onnx;
}

size_t open_input_sizes(const Model& model) {
  Sizes sizes;
  for (const Port& input : model.inputs) {
    for (const Expr length : model.workload[input.tensor].open_shape) collect_sizes(length, sizes);
  }
  return sizes.size();
}

}  // namespace

bool has_open_inputs(const OnnxModel& onnx, const ImportOptions& given) {
  return std::ranges::any_of(onnx.inputs, [&](const OnnxInput& input) {
    return has_open_dimension(input) && !given.inputs.contains(input.name) &&
           !given.shapes.contains(input.name);
  });
}

OnnxModel with_open_dimensions(Choices& choices, OnnxModel onnx) {
  size_t sizes = 0;
  for (int number = 0, count = choices.pick({2, 3, 4, 6}); number < count && sizes < 3; ++number) {
    const OnnxModel opened = with_one_more_open(choices, onnx, number);
    try {
      const Model model = import_model(opened);
      const size_t more = open_input_sizes(model);
      // A dimension that the weights fix is worth a try now and then.
      if (more <= sizes && !choices.chance(1, 8)) continue;
      with_drawn_shapes({}, model, 0);
      sizes = more;
      onnx = opened;
    } catch (const InputError&) {
      continue;  // Some operator has to know that extent.
    } catch (const std::exception&) {
      return opened;  // Running the case meets the same error, and reports it.
    }
  }
  return onnx;
}

OnnxModel with_fixed_dimensions(OnnxModel onnx) {
  if (!has_open_inputs(onnx)) return onnx;
  for (const auto& [name, type, shape] :
       fix_inputs(onnx, with_drawn_shapes({}, import_model(onnx), 0)))
    *std::ranges::find(onnx.inputs, name, &OnnxInput::name) = declaration_of(name, type, shape);
  return onnx;
}

SizeValues with_small_sizes(const Model& model, SizeValues sizes) {
  for (const Expr size : sizes_of(model))
    sizes.emplace(size.name(), std::clamp<int64_t>(3, size.least(), size.most()));
  return sizes;
}

ImportOptions with_shapes(ImportOptions given, const Model& model,
                          const std::function<int64_t(Expr size)>& wish, int64_t most_work) {
  SizeValues sizes;
  SizeValues least;
  for (const Expr size : sizes_of(model)) {
    if (depends_on_data(model, size)) continue;
    sizes[size.name()] = std::clamp(wish(size), size.least(), size.most());
    least[size.name()] = std::max<int64_t>(size.least(), 1);
  }
  const auto spare = [&](const auto& size) { return size.second - least.at(size.first); };
  while (!sizes.empty() && work_at(model, sizes) > static_cast<double>(most_work)) {
    const auto largest = std::ranges::max_element(sizes, {}, spare);
    if (spare(*largest) <= 0) break;
    largest->second -= (spare(*largest) + 1) / 2;
  }
  std::optional<SizeValues> accepted = accepted_near(model, sizes);
  if (!accepted) accepted = accepted_near(model, least);
  if (!accepted) throw InputError("no sizes were found that the model accepts: give --shape");
  for (const auto& [name, tensor] : model.inputs) {
    if (!given.inputs.contains(name))
      given.shapes[name] = shape_at(model.workload[tensor], *accepted);
  }
  return given;
}

ImportOptions with_drawn_shapes(const ImportOptions& given, const Model& model, uint64_t seed) {
  const auto wish = [&](Expr size) {
    Choices choices(mix_text(seed, with_labels(model, size)));
    if (choices.chance(1, 5)) return size.least();
    return choices.pick<int64_t>({1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 65, 130});
  };
  return with_shapes(given, model, wish, most_drawn_iterations);
}

}  // namespace tilesmith::fuzz
