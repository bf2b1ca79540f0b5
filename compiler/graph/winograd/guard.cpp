// A Winograd form gives each output an error in proportion to the largest element of its whole
// tile. So it is safe while no output's own window is dwarfed by that tile, and all is finite.
//
// The data is looked at in cells, of which each window holds a whole one. For tiles of 4:
//
// let Cell[y<5, x<5]: f32 = maximum(r<2, s<2, c<16; abs(X[c, y * 2 + r, x * 2 + s]))
// let Peak[y<2, x<2]: f32 = maximum(r<3, s<3; Cell[y * 2 + r, x * 2 + s])
// let Least[y<2, x<2]: f32 = minimum(r<3, s<3; Cell[y * 2 + r, x * 2 + s])
// output Spoils[]: bool = maximum(y<2, x<2; not Peak[y, x] <= Least[y, x] * 1024.0)

#include <algorithm>
#include <cmath>

#include "graph/dependencies.h"
#include "graph/winograd/convolution.h"
#include "graph/winograd/winograd.h"
#include "ir/build.h"
#include "ir/traverse.h"
#include "support/rounding.h"

namespace tilesmith {
namespace {

/// The error is about 2^-20 of the tile's largest element, and so 2^-10 of a window's. With more
/// than six points it is up to four times that.
int64_t most_ratio(const Convolution& convolution, int64_t tile) {
  const auto is_large = [&](const Slide& slide) { return slide.points(tile) > 6; };
  return std::ranges::any_of(convolution.slides, is_large) ? 256 : 1024;
}

class Guard {
 public:
  Guard(Workload workload, int64_t tile) : workload_(std::move(workload)), tile_(tile) {
    for (Tensor& tensor : workload_.tensors) {
      if (tensor.definition) tensor.role = Role::Let;
    }
  }

  void add(const Convolution& convolution) {
    const int64_t ratio = most_ratio(convolution, tile_);
    const Type type = convolution.product.data.type();
    const auto number = [&](double value) { return workload_.arena->floating(type, value); };
    std::vector<Axis> taps;
    taps.reserve(convolution.slides.size());
    for (const Slide& slide : convolution.slides) taps.push_back(slide.tap);
    std::vector<Axis> filter_taps = taps;
    filter_taps.insert(filter_taps.begin(), convolution.filter);
    const Expr tap_size = let({filter_taps, Reducer::Maximum, convolution.channels,
                               make(Op::Abs, {convolution.product.weights})});
    const Expr greatest = let({{convolution.filter}, Reducer::Maximum, taps, tap_size});
    const Expr least = let({{convolution.filter}, Reducer::Minimum, taps, tap_size});
    // Likewise a tap that dwarfs another spoils the outputs where it meets padding or zeros.
    const Expr weight = let({{},
                             Reducer::Maximum,
                             {convolution.filter},
                             select(le(greatest, least * ratio), greatest, number(HUGE_VAL))});

    std::vector<Axis> cells = convolution.positions;
    std::vector<Axis> tiles = convolution.positions;
    std::vector<Axis> in_cell;
    std::vector<Axis> in_tile;
    Substitution element;
    Substitution any_cell;
    Substitution whole_cell;
    for (const Slide& slide : convolution.slides) {
      const auto& [position, tap, dimension] = slide;
      const int64_t side = (tap.extent + 1) / 2;
      const int64_t length = position.extent + tap.extent - 1;
      const int64_t count = ceil_div(length, side);
      std::ranges::find(cells, position)->extent = count;
      std::ranges::find(tiles, position)->extent = ceil_div(position.extent, tile_);
      in_cell.push_back({tap.var, side});
      // A tile need not start where a cell does.
      const int64_t span = slide.points(tile_) + (tile_ % side == 0 ? 0 : side - 1);
      in_tile.push_back({tap.var, ceil_div(span, side)});
      const Expr place = position.var * side + tap.var;
      element.emplace(convolution.product.data[dimension],
                      length % side == 0 ? place : min(place, length - 1));
      const Expr cell = floordiv(position.var * tile_, side) + tap.var;
      any_cell.emplace(position.var, min(cell, count - 1));
      whole_cell.emplace(position.var, min(cell, ceil_div(position.extent - 1, side)));
    }
    in_cell.insert(in_cell.end(), convolution.channels.begin(), convolution.channels.end());
    const Expr cell =
        let({cells, Reducer::Maximum, in_cell,
             make(Op::Abs, {looked_through(substitute(convolution.product.data, element))})});
    const Expr peak = let({tiles, Reducer::Maximum, in_tile, substitute(cell, any_cell)});
    const Expr window = let({tiles, Reducer::Minimum, in_tile, substitute(cell, whole_cell)});

    // The transforms and the sum over the channels have 32 bits of room to grow, and the weights 46
    // to shrink.
    const Expr fits =
        le(max(peak, 1) * max(weight, 1), number(type == Type::F32 ? 0x1p96 : 0x1p992));
    const Expr keeps_digits =
        either(eq(peak * weight, 0),
               ge(min(peak, 1) * min(weight, 1), number(type == Type::F32 ? 0x1p-80 : 0x1p-976)));
    const Expr is_safe = both(le(peak, window * ratio), both(fits, keeps_digits));
    const Expr spoils = let({{}, Reducer::Maximum, tiles, negation(is_safe)});
    spoils_ = spoils_ ? let({.value = either(spoils_, spoils)}) : spoils;
  }

  Workload finish() && {
    workload_.tensors.back().role = Role::Output;
    const std::set<TensorName> needed = needed_for(workload_, {spoils_.tensor()});
    std::erase_if(workload_.tensors, [&](const Tensor& t) { return !needed.contains(t.name); });
    return std::move(workload_);
  }

 private:
  /// Returns its element at its own axes.
  Expr let(Definition definition) {
    std::string name = "Guard" + std::to_string(workload_.tensors.size());
    while (workload_.find(name) != nullptr) name += '_';
    const std::vector<Expr> at = variables_of(definition.axes);
    return workload_.tensors
        .emplace_back(define(workload_.arena->tensor(name), Role::Let, std::move(definition)))
        .at(*workload_.arena, at);
  }

  /// Definitions in the places of loads, so that a padding or a concatenation is not written out
  /// only to be read.
  Expr looked_through(Expr value, int depth = 5) const {
    if (depth == 0) return value;
    return transform(value, [&](Expr load) {
      if (load.op() != Op::Load || !workload_[load.tensor()].definition) return load;
      const Definition& definition = *workload_[load.tensor()].definition;
      Substitution at;
      for (size_t i = 0; i < definition.axes.size(); ++i)
        at.emplace(definition.axes[i].var, load[i]);
      return substitute(looked_through(definition.value, depth - 1), at);
    });
  }

  Workload workload_;
  int64_t tile_;
  Expr spoils_;
};

}  // namespace

Workload winograd_guard(const Workload& workload, int64_t tile) {
  Guard guard(workload, tile);
  for (const Tensor& tensor : workload.tensors) {
    const auto convolution = convolution_in(workload, tensor);
    if (convolution && convolution->allows(tile)) guard.add(*convolution);
  }
  return std::move(guard).finish();
}

}  // namespace tilesmith
