#include <fmt/format.h>

#include "ir/sizes.h"
#include "ir/text/print.h"
#include "ir/text/print_expr.h"
#include "support/overloaded.h"

namespace tilesmith {
namespace {

std::string print_axes(std::span<const Axis> axes) {
  std::string text;
  for (const Axis& axis : axes) {
    text +=
        fmt::format("{}{}<{}", text.empty() ? "" : ", ", axis.var.name(), to_string(axis.length()));
  }
  return text;
}

std::string print_arguments(std::span<const Argument> arguments) {
  std::string text;
  for (const Argument& argument : arguments)
    text += (text.empty() ? "" : ", ") + to_string(argument);
  return text;
}

/// `head = [values]`, folded to fit a page.
std::string with_values(std::string head, const Array& values) {
  constexpr size_t width = 96;
  std::string text = std::move(head) + " = [";
  size_t line_start = 0;
  for (int64_t i = 0; i < values.size(); ++i) {
    const std::string value = to_string(values, i);
    if (i > 0 && text.size() - line_start + value.size() > width) {
      text += ",\n  ";
      line_start = text.size() - 2;
    } else if (i > 0) {
      text += ", ";
    }
    text += value;
  }
  return text + "]";
}

std::string print_expectation(const Expectation& expectation) {
  return match(
      expectation.what, [](Expectation::Same) -> std::string { return "expect same"; },
      [](Expectation::Safe) -> std::string { return "expect safe"; },
      [](const Expectation::Refused& r) {
        return "expect refused" + (r.check.empty() ? "" : " " + r.check);
      },
      [](const Expectation::Values& v) {
        return with_values("expect " + v.tensor.str(), v.values);
      },
      [](const Expectation::Size& s) {
        return fmt::format("expect size {} = {}", s.tensor, s.elements);
      });
}

}  // namespace

std::string to_string(const Array& array, int64_t offset) {
  return is_float(array.type()) ? print_float(array.type(), array.float_at(offset))
                                : print_integer(array.type(), array.int_at(offset));
}

std::string to_string(const IndexMap& map) {
  return fmt::format("({}) -> [{}]", print_indices(map.parameters), print_indices(map.results));
}

std::string to_string(const Argument& argument) {
  const std::string value = match(
      argument.value, [](Argument::Hole) -> std::string { return "_"; },
      [](const Argument::Word& w) { return w.text; },
      [](const Argument::Quoted& q) { return '"' + q.text + '"'; },
      [](int64_t number) { return std::to_string(number); },
      [](double number) { return print_float(Type::F64, number); },
      [](const Argument::List& items) { return "[" + print_arguments(items) + "]"; },
      [](const IndexMap& map) { return to_string(map); });
  return argument.keyword.empty() ? value : argument.keyword + "=" + value;
}

std::string to_string(const Step& step) {
  return fmt::format("{}{}{}({})", fmt::join(step.results, ", "), step.results.empty() ? "" : " = ",
                     step.primitive, print_arguments(step.arguments));
}

std::string to_string(const Trace& trace) {
  std::string text;
  for (const Step& step : trace) text += "  " + to_string(step) + "\n";
  return text;
}

std::string to_string(const Tensor& tensor) {
  const std::string head = fmt::format("{} {}", to_string(tensor.role), tensor.name.str());
  if (!tensor.definition) {
    const std::string declared =
        head + ": " + to_string(tensor.type, tensor.shape, tensor.open_shape);
    return tensor.values ? with_values(declared, *tensor.values) : declared;
  }
  const Definition& definition = *tensor.definition;
  const bool gives_index = definition.reducer && finds_index(*definition.reducer);
  std::string value =
      gives_index ? to_string(definition.value) : print_in_typed_place(definition.value);
  if (definition.reducer) {
    value = fmt::format("{}({}; {})", to_string(*definition.reducer),
                        print_axes(definition.reduction_axes), value);
  }
  if (definition.step) value = fmt::format("scan({}; {})", definition.step.name(), value);
  return fmt::format("{}[{}]: {} = {}", head, print_axes(definition.axes), to_string(tensor.type),
                     value);
}

std::string to_string(Type type, const Shape& shape, const OpenShape& open) {
  return open.empty() ? to_string(type, shape)
                      : fmt::format("{}[{}]", to_string(type), print_indices(open));
}

std::string to_string(const Workload& workload, const SizeValues& listed) {
  std::string text;
  for (const auto& [name, size] : sizes_of(workload)) {
    text += fmt::format("size {} = {}:{}", name, size.least(), size.most());
    text += listed.contains(name) ? fmt::format(" at {}\n", listed.at(name)) : "\n";
  }
  for (const Tensor& tensor : workload.tensors) text += to_string(tensor) + "\n";
  return text;
}

std::string to_string(const Case& tile) {
  std::string text;
  for (const std::string& comment : tile.comments) {
    text += comment.empty() ? "#" : "# ";
    for (const char c : comment) text += c == '\n' ? "\n# " : std::string(1, c);
    text += "\n";
  }
  text += fmt::format("format {}\n", fits_format_1(tile.workload) ? 1 : tile_format);
  if (tile.target != Target()) text += fmt::format("target {}\n", to_string(tile.target));
  if (tile.seed) text += fmt::format("seed {}\n", *tile.seed);
  text += to_string(tile.workload, tile.sizes);
  if (tile.trace) text += "schedule\n" + to_string(*tile.trace);
  for (const Expectation& expectation : tile.expectations)
    text += print_expectation(expectation) + "\n";
  return text;
}

}  // namespace tilesmith
