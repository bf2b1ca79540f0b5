#include <algorithm>

#include "driver/inputs.h"
#include "fuzz/reduce/edits.h"
#include "ir/sizes.h"

namespace tilesmith::fuzz {
namespace {

/// More than this many values are easier to read as a seed.
constexpr int64_t most_pinned = 32;

Array filled(const Array& original, int64_t begin, int64_t end, int value) {
  Array array = original.clone();
  for (int64_t offset = begin; offset < std::min(end, array.size()); ++offset) {
    if (is_float(array.type())) {
      array.set_float(offset, value);
    } else {
      array.set_int(offset, value);
    }
  }
  return array;
}

}  // namespace

Case with_pinned_inputs(Case tile) {
  if (!sizes_of(tile.workload).empty()) return tile;
  const Arrays inputs = inputs_for(tile, seeded_style(tile));
  for (Tensor& tensor : tile.workload.tensors) {
    if (!tensor.definition && element_count(tensor.shape) <= most_pinned) {
      tensor.values = inputs.at(tensor.name.str());
    }
  }
  return tile;
}

std::vector<Case> shrink_values(const Case& tile) {
  std::vector<Case> edits;
  for (size_t index = 0; index < tile.workload.tensors.size(); ++index) {
    const std::optional<Array>& values = tile.workload.tensors[index].values;
    if (!values) continue;
    const int64_t shortest = std::max<int64_t>(values->size() / most_pinned, 1);
    for (int64_t run = values->size(); run >= shortest; run /= 2) {
      for (int64_t begin = 0; begin < values->size(); begin += run) {
        for (const int value : {0, 1}) {
          edits.emplace_back(tile).workload.tensors[index].values =
              filled(*values, begin, begin + run, value);
        }
      }
    }
  }
  return edits;
}

}  // namespace tilesmith::fuzz
