#include "graph/winograd/toom_cook.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <span>

namespace tilesmith {
namespace {

/// `over / under`. Infinity is `1 / 0`.
struct Point {
  int64_t over;
  int64_t under;

  /// The first `count` powers, all times `under` to the last of them.
  std::vector<int64_t> powers(int64_t count) const {
    std::vector<int64_t> row(count, 1);
    for (int64_t k = 0; k < count; ++k) {
      for (int64_t factor = 1; factor < count; ++factor) row[k] *= factor <= k ? over : under;
    }
    return row;
  }
};

/// Points that lie near 1 and beside their reciprocals round best.
constexpr std::array<Point, 5> positive_points = {{{1, 1}, {2, 1}, {1, 2}, {3, 2}, {2, 3}}};

/// The polynomial, lowest power first, that is 0 at each finite point but the one at `place`.
std::vector<int64_t> zero_elsewhere(std::span<const Point> points, size_t place) {
  std::vector<int64_t> factors(points.size());
  factors[0] = 1;
  for (size_t root = 0; root + 1 < points.size(); ++root) {
    if (root == place) continue;
    for (size_t k = factors.size(); k-- > 0;)
      factors[k] =
          (k > 0 ? factors[k - 1] * points[root].under : 0) - (factors[k] * points[root].over);
  }
  return factors;
}

}  // namespace

ToomCook::ToomCook(int64_t tile, int64_t taps) : output(tile) {
  const int64_t count = tile + taps - 1;
  std::vector<Point> points = {{0, 1}};
  for (const auto [over, under] : std::span(positive_points).first((count / 2) - 1))
    points.insert(points.end(), {{over, under}, {-over, under}});
  points.push_back({1, 0});

  for (size_t place = 0; place < points.size(); ++place) {
    const Point& point = points[place];
    std::vector<int64_t> factors = zero_elsewhere(points, place);
    // A row without a twin starts with a plus, which saves a negation.
    const bool is_single = point.over == 0 || point.under == 0;
    if (is_single && *std::ranges::find_if(factors, std::identity()) < 0)
      std::ranges::transform(factors, factors.begin(), std::negate());
    const int64_t value =
        std::inner_product(factors.begin(), factors.end(), point.powers(count).begin(), int64_t{0});
    const int64_t sign = point.under == 0 && value < 0 ? -1 : 1;
    data.push_back({std::move(factors)});
    weights.push_back({point.powers(taps), value * sign});
    for (size_t k = 0; const int64_t power : point.powers(tile))
      output[k++].factors.push_back(power * sign);
  }
}

}  // namespace tilesmith
