#include "graph/winograd/winograd.h"

#include <functional>
#include <ranges>

#include "arith/analyzer.h"
#include "graph/winograd/convolution.h"
#include "graph/winograd/toom_cook.h"
#include "ir/build.h"
#include "ir/sizes.h"
#include "ir/traverse.h"
#include "support/rounding.h"

namespace tilesmith {
namespace {

using Row = ToomCook::Row;
using Element = std::function<Expr(int64_t)>;

/// With more points than this, the rows of opposite points share their arithmetic.
constexpr size_t most_points_in_full = 6;

/// `factor * term` added to `total`, which may be null.
Expr plus(Expr total, int64_t factor, Expr term) {
  if (std::abs(factor) != 1) term = term * std::abs(factor);
  if (!total) return factor > 0 ? term : -term;
  return factor > 0 ? total + term : total - term;
}

/// Of every `step`th column from `first` on. Null if all their factors are 0.
Expr combination(const Row& row, const Element& element, int64_t first = 0, int64_t step = 1) {
  Expr total;
  for (int64_t column = first; column < std::ssize(row.factors); column += step) {
    if (row.factors[column] != 0) total = plus(total, row.factors[column], element(column));
  }
  return total;
}

Expr weights_row(const ToomCook& method, size_t place, const Element& element) {
  const Row& row = method.weights[place];
  const Expr total = combination(row, element);
  return row.divisor == 1 ? total : binary(Op::Div, total, row.divisor);
}

/// The rows of two opposite points are the sum and the difference of the same two halves.
Expr data_row(const ToomCook& method, size_t place, const Element& element) {
  const ToomCook::Matrix& rows = method.data;
  if (rows.size() <= most_points_in_full || place == 0 || place + 1 == rows.size())
    return combination(rows[place], element);
  const bool is_negative = place % 2 == 0;
  const Row& positive = rows[is_negative ? place - 1 : place];
  return plus(combination(positive, element, 2, 2), is_negative ? -1 : 1,
              combination(positive, element, 1, 2));
}

/// Even rows take the sum of two opposite points, and odd rows their difference.
Expr output_row(const ToomCook& method, size_t place, const Element& element) {
  const Row& row = method.output[place];
  if (row.factors.size() <= most_points_in_full) return combination(row, element);
  const auto last = std::ssize(row.factors) - 1;
  const Element paired = [&](int64_t point) {
    return point == last ? element(point)
                         : plus(element(point), place % 2 == 0 ? 1 : -1, element(point + 1));
  };
  const Expr total = combination(row, paired, 1, 2);
  return row.factors[0] == 0 ? total : plus(total, row.factors[0], element(0));
}

/// A row of a matrix times a vector. Spelt out case by case, no product is spent on a 0 or a 1.
Expr by_cases(Expr row, int64_t count, const std::function<Expr(size_t)>& value_of) {
  Expr value = value_of(count - 1);
  for (int64_t r = count - 2; r >= 0; --r) value = select(eq(row, r), value_of(r), value);
  return value;
}

template <class T>
std::vector<T> in_turn(std::initializer_list<std::vector<T>> parts) {
  std::vector<T> all;
  for (const std::vector<T>& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

/// Appends the tensors that take the place of one convolution. With two slides, each transform goes
/// along one and then the other, through a tensor that is called its half.
class Rewriter {
 public:
  Rewriter(const Workload& old, Workload& rewritten, const Tensor& tensor, Convolution convolution,
           int64_t tile)
      : old_(old),
        rewritten_(rewritten),
        tensor_(tensor),
        convolution_(std::move(convolution)),
        tile_(tile) {
    for (const Slide& slide : convolution_.slides) {
      methods_.emplace_back(tile, slide.tap.extent);
      points_.push_back(axis(points_.empty() ? "e" : "u", slide.points(tile)));
    }
    for (const Axis& channel : convolution_.channels)
      channels_.push_back(axis("c" + std::string(channels_.size(), '_'), channel.extent));
    int64_t count = 1;
    for (const Axis& position : convolution_.positions | std::views::drop(1))
      count *= tiles(position);
    const Axis& first = convolution_.positions[0];
    p_ = axis_over(arena().var("p"), first.open ? first.open * count : index(tiles(first) * count));
  }

  void run() {
    const Expr data = transformed_data();
    const Expr weights = transformed_weights();
    Expr part = let("sums", {.axes = in_turn({points_, {p_, f_}}),
                             .reducer = Reducer::Sum,
                             .reduction_axes = channels_,
                             .value = data * weights});
    Substitution place = {{p_.var, own_tile()}, {f_.var, convolution_.filter.var}};
    const auto within = [&](size_t side) {
      return floormod(convolution_.slides[side].position.var, tile_);
    };
    if (is_plane()) {
      const Axis i = axis("i", tile_);
      part = let("output_half", {.axes = {i, points_[1], p_, f_},
                                 .value = along(0, output_row, i.var, tile_, part, points_[0])});
      place.emplace(i.var, within(0));
    }
    const size_t last = points_.size() - 1;
    const Expr value = by_cases(within(last), tile_, [&](size_t row) {
      return output_row(methods_[last], row, [&](int64_t point) {
        place.insert_or_assign(points_[last].var, index(point));
        return substitute(part, place);
      });
    });
    rewritten_.tensors.push_back(
        define(tensor_.name, tensor_.role, {.axes = tensor_.definition->axes, .value = value}));
  }

 private:
  Arena& arena() const { return *old_.arena; }
  Expr index(int64_t value) const { return arena().index(value); }
  Axis axis(std::string_view name, int64_t extent) const { return {arena().var(name), extent}; }
  bool is_plane() const { return points_.size() == 2; }
  int64_t tiles(const Axis& position) const {
    return convolution_.slide_at(position) != nullptr ? ceil_div(position.extent, tile_)
                                                      : position.extent;
  }

  /// Returns its element at its own axes.
  Expr let(std::string_view suffix, Definition definition) {
    std::string name = tensor_.name.str() + "_" + std::string(suffix);
    while (old_.find(name) != nullptr || rewritten_.find(name) != nullptr) name += '_';
    const std::vector<Expr> at = variables_of(definition.axes);
    return rewritten_.tensors
        .emplace_back(define(arena().tensor(name), Role::Let, std::move(definition)))
        .at(arena(), at);
  }

  /// One of the matrices of a side, applied to `vector`, whose elements lie along `column`.
  Expr along(size_t side, Expr (*row_of)(const ToomCook&, size_t, const Element&), Expr row,
             int64_t rows, Expr vector, const Axis& column) const {
    return by_cases(row, rows, [&](size_t place) {
      return row_of(methods_[side], place,
                    [&](int64_t k) { return substitute(vector, {{column.var, index(k)}}); });
    });
  }

  /// Tiles are numbered in the order of the result's elements.
  Expr own_tile() const {
    Expr p;
    int64_t stride = 1;
    for (const Axis& position : convolution_.positions | std::views::reverse) {
      const Expr own =
          convolution_.slide_at(position) != nullptr ? floordiv(position.var, tile_) : position.var;
      p = p ? own * stride + p : own;
      stride *= tiles(position);
    }
    return p;
  }

  /// With its channels last, and zeros up to a whole number of tiles.
  Expr padded_data() {
    std::vector<Axis> axes = convolution_.positions;
    const auto given = convolution_.product.data.operands();
    std::vector<Expr> indices(given.begin(), given.end());
    Expr exists = arena().boolean(true);
    for (const Slide& slide : convolution_.slides) {
      const auto& [position, tap, dimension] = slide;
      std::ranges::find(axes, position)->extent = (tiles(position) * tile_) + tap.extent - 1;
      indices[dimension] = position.var;
      if (position.extent % tile_ != 0)
        exists = both(exists, lt(position.var, position.extent + tap.extent - 1));
    }
    const Expr element = with_operands(convolution_.product.data, indices);
    return let("data", {.axes = in_turn({axes, convolution_.channels}),
                        .value = exists.is(1) ? element : select(exists, element, 0)});
  }

  Expr transformed_data() {
    const Expr data = padded_data();
    // The element of tile `p` at these places within it.
    const std::array within = {axis("a", points_.front().extent), axis("b", points_.back().extent)};
    std::vector<Expr> at = variables_of(channels_);
    Expr rest = p_.var;
    for (const Axis& position : convolution_.positions | std::views::reverse) {
      Expr own = position.open ? rest : floormod(rest, tiles(position));
      if (const Slide* slide = convolution_.slide_at(position))
        own = own * tile_ + within[slide == &convolution_.slides.back() ? 1 : 0].var;
      at.insert(at.begin(), own);
      rest = floordiv(rest, tiles(position));
    }
    const Axis& u = points_.back();
    Expr value = Analyzer().with({{p_}}).simplify(
        along(points_.size() - 1, data_row, u.var, u.extent, with_operands(data, at), within[1]));
    if (is_plane()) {
      const Expr half =
          let("data_half", {.axes = in_turn({{u, p_, within[0]}, channels_}), .value = value});
      value = along(0, data_row, points_[0].var, points_[0].extent, half, within[0]);
    }
    return let("data_tiles", {.axes = in_turn({points_, {p_}, channels_}), .value = value});
  }

  Expr transformed_weights() {
    const Axis r = axis("r", convolution_.slides.front().tap.extent);
    const Axis s = axis("s", convolution_.slides.back().tap.extent);
    Substitution own = {{convolution_.slides.front().tap.var, r.var},
                        {convolution_.filter.var, f_.var}};
    own.emplace(convolution_.slides.back().tap.var, s.var);
    for (size_t i = 0; i < channels_.size(); ++i)
      own.emplace(convolution_.channels[i].var, channels_[i].var);
    const Axis& e = points_[0];
    Expr value =
        along(0, weights_row, e.var, e.extent, substitute(convolution_.product.weights, own), r);
    if (is_plane()) {
      const Expr half =
          let("weights_half", {.axes = in_turn({{e, s}, channels_, {f_}}), .value = value});
      value = along(1, weights_row, points_[1].var, points_[1].extent, half, s);
    }
    return let("weights", {.axes = in_turn({points_, channels_, {f_}}), .value = value});
  }

  const Workload& old_;
  Workload& rewritten_;
  const Tensor& tensor_;
  Convolution convolution_;
  int64_t tile_;
  std::vector<ToomCook> methods_;  ///< For each slide.
  // A place in a transformed tile, the tile, the channels and the filter.
  std::vector<Axis> points_;
  Axis p_;
  std::vector<Axis> channels_;
  Axis f_ = axis("f", convolution_.filter.extent);
};

}  // namespace

std::optional<Workload> with_winograd(const Workload& workload, int64_t tile) {
  Workload rewritten = {.arena = workload.arena};
  for (const Tensor& tensor : workload.tensors) {
    auto convolution = convolution_in(workload, tensor);
    if (convolution && convolution->allows(tile)) {
      Rewriter(workload, rewritten, tensor, *std::move(convolution), tile).run();
    } else {
      rewritten.tensors.push_back(tensor);
    }
  }
  if (rewritten.tensors.size() == workload.tensors.size()) return std::nullopt;
  return rewritten;
}

}  // namespace tilesmith
