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

std::string dimension_name(const OnnxInput& input, size_t axis) {
  const std::string& symbol = (*input.shape)[axis].symbol;
  // Some exporters give every open dimension the symbol `?`.
  return symbol.empty() || symbol == "?" ? fmt::format("{}.{}", input.name, axis) : symbol;
}

/// Checks a given type and shape against the declared ones, and notes the symbols that they fix.
void unify(const OnnxInput& input, Type type, const Shape& shape, Symbols& symbols) {
  if (!fits(input, type, shape)) {
    throw InputError(fmt::format("the model takes {}, but {} was given", declaration(input),
                                 to_string(type, shape)));
  }
  if (!input.shape) return;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if ((*input.shape)[axis].extent) continue;
    const std::string symbol = dimension_name(input, axis);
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

InputError left_open(const OnnxInput& input) {
  return InputError(fmt::format("{} has open dimensions: fix them with --shape {}=N,N,...",
                                declaration(input), printable(input.name)));
}

std::vector<Dimension> declared_shape(const OnnxInput& input, const Symbols& symbols) {
  if (!input.shape) throw left_open(input);
  std::vector<Dimension> shape = *input.shape;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    auto& [extent, symbol] = shape[axis];
    if (extent) continue;
    symbol = dimension_name(input, axis);
    if (symbols.contains(symbol)) extent = symbols.at(symbol);
  }
  return shape;
}

std::string subject(const std::string& input) {
  return fmt::format("input {:?}", input);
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

void require_as_declared(const OnnxInput& output, Type type, const Extents& shape) {
  const auto allows = [](const Dimension& dimension, const Extent& extent) {
    return !dimension.extent || extent.is_open() || extent == *dimension.extent;
  };
  if (type == output.type && (!output.shape || std::ranges::equal(*output.shape, shape, allows)))
    return;
  throw InputError(fmt::format("the output {:?} is declared as {}, but the graph makes {}",
                               output.name, declaration(output), to_string(type, shape)));
}

std::vector<std::string> open_dimensions(const OnnxModel& onnx) {
  std::vector<std::string> names;
  for (const OnnxInput& input : onnx.inputs) {
    for (size_t axis = 0; input.shape && axis < input.shape->size(); ++axis) {
      const std::string name = dimension_name(input, axis);
      if (!(*input.shape)[axis].extent && !std::ranges::count(names, name)) names.push_back(name);
    }
  }
  return names;
}

std::vector<ShapedInput> shaped_inputs(const OnnxModel& onnx, const ImportOptions& options) {
  for (const auto& [name, shape] : options.shapes) require_input(onnx, name);
  for (const auto& [name, values] : options.inputs) require_input(onnx, name);

  Symbols symbols;
  std::map<std::string, std::optional<Shape>> given;
  for (const OnnxInput& input : onnx.inputs) {
    given[input.name] =
        about(subject(input.name), [&] { return given_shape(input, options, symbols); });
  }
  const std::vector<std::string> open = open_dimensions(onnx);
  for (const auto& [name, range] : options.dimensions) {
    if (std::ranges::count(open, name) == 0)
      throw InputError(fmt::format("the model has no open dimension {:?}", name));
    if (range.min == range.max) symbols.emplace(name, range.min);
    if (const auto fixed = symbols.find(name);
        fixed != symbols.end() && (fixed->second < range.min || fixed->second > range.max)) {
      throw InputError(fmt::format("the size {:?} is {}, outside its range {}:{}", name,
                                   fixed->second, range.min, range.max));
    }
  }
  std::vector<ShapedInput> inputs;
  for (const OnnxInput& input : onnx.inputs) {
    if (onnx.initializers.contains(input.name) && !options.inputs.contains(input.name)) continue;
    const std::optional<Shape>& shape = given[input.name];
    inputs.push_back({input.name, input.type, about(subject(input.name), [&] {
                        return shape ? *declaration_of(input.name, input.type, *shape).shape
                                     : declared_shape(input, symbols);
                      })});
  }
  return inputs;
}

std::vector<FixedInput> fix_inputs(const OnnxModel& onnx, const ImportOptions& options) {
  std::vector<FixedInput> inputs;
  for (const auto& [name, type, dimensions] : shaped_inputs(onnx, options)) {
    Shape& shape = inputs.emplace_back(name, type).shape;
    about(subject(name), [&] {
      for (const Dimension& dimension : dimensions) {
        if (!dimension.extent) throw left_open({name, type, dimensions});
        shape.push_back(*dimension.extent);
      }
      element_count(shape);
    });
  }
  return inputs;
}

}  // namespace tilesmith
