// A Winograd form gives each output an error in proportion to the largest element of its whole
// tile. So it is safe while no output's own window is dwarfed by that tile, and all is finite:
//
// let Pixel[y<10, x<10]: f32 = maximum(c<16; abs(X[c, y, x]))
// let Window[y<8, x<8]: f32 = maximum(r<3, s<3; Pixel[y + r, x + s])
// let Tile[y<2, x<2]: f32 = maximum(r<4, s<4; Window[y * 4 + r, x * 4 + s])
// output Spoils[]: bool = maximum(y<8, x<8; not Tile[y // 4, x // 4] <= Window[y, x] * 1024.0)

#include <cmath>

#include "graph/dependencies.h"
#include "graph/winograd/convolution.h"
#include "graph/winograd/winograd.h"
#include "ir/build.h"
#include "ir/traverse.h"
#include "support/rounding.h"

namespace tilesmith {
namespace {

/// With tiles of 4 the error is about 2^-20 of the tile's largest element, and so 2^-10 of a
/// window's.
constexpr int64_t most_ratio = 1024;

class Guard {
 public:
  Guard(Workload workload, int64_t tile) : workload_(std::move(workload)), tile_(tile) {
    for (Tensor& tensor : workload_.tensors) {
      if (tensor.definition) tensor.role = Role::Let;
    }
  }

  void add(const Convolution& convolution) {
    const std::vector<Slide>& slides = convolution.slides;
    const std::vector<Axis> taps = {slides[0].tap, slides[1].tap};
    const Expr tap_size = let({{convolution.filter, taps[0], taps[1]},
                               Reducer::Maximum,
                               {convolution.channel},
                               make(Op::Abs, {convolution.product.weights})});
    const Expr greatest = let({{convolution.filter}, Reducer::Maximum, taps, tap_size});
    const Expr least = let({{convolution.filter}, Reducer::Minimum, taps, tap_size});
    // Likewise a tap that dwarfs another spoils the outputs where it meets padding or zeros.
    const Expr weight = let({{},
                             Reducer::Maximum,
                             {convolution.filter},
                             select(le(greatest, least * most_ratio), greatest,
                                    workload_.arena->floating(greatest.type(), HUGE_VAL))});

    std::vector<Axis> pixels = convolution.batch;
    std::vector<Axis> outputs = convolution.batch;
    std::vector<Axis> tiles = convolution.batch;
    std::vector<Axis> within;
    Substitution at_first_tap;
    Substitution in_window;
    Substitution in_tile;
    Substitution own_tile;
    for (const auto& [position, tap, dimension] : slides) {
      pixels.push_back({position.var, position.extent + 2});
      outputs.push_back(position);
      tiles.push_back({position.var, ceil_div(position.extent, tile_)});
      within.push_back({tap.var, tile_});
      at_first_tap.emplace(convolution.product.data[dimension], position.var);
      in_window.emplace(position.var, position.var + tap.var);
      in_tile.emplace(position.var, min(position.var * tile_ + tap.var, position.extent - 1));
      own_tile.emplace(position.var, floordiv(position.var, tile_));
    }
    const Expr element = looked_through(substitute(convolution.product.data, at_first_tap));
    const Expr pixel =
        let({pixels, Reducer::Maximum, {convolution.channel}, make(Op::Abs, {element})});
    const Expr window = let({outputs, Reducer::Maximum, taps, substitute(pixel, in_window)});
    const Expr peak =
        substitute(let({tiles, Reducer::Maximum, within, substitute(window, in_tile)}), own_tile);

    // The transforms and the sum over the channels have 32 bits of room to grow.
    const double largest = peak.type() == Type::F32 ? 0x1p96 : 0x1p992;
    const Expr is_safe =
        both(le(peak, window * most_ratio),
             le(max(peak, 1) * max(weight, 1), workload_.arena->floating(peak.type(), largest)));
    const Expr spoils = let({{}, Reducer::Maximum, outputs, negation(is_safe)});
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

  /// The definition in the place of the load, so that padding is not written out only to be read.
  Expr looked_through(Expr load) const {
    const std::optional<Definition>& definition = workload_[load.tensor()].definition;
    if (!definition) return load;
    Substitution at;
    for (size_t i = 0; i < definition->axes.size(); ++i)
      at.emplace(definition->axes[i].var, load[i]);
    return substitute(definition->value, at);
  }

  Workload workload_;
  int64_t tile_;
  Expr spoils_;
};

}  // namespace

Workload winograd_guard(const Workload& workload, int64_t tile) {
  Guard guard(workload, tile);
  for (const Tensor& tensor : workload.tensors) {
    if (const auto convolution = convolution_in(workload, tensor)) guard.add(*convolution);
  }
  return std::move(guard).finish();
}

}  // namespace tilesmith
