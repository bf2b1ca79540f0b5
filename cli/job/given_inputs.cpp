#include "cli/job/given_inputs.h"

#include <fmt/ranges.h>

#include <charconv>

#include "onnx/import.h"
#include "runtime/npy.h"
#include "support/text/encoding.h"
#include "support/text/spelling.h"

namespace tilesmith::cli {
namespace {

Shape parse_shape(const std::string& text) {
  Shape shape;
  const char* const end = text.data() + text.size();
  for (const char* next = text.data(); next != end;) {
    const auto [stop, error] = std::from_chars(next, end, shape.emplace_back());
    if (error != std::errc() || shape.back() < 0 || (stop != end && *stop != ',')) {
      throw InputError(fmt::format("`{}` is not a shape such as 1,3,224,224", text));
    }
    next = stop == end ? end : stop + 1;
  }
  return shape;
}

}  // namespace

std::map<std::string, std::string> assignments(const Names& texts, const Names& names,
                                               std::string_view option) {
  std::map<std::string, std::string> values;
  for (const std::string& text : texts) {
    std::optional<std::string> name;
    for (const std::string& candidate : names) {
      if (text.starts_with(candidate + "=") && candidate >= name) name = candidate;
    }
    if (!name) {
      throw InputError(
          fmt::format("{} {} does not start with an input's name and `=`; {}", option, text,
                      names.empty() ? "there are no inputs"
                                    : fmt::format("the inputs are {:?}", fmt::join(names, ", "))));
    }
    if (!values.emplace(*name, text.substr(name->size() + 1)).second) {
      throw InputError(fmt::format("{} gives {:?} twice", option, *name));
    }
  }
  return values;
}

Array read_input(const Plan::Port& input, const std::string& file, Position position) {
  Array given = read_npy(file);
  if (given.type() == input.type && given.shape() == input.shape) return given;
  throw InputError(
      fmt::format("the input {} is {}, but {} holds {}", printable(input.name),
                  to_string(input.type, input.shape), file, to_string(given.type(), given.shape())),
      position);
}

ImportOptions import_options(const OnnxModel& onnx, const JobArguments& arguments) {
  Names names;
  for (const OnnxInput& input : onnx.inputs) names.push_back(input.name);
  ImportOptions options;
  for (const auto& [name, text] : assignments(arguments.shapes, names, "--shape"))
    options.shapes.emplace(name, parse_shape(text));
  for (const auto& [name, file] : assignments(arguments.inputs, names, "--input"))
    options.inputs.emplace(name, read_npy(file));
  return options;
}

std::optional<std::string> missing_inputs(const Names& open, const Arrays& given,
                                          const JobArguments& arguments) {
  Names missing = open;
  std::erase_if(missing, [&](const std::string& name) { return given.contains(name); });
  if (missing.empty() || arguments.generates_inputs) return std::nullopt;
  return fmt::format(
      "{}: no values for {:?}; the inputs are {:?}{}", arguments.file, fmt::join(missing, ", "),
      fmt::join(open, ", "),
      on_a_hint_line(
          "give each with --input NAME=FILE.npy, or fill them in with --generate-inputs"));
}

void require_given(const Names& open, const Arrays& given, const JobArguments& arguments) {
  if (const auto complaint = missing_inputs(open, given, arguments)) throw InputError(*complaint);
}

}  // namespace tilesmith::cli
