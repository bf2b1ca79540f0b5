#include "cli/job/given_inputs.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "graph/model_inputs.h"
#include "ir/sizes.h"
#include "onnx/import.h"
#include "onnx/input_shapes.h"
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

Interval parse_range(std::string text) {
  const size_t colon = text.find(':');
  const std::string given = text;
  if (colon != std::string::npos && !text.contains(',')) text[colon] = ',';
  const Shape ends = parse_shape(text);
  if (ends.size() != (colon == std::string::npos ? 1 : 2) || ends.front() > ends.back() ||
      ends.back() > max_size) {
    throw InputError(fmt::format(
        "`{}` is not a size such as 128, or a range such as 1:512, up to {}", given, max_size));
  }
  return {ends.front(), ends.back()};
}

}  // namespace

std::map<std::string, std::string> assignments(const Names& texts, const Names& names,
                                               std::string_view option, const Names& sizes) {
  Names all = names;
  all.insert(all.end(), sizes.begin(), sizes.end());
  std::map<std::string, std::string> values;
  for (const std::string& text : texts) {
    std::optional<std::string> name;
    for (const std::string& candidate : all) {
      if (text.starts_with(candidate + "=") && candidate >= name) name = candidate;
    }
    if (!name) {
      throw InputError(fmt::format(
          "{} {} does not start with an input's name and `=`; {}{}", option, text,
          names.empty() ? "there are no inputs"
                        : fmt::format("the inputs are {:?}", fmt::join(names, ", ")),
          sizes.empty() ? "" : fmt::format(", and the sizes {:?}", fmt::join(sizes, ", "))));
    }
    if (!values.emplace(*name, text.substr(name->size() + 1)).second) {
      throw InputError(fmt::format("{} gives {:?} twice", option, *name));
    }
  }
  return values;
}

GivenShapes::GivenShapes(const Names& texts, const Names& input_names, const Names& size_names) {
  for (const auto& [name, text] : assignments(texts, input_names, "--shape", size_names)) {
    if (std::ranges::count(input_names, name) > 0) {
      inputs.emplace(name, parse_shape(text));
    } else {
      sizes.emplace(name, parse_range(text));
    }
  }
}

void narrow_sizes(Model& model, const Names& texts) {
  const Sizes open = sizes_of(model.workload);
  if (open.empty() && !texts.empty())
    throw InputError("--shape is for ONNX models, and for files that have open sizes");
  Names inputs;
  Names sizes;
  for (const Port& input : model.inputs) inputs.push_back(input.name);
  for (const auto& [name, size] : open) sizes.push_back(name);
  const GivenShapes given(texts, inputs, sizes);
  for (const auto& [name, range] : given.sizes) {
    require_in_range(open.at(name), range.min);
    require_in_range(open.at(name), range.max);
  }
  model.narrowed = given.sizes;
  const SizeValues fixed = sizes_from(model, given.inputs);
  model = narrowed_to(std::move(model), fixed);
}

Array read_input(const Plan::Port& input, const std::string& file, Position position) {
  Array given = read_npy(file);
  const auto allows = [](int64_t wanted, int64_t extent) { return wanted < 0 || wanted == extent; };
  if (given.type() == input.type && std::ranges::equal(input.shape, given.shape(), allows))
    return given;
  throw InputError(fmt::format("the input {} is {}, but {} holds {}", printable(input.name),
                               declaration_of(input), file, to_string(given.type(), given.shape())),
                   position);
}

ImportOptions import_options(const OnnxModel& onnx, const JobArguments& arguments) {
  Names names;
  for (const OnnxInput& input : onnx.inputs) names.push_back(input.name);
  const GivenShapes given(arguments.shapes, names, open_dimensions(onnx));
  ImportOptions options = {.shapes = given.inputs, .dimensions = given.sizes};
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
