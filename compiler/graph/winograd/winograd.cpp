#include "graph/winograd/winograd.h"

#include <functional>

#include "arith/analyzer.h"
#include "graph/winograd/convolution.h"
#include "ir/build.h"
#include "ir/traverse.h"
#include "support/rounding.h"

namespace tilesmith {
namespace {

struct Row {
  std::vector<int64_t> factors;
  int64_t divisor = 1;
};
using Matrix = std::vector<Row>;

/// For one dimension: `output (weights w * data d)` convolves `d` with `w`.
struct Transforms {
  Matrix data;
  Matrix weights;
  Matrix output;
};

/// Toom-Cook at 0, 1, -1 and infinity, and for tiles of 4 also at 2 and -2.
Transforms transforms_for(int64_t tile) {
  // clang-format off
  if (tile == 2) {
    return {{{{1, 0, -1, 0}}, {{0, 1, 1, 0}}, {{0, -1, 1, 0}}, {{0, 1, 0, -1}}},
            {{{1, 0, 0}}, {{1, 1, 1}, 2}, {{1, -1, 1}, 2}, {{0, 0, 1}}},
            {{{1, 1, 1, 0}}, {{0, 1, -1, -1}}}};
  }
  return {{{{4, 0, -5, 0, 1, 0}}, {{0, -4, -4, 1, 1, 0}}, {{0, 4, -4, -1, 1, 0}},
           {{0, -2, -1, 2, 1, 0}}, {{0, 2, -1, -2, 1, 0}}, {{0, 4, 0, -5, 0, 1}}},
          {{{1, 0, 0}, 4}, {{1, 1, 1}, -6}, {{1, -1, 1}, -6},
           {{1, 2, 4}, 24}, {{1, -2, 4}, 24}, {{0, 0, 1}}},
          {{{1, 1, 1, 1, 1, 0}}, {{0, 1, -1, 2, -2, 0}}, {{0, 1, 1, 4, 4, 0}},
           {{0, 1, -1, 8, -8, 1}}}};
  // clang-format on
}

using Element = std::function<Expr(int64_t)>;

Expr combination(const Row& row, const Element& element) {
  Expr total;
  for (int64_t column = 0; column < std::ssize(row.factors); ++column) {
    const int64_t factor = row.factors[column];
    if (factor == 0) continue;
    const Expr term = std::abs(factor) == 1 ? element(column) : element(column) * std::abs(factor);
    if (total) {
      total = factor > 0 ? total + term : total - term;
    } else {
      total = factor > 0 ? term : -term;
    }
  }
  return row.divisor == 1 ? total : binary(Op::Div, total, row.divisor);
}

/// A row of `matrix` times a vector. Spelt out case by case, no product is spent on a 0 or a 1.
Expr row_times(const Matrix& matrix, Expr row, const Element& element) {
  Expr value = combination(matrix.back(), element);
  for (int64_t r = std::ssize(matrix) - 2; r >= 0; --r)
    value = select(eq(row, r), combination(matrix[r], element), value);
  return value;
}

/// Appends the tensors that take the place of one convolution.
class Rewriter {
 public:
  Rewriter(const Workload& old, Workload& rewritten, const Tensor& tensor, Convolution convolution,
           int64_t tile)
      : old_(old),
        rewritten_(rewritten),
        tensor_(tensor),
        convolution_(std::move(convolution)),
        tile_(tile),
        transforms_(transforms_for(tile)) {}

  void run() {
    const Load data = transformed_data();
    const Load weights = transformed_weights();
    const Load sums = let("sums", {.axes = {e_, u_, p_, f_},
                                   .reducer = Reducer::Sum,
                                   .reduction_axes = {c_},
                                   .value = data({e_.var, u_.var, p_.var, c_.var}) *
                                            weights({e_.var, u_.var, c_.var, f_.var})});
    const Axis i = axis("i", tile_);
    const Load half =
        let("output_half",
            {.axes = {i, u_, p_, f_}, .value = row_times(transforms_.output, i.var, [&](int64_t e) {
                                        return sums({index(e), u_.var, p_.var, f_.var});
                                      })});

    const Expr y = convolution_.slides[0].position.var;
    const Expr x = convolution_.slides[1].position.var;
    Expr p = floordiv(y, tile_) * tiles(1) + floordiv(x, tile_);
    int64_t stride = tiles(0) * tiles(1);
    for (auto image = convolution_.batch.rbegin(); image != convolution_.batch.rend(); ++image) {
      p = image->var * stride + p;
      stride *= image->extent;
    }
    const Expr value = row_times(transforms_.output, floormod(x, tile_), [&](int64_t u) {
      return half({floormod(y, tile_), index(u), p, convolution_.filter.var});
    });
    rewritten_.tensors.push_back(
        define(tensor_.name, tensor_.role, {.axes = tensor_.definition->axes, .value = value}));
  }

 private:
  using Load = std::function<Expr(const std::vector<Expr>&)>;

  Arena& arena() const { return *old_.arena; }
  Expr index(int64_t value) const { return arena().index(value); }
  Axis axis(std::string_view name, int64_t extent) const { return {arena().var(name), extent}; }
  int64_t tiles(size_t slide) const {
    return ceil_div(convolution_.slides[slide].position.extent, tile_);
  }

  Load let(std::string_view suffix, Definition definition) {
    std::string name = tensor_.name.str() + "_" + std::string(suffix);
    while (old_.find(name) != nullptr || rewritten_.find(name) != nullptr) name += '_';
    const TensorName tensor = arena().tensor(name);
    rewritten_.tensors.push_back(define(tensor, Role::Let, std::move(definition)));
    return [this, tensor](const std::vector<Expr>& at) {
      return arena().load(tensor, tensor_.type, at);
    };
  }

  /// With its channels last, and zeros up to a whole number of tiles.
  Load padded_data() {
    std::vector<Axis> axes = convolution_.batch;
    const auto given = convolution_.product.data.operands();
    std::vector<Expr> indices(given.begin(), given.end());
    Expr exists = arena().boolean(true);
    for (size_t side = 0; side < 2; ++side) {
      const auto& [position, tap, dimension] = convolution_.slides[side];
      axes.push_back({position.var, (tiles(side) * tile_) + 2});
      indices[dimension] = position.var;
      if (position.extent % tile_ != 0)
        exists = both(exists, lt(position.var, position.extent + 2));
    }
    axes.push_back(convolution_.channel);
    const Expr element = with_operands(convolution_.product.data, indices);
    return let("data",
               {.axes = axes, .value = exists.is(1) ? element : select(exists, element, 0)});
  }

  Load transformed_data() {
    const Load data = padded_data();
    const Axis a = axis("a", tile_ + 2);
    const Expr rows = row_times(transforms_.data, u_.var, [&](int64_t b) {
      const Expr row = floordiv(p_.var, tiles(1));
      std::vector<Expr> at = {floormod(row, tiles(0)) * tile_ + a.var,
                              floormod(p_.var, tiles(1)) * tile_ + b, c_.var};
      Expr rest = floordiv(row, tiles(0));
      for (auto image = convolution_.batch.rbegin(); image != convolution_.batch.rend(); ++image) {
        at.insert(at.begin(), floormod(rest, image->extent));
        rest = floordiv(rest, image->extent);
      }
      return data(at);
    });
    const Load half = let(
        "data_half", {.axes = {u_, p_, a, c_}, .value = Analyzer().with({{p_}}).simplify(rows)});
    return let("data_tiles", {.axes = {e_, u_, p_, c_},
                              .value = row_times(transforms_.data, e_.var, [&](int64_t row) {
                                return half({u_.var, p_.var, index(row), c_.var});
                              })});
  }

  Load transformed_weights() {
    const Axis s = axis("s", 3);
    const Expr rows = row_times(transforms_.weights, e_.var, [&](int64_t r) {
      return substitute(convolution_.product.weights, {{convolution_.slides[0].tap.var, index(r)},
                                                       {convolution_.slides[1].tap.var, s.var},
                                                       {convolution_.channel.var, c_.var},
                                                       {convolution_.filter.var, f_.var}});
    });
    const Load half = let("weights_half", {.axes = {e_, s, c_, f_}, .value = rows});
    return let("weights", {.axes = {e_, u_, c_, f_},
                           .value = row_times(transforms_.weights, u_.var, [&](int64_t column) {
                             return half({e_.var, index(column), c_.var, f_.var});
                           })});
  }

  const Workload& old_;
  Workload& rewritten_;
  const Tensor& tensor_;
  Convolution convolution_;
  int64_t tile_;
  Transforms transforms_;
  // A place in a transformed tile, the tile, the channel and the filter.
  Axis e_ = axis("e", tile_ + 2);
  Axis u_ = axis("u", tile_ + 2);
  Axis p_ = axis("p", element_count(extents_of(convolution_.batch)) * tiles(0) * tiles(1));
  Axis c_ = axis("c", convolution_.channel.extent);
  Axis f_ = axis("f", convolution_.filter.extent);
};

}  // namespace

std::optional<Workload> with_winograd(const Workload& workload, int64_t tile) {
  Workload rewritten = {.arena = workload.arena};
  for (const Tensor& tensor : workload.tensors) {
    if (auto convolution = convolution_in(workload, tensor)) {
      Rewriter(workload, rewritten, tensor, *std::move(convolution), tile).run();
    } else {
      rewritten.tensors.push_back(tensor);
    }
  }
  if (rewritten.tensors.size() == workload.tensors.size()) return std::nullopt;
  return rewritten;
}

}  // namespace tilesmith
