#include "oracle/semantics/samples.h"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "support/choices.h"

namespace tilesmith::oracle {
namespace {

/// Dimensions beyond so many share their end with an earlier one.
constexpr size_t corner_bits = 10;

void collect_tile_sizes(const std::vector<Node>& body, const std::set<int64_t>& outer,
                        std::set<int64_t>& sizes) {
  constexpr int64_t largest_tile = 1 << 20;
  for (const Node& node : body) {
    const auto* loop = std::get_if<Loop>(&node);
    if (loop == nullptr) continue;
    std::set<int64_t> around = outer;
    if (const int64_t extent = loop->extent.is_const() ? loop->extent.int_value() : 0;
        extent > 1 && extent <= largest_tile) {
      sizes.insert(extent);
      for (const int64_t other : outer) sizes.insert(other * extent);
      around.insert(extent);
    }
    collect_tile_sizes(loop->body, around, sizes);
  }
}

class Sampler {
 public:
  explicit Sampler(const Shape& shape) : shape_(shape) {}

  /// Adds the element whose index in each dimension is `index(dimension, extent)`.
  template <class Index>
  void add(Index index) {
    int64_t offset = 0;
    for (size_t axis = 0; axis < shape_.size(); ++axis) {
      offset = (offset * shape_[axis]) + index(axis, shape_[axis]);
    }
    if (seen_.insert(offset).second) offsets_.push_back(offset);
  }

  std::vector<int64_t> offsets() && { return std::move(offsets_); }

 private:
  const Shape& shape_;
  std::unordered_set<int64_t> seen_;
  std::vector<int64_t> offsets_;
};

}  // namespace

std::vector<int64_t> tile_sizes(const Program& program) {
  std::set<int64_t> sizes;
  collect_tile_sizes(program.body, {}, sizes);
  return {sizes.begin(), sizes.end()};
}

size_t corners_of(const Shape& shape) {
  const auto is_long = [](int64_t extent) { return extent > 1; };
  return size_t{1} << std::min<size_t>(std::ranges::count_if(shape, is_long), corner_bits);
}

std::vector<int64_t> sample_offsets(const Shape& shape, std::span<const int64_t> tile_sizes) {
  if (element_count(shape) == 0) return {};
  Sampler sampler(shape);
  Choices choices(0);

  const uint64_t corners = uint64_t{1} << std::min(shape.size(), corner_bits);
  for (uint64_t corner = 0; corner < corners; ++corner) {
    for (const uint64_t ends : {corner, ~corner}) {
      sampler.add([&](size_t axis, int64_t extent) {
        return ((ends >> (axis % corner_bits)) & 1U) != 0 ? extent - 1 : 0;
      });
    }
  }

  for (size_t cut = 0; cut < shape.size(); ++cut) {
    for (const int64_t tile : tile_sizes) {
      if (tile >= shape[cut]) continue;
      const int64_t last = (shape[cut] - 1) / tile * tile;
      for (const int64_t index : {last, last - 1, tile, tile - 1}) {
        sampler.add([&](size_t axis, int64_t extent) {
          return axis == cut ? index : choices.between(0, extent - 1);
        });
      }
    }
  }

  constexpr int scattered = 8192;
  for (int sample = 0; sample < scattered; ++sample) {
    sampler.add([&](size_t, int64_t extent) {
      const int64_t index = choices.between(0, extent - 1);
      if (tile_sizes.empty() || choices.chance(1, 2)) return index;
      const int64_t edge = index - (index % choices.pick(tile_sizes));
      return edge > 0 ? edge - choices.between(0, 1) : index;
    });
  }
  return std::move(sampler).offsets();
}

}  // namespace tilesmith::oracle
