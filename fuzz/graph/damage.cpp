#include "fuzz/graph/damage.h"

#include <cmath>

#include "fuzz/graph/case_file.h"
#include "fuzz/graph/recipes.h"
#include "support/overloaded.h"

namespace tilesmith::fuzz {
namespace {

int64_t wild_integer(Choices& choices) {
  if (!choices.chance(1, 2)) return choices.between(-3, 9);
  const int64_t size = int64_t{1} << choices.pick({8, 16, 24, 31, 32, 47, 48, 62});
  return choices.pick<int64_t>({size, size - 1, -size, INT64_MAX, INT64_MIN});
}

double wild_real(Choices& choices) {
  return choices.pick<double>({0, -1, 0.3, 1e-30, 1e9, 3e38, HUGE_VAL, -HUGE_VAL, NAN});
}

/// Changes, adds or removes an item.
template <class T>
void damage_list(Choices& choices, std::vector<T>& items, const T& item) {
  const auto place = items.begin() + choices.between(0, std::ssize(items));
  if (place == items.end() || choices.chance(1, 8)) {
    items.insert(place, item);
  } else if (choices.chance(1, 6)) {
    items.erase(place);
  } else {
    *place = item;
  }
}

void damage_array(Choices& choices, Array& values) {
  if (values.size() == 0 || choices.chance(1, 4)) {
    Shape shape = values.shape();
    damage_list(choices, shape, choices.between(0, 3));
    if (element_count(shape) > values.size() * 3) shape.clear();
    values = Array(choices.chance(1, 3) ? choices.pick(data_types) : values.type(), shape);
  } else if (const int64_t offset = choices.between(0, values.size() - 1);
             is_float(values.type())) {
    values.set_float(offset, wild_real(choices));
  } else {
    values.set_int(offset, wild_integer(choices));
  }
}

void damage_attribute(Choices& choices, Attribute& attribute) {
  if (choices.chance(1, 12))
    attribute = choices.pick<Attribute>({{}, int64_t{0}, 1.0, "", Integers()});
  std::visit(
      Overloaded{
          [](std::monostate) {},
          [&](int64_t& number) { number = wild_integer(choices); },
          [&](double& number) { number = wild_real(choices); },
          [&](std::string& text) {
            text.replace(choices.below(text.size() + 1), choices.below(3),
                         choices.pick({"", "i", ",", ".", "...", "->", "\n"}));
          },
          [&](Array& values) { damage_array(choices, values); },
          [&](Integers& list) { damage_list(choices, list, wild_integer(choices)); },
          [&](std::vector<double>& list) { damage_list(choices, list, wild_real(choices)); },
          [&](std::vector<std::string>& list) { list.resize(choices.below(list.size() + 2)); },
          [&](Subgraph& graph) {
            OnnxGraph changed = *graph;
            damage_list(choices, choices.chance(1, 2) ? changed.inputs : changed.outputs,
                        std::string("x0"));
            graph = std::make_shared<const OnnxGraph>(std::move(changed));
          },
          [](AttributeReference& reference) { reference.name += "x"; },
      },
      attribute);
}

template <class Items>
auto& any_of(Choices& choices, Items& items) {
  return *std::next(items.begin(), choices.between(0, std::ssize(items) - 1));
}

std::string any_name(Choices& choices, const OnnxModel& model) {
  std::vector<std::string> names = {"", "\"\n*/"};
  for (const OnnxInput& input : model.inputs) names.push_back(input.name);
  for (const auto& [name, values] : model.initializers) names.push_back(name);
  for (const OnnxNode& node : model.nodes)
    names.insert(names.end(), node.outputs.begin(), node.outputs.end());
  return choices.pick(names);
}

void damage_node(Choices& choices, OnnxModel& model) {
  OnnxNode& node = any_of(choices, model.nodes);
  if (!node.attributes.empty() && choices.chance(2, 3)) {
    auto& [name, value] = any_of(choices, node.attributes);
    if (choices.chance(1, 8)) {
      node.attributes.erase(std::string(name));
    } else {
      damage_attribute(choices, value);
    }
  } else if (choices.chance(1, 3)) {
    node.op = choices.pick(all_recipes()).op;
  } else {
    damage_list(choices, choices.chance(1, 5) ? node.outputs : node.inputs,
                any_name(choices, model));
  }
}

void damage_input(Choices& choices, OnnxInput& input) {
  if (!input.shape || choices.chance(1, 4)) {
    input.type = choices.pick(data_types);
  } else {
    damage_list(choices, *input.shape,
                {.extent = choices.chance(1, 3) ? 0 : wild_integer(choices)});
  }
}

void damage_model(Choices& choices, OnnxModel& model) {
  const size_t part =
      choices.weighted(std::array{model.nodes.empty() ? 0U : 10U, model.inputs.empty() ? 0U : 6U,
                                  model.initializers.empty() ? 0U : 5U, 1U, 1U});
  switch (part) {
    case 0: return damage_node(choices, model);
    case 1: return damage_input(choices, any_of(choices, model.inputs));
    case 2: return damage_array(choices, any_of(choices, model.initializers).second);
    case 3: return damage_list(choices, model.outputs, any_name(choices, model));
    default: model.opset = choices.between(0, 30);
  }
}

std::string damage_bytes(Choices& choices, std::string bytes) {
  const size_t place = choices.below(bytes.size() + 1);
  switch (choices.below(5)) {
    case 0: return bytes.erase(place);
    case 1: return bytes.erase(place, choices.between(1, 8));
    case 2:
      return bytes.insert(choices.below(bytes.size() + 1),
                          bytes.substr(place, choices.between(1, 40)));
    default:
      return bytes.replace(place, 1, 1, static_cast<char>(choices.below(choices.pick({32, 256}))));
  }
}

}  // namespace

std::string damage(Choices& choices, std::string bytes) {
  if (choices.chance(1, 4)) return damage_bytes(choices, std::move(bytes));
  try {
    OnnxModel model = decode_case(bytes);
    damage_model(choices, model);
    return encode_onnx(model);
  } catch (const InputError&) {
    return damage_bytes(choices, std::move(bytes));
  }
}

}  // namespace tilesmith::fuzz
