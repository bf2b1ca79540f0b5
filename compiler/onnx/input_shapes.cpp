#include "onnx/input_shapes.h"

#include <fmt/format.h>

#include <algorithm>

#include "onnx/import.h"
#include "support/text/encoding.h"

namespace tilesmith {
namespace {

using Symbols = std::map<std::string, int64_t>;

/// As in `f32[batch, 3, ?]`.
std::string declaration(const OnnxInput& input) {
  if (!input.shape) return fmt::format("{}[...]", to_string(input.type));
  std::vector<std::string> dimensions;
  for (const auto& [extent, symbol] : *input.shape) {
    dimensions.push_back(extent           ? std::to_string(*extent)
                         : symbol.empty() ? "?"
                                          : printable(symbol));
  }
  return fmt::format("{}[{}]", to_string(input.type), fmt::join(dimensions, ", "));
}

/// Checks a given type and shape against the declared ones, and notes the symbols that they fix.
void unify(const OnnxInput& input, Type type, const Shape& shape, Symbols& symbols) {
  if (!fits(input, type, shape)) {
    throw InputError(fmt::format("the model takes {}, but {} was given", declaration(input),
                                 to_string(type, shape)));
  }
  if (!input.shape) return;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const std::string& symbol = (*input.shape)[axis].symbol;
    // Some exporters give every open dimension the symbol `?`.
    if (symbol.empty() || symbol == "?") continue;
    if (const int64_t fixed = symbols.emplace(symbol, shape[axis]).first->second;
        fixed != shape[axis]) {
      throw InputError(
          fmt::format("the dimension {:?} is given as {} and as {}", symbol, fixed, shape[axis]));
    }
  }
}

std::optional<Shape> given_shape(const OnnxInput& input, const ImportOptions& options,
                                 Symbols& symbols) {
  std::optional<Shape> shape;
  if (const auto given = options.shapes.find(input.name); given != options.shapes.end()) {
    shape = given->second;
    unify(input, input.type, *shape, symbols);
  }
  if (const auto given = options.inputs.find(input.name); given != options.inputs.end()) {
    const Array& values = given->second;
    if (shape && *shape != values.shape()) {
      throw InputError(fmt::format("--shape says [{}], but {} was given", fmt::join(*shape, ", "),
                                   to_string(values.type(), values.shape())));
    }
    shape = values.shape();
    unify(input, values.type(), *shape, symbols);
  }
  return shape;
}

Shape declared_shape(const OnnxInput& input, const Symbols& symbols) {
  const auto open = [&] {
    return InputError(fmt::format("{} has open dimensions: fix them with --shape {}=N,N,...",
                                  declaration(input), printable(input.name)));
  };
  if (!input.shape) throw open();
  Shape shape;
  for (const auto& [extent, symbol] : *input.shape) {
    if (!extent && !symbols.contains(symbol)) throw open();
    shape.push_back(extent ? *extent : symbols.at(symbol));
  }
  return shape;
}

void require_input(const OnnxModel& onnx, const std::string& name) {
  if (std::ranges::count(onnx.inputs, name, &OnnxInput::name) == 0) {
    throw InputError(fmt::format("the model has no input {:?}", name));
  }
}

}  // namespace

bool fits(const OnnxInput& declared, Type type, const Shape& shape) {
  const auto allows = [](const Dimension& dimension, int64_t extent) {
    return dimension.extent.value_or(extent) == extent;
  };
  return type == declared.type &&
         (!declared.shape || std::ranges::equal(*declared.shape, shape, allows));
}

void require_as_declared(const OnnxInput& output, Type type, const Shape& shape) {
  if (fits(output, type, shape)) return;
  throw InputError(fmt::format("the output {:?} is declared as {}, but the graph makes {}",
                               output.name, declaration(output), to_string(type, shape)));
}

std::vector<FixedInput> fix_inputs(const OnnxModel& onnx, const ImportOptions& options) {
  for (const auto& [name, shape] : options.shapes) require_input(onnx, name);
  for (const auto& [name, values] : options.inputs) require_input(onnx, name);
  const auto subject = [](const OnnxInput& input) { return fmt::format("input {:?}", input.name); };

  Symbols symbols;
  std::map<std::string, std::optional<Shape>> given;
  for (const OnnxInput& input : onnx.inputs) {
    given[input.name] = about(subject(input), [&] { return given_shape(input, options, symbols); });
  }
  std::vector<FixedInput> inputs;
  for (const OnnxInput& input : onnx.inputs) {
    if (onnx.initializers.contains(input.name) && !options.inputs.contains(input.name)) continue;
    about(subject(input), [&] {
      const Shape shape = given[input.name] ? *given[input.name] : declared_shape(input, symbols);
      element_count(shape);
      inputs.push_back({.name = input.name, .type = input.type, .shape = shape});
    });
  }
  return inputs;
}

}  // namespace tilesmith
