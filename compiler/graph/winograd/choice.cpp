// A model of the time that each form of a convolution takes, in cycles of one core.

#include <algorithm>
#include <cmath>

#include "autoschedule/register_tile.h"
#include "graph/dependencies.h"
#include "graph/winograd/convolution.h"
#include "graph/winograd/winograd.h"
#include "support/rounding.h"

namespace tilesmith {
namespace {

/// Bytes a cycle. A model's weights seldom stay in a cache from one run to the next.
constexpr double memory_rate = 9;
/// The model is rough, so a form that rounds worse has to promise this much.
constexpr double least_gain = 1.15;
constexpr double cycles_to_start_guard = 12000;

class Costs {
 public:
  Costs(const Convolution& convolution, Type type, const CpuModel& cpu)
      : convolution_(convolution),
        lanes_(cpu.lanes(type)),
        bytes_(size_of(type)),
        channels_(static_cast<double>(element_count(extents_of(convolution.channels)))) {}

  double plain() const {
    double taps = 1;
    for (const Slide& slide : convolution_.slides) taps *= static_cast<double>(slide.tap.extent);
    return products(taps, tiles(1));
  }

  double with_tile(int64_t tile) const {
    double points = 1;
    double passes = 1;
    for (const Slide& slide : convolution_.slides) {
      points *= static_cast<double>(slide.points(tile));
      passes += static_cast<double>(slide.points(tile)) / 4;
    }
    const int64_t contiguous = convolution_.channels.back().extent;
    const double data = channels_ / static_cast<double>(contiguous) * vectors_for(contiguous);
    const double transforms =
        tiles(tile) * points * (data + vectors_for(convolution_.filter.extent)) * passes;
    const double guard = cycles_to_start_guard + (tiles(1) * (data + 8));
    return products(points, tiles(tile)) + transforms + guard;
  }

 private:
  double vectors_for(int64_t extent) const { return static_cast<double>(ceil_div(extent, lanes_)); }

  double tiles(int64_t tile) const {
    const Shape extents = likely_extents(convolution_.positions, /*first_is_batch=*/true);
    double count = 1;
    for (size_t axis = 0; axis < extents.size(); ++axis) {
      const bool slides = convolution_.slide_at(convolution_.positions[axis]) != nullptr;
      count *= static_cast<double>(ceil_div(extents[axis], slides ? tile : 1));
    }
    return count;
  }

  /// Of `rows` by the channels, and the channels by the filters, for each of `count` matrices.
  double products(double count, double rows) const {
    const double vectors = count * channels_ * vectors_for(convolution_.filter.extent);
    const double arithmetic = vectors * rows / 2;
    const double waiting = vectors * static_cast<double>(lanes_) * bytes_ / memory_rate;
    return std::max(arithmetic, waiting) + (std::min(arithmetic, waiting) / 2);
  }

  const Convolution& convolution_;
  int64_t lanes_;
  double bytes_;
  double channels_;
};

bool is_known_when_compiling(const Workload& workload, Expr load) {
  return std::ranges::none_of(needed_for(workload, {load.tensor()}),
                              [&](TensorName name) { return workload[name].role == Role::Input; });
}

}  // namespace

std::optional<int64_t> usual_winograd_tile(const Workload& workload, const CpuModel& cpu) {
  std::optional<int64_t> best;
  double least = 0;
  for (const int64_t tile : winograd_tiles) {
    double change = 0;
    for (const Tensor& tensor : workload.tensors) {
      const auto convolution = convolution_in(workload, tensor);
      if (!convolution || !convolution->allows(tile)) continue;
      if (!is_known_when_compiling(workload, convolution->product.weights)) return std::nullopt;
      const Costs costs(*convolution, tensor.type, cpu);
      change += costs.with_tile(tile) - (costs.plain() / least_gain);
    }
    if (change >= least) continue;
    least = change;
    best = tile;
  }
  return best;
}

}  // namespace tilesmith
