#include "graph/model.h"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "ir/limits.h"
#include "ir/sizes.h"
#include "ir/text/print.h"
#include "ir/traverse.h"
#include "support/error.h"
#include "support/text/encoding.h"

namespace tilesmith {
namespace {

std::vector<SizeSetting> settings_of(const Model& model) {
  std::vector<SizeSetting> settings;
  for (const BlockExit& exit : model.exits) {
    for (const Jump& jump : exit.jumps)
      settings.insert(settings.end(), jump.settings.begin(), jump.settings.end());
  }
  return settings;
}

}  // namespace

std::vector<Axis> axes_over(Arena& arena, char letter, const Shape& extents) {
  if (extents.size() > max_rank) {
    throw InputError(
        fmt::format("a rank of {} is not supported: the most is {}", extents.size(), max_rank));
  }
  element_count(extents);
  std::vector<Axis> axes;
  for (const int64_t extent : extents) {
    axes.push_back({arena.var(fmt::format("{}{}", letter, axes.size())), extent});
  }
  return axes;
}

std::vector<Axis> axes_over(char letter, std::span<const Expr> lengths) {
  if (lengths.empty()) return {};
  Shape capacities(lengths.size());
  std::ranges::transform(lengths, capacities.begin(), capacity_of);
  std::vector<Axis> axes = axes_over(lengths[0].arena(), letter, capacities);
  for (size_t i = 0; i < axes.size(); ++i) axes[i] = axis_over(axes[i].var, lengths[i]);
  return axes;
}

std::vector<Expr> sizes_of(const Model& model) {
  Sizes sizes = sizes_of(model.workload);
  for (const SizeReading& reading : model.readings) collect_sizes(reading.size, sizes);
  for (const SizeRequirement& requirement : model.requirements) {
    collect_sizes(requirement.left, sizes);
    collect_sizes(requirement.right, sizes);
  }
  for (const SizeSetting& setting : settings_of(model)) {
    collect_sizes(setting.size, sizes);
    collect_sizes(setting.length, sizes);
  }
  std::vector<Expr> listed;
  for (const auto& [name, size] : sizes) listed.push_back(size);
  return listed;
}

bool depends_on_data(const Model& model, Expr size) {
  return std::ranges::count(model.readings, size, &SizeReading::size) > 0 ||
         std::ranges::count(settings_of(model), size, &SizeSetting::size) > 0;
}

Interval range_of(const Model& model, Expr size) {
  const auto found = model.narrowed.find(size.name());
  return found == model.narrowed.end() ? Interval{size.least(), size.most()} : found->second;
}

std::string with_labels(const Model& model, Expr length) {
  return to_string(transform(length, [&](Expr e) {
    const bool has_label = e.op() == Op::Size && model.size_labels.contains(e.name());
    return has_label ? e.arena().var(printable(model.size_labels.at(e.name()))) : e;
  }));
}

SizeValues with_labels(const Model& model, const SizeValues& sizes) {
  SizeValues labelled;
  for (const Expr size : sizes_of(model)) {
    if (!depends_on_data(model, size))
      labelled.emplace(with_labels(model, size), sizes.at(size.name()));
  }
  return labelled;
}

std::string declaration_of(const Model& model, const Tensor& tensor) {
  std::vector<std::string> lengths;
  for (const Expr length : lengths_of(*model.workload.arena, tensor))
    lengths.push_back(with_labels(model, length));
  return fmt::format("{}[{}]", to_string(tensor.type), fmt::join(lengths, ", "));
}

Model whole_model(const Workload& workload) {
  Model model = {.workload = workload};
  for (const Tensor& tensor : workload.tensors) {
    if (tensor.role == Role::Input) model.inputs.push_back({tensor.name.str(), tensor.name});
    if (tensor.role == Role::Output) model.outputs.push_back({tensor.name.str(), tensor.name});
  }
  return model;
}

}  // namespace tilesmith
