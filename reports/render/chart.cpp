#include "reports/render/chart.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace tilesmith::reports {
namespace {

/// 1, 2 or 5 times a power of ten, so that about five reach `most`.
double tick_for(double most) {
  const double power = std::pow(10, std::floor(std::log10(most / 5)));
  for (const double factor : {1, 2, 5}) {
    if (most <= 7 * factor * power) return factor * power;
  }
  return 10 * power;
}

}  // namespace

void add_svg(Element parent, const StepChart& chart, int width, int height) {
  constexpr double left = 56;
  constexpr double top = 30;
  const double right = width - 20;
  const double bottom = height - 42;
  const auto scaled = [&](double y) {
    return chart.is_logarithmic ? std::log10(std::max(y, 1.0)) : y;
  };
  const double highest = scaled(std::ranges::max(chart.points, {}, &StepChart::Point::y).y);
  const double x_most = std::max(chart.points.back().x, 1e-3);
  const double y_most = highest > 1e-12 ? 1.05 * highest : 1;
  const bool is_whole = std::ranges::all_of(
      chart.points, [](const auto& point) { return point.y == std::floor(point.y); });
  const double y_tick = std::max(tick_for(y_most), is_whole || chart.is_logarithmic ? 1.0 : 0.0);
  const auto x_of = [&](double x) { return left + ((right - left) * x / x_most); };
  const auto y_of = [&](double y) { return bottom - ((bottom - top) * y / y_most); };

  const Element svg = add_element(parent, "svg", "",
                                  {{"viewBox", fmt::format("0 0 {} {}", width, height)},
                                   {"role", "img"},
                                   {"aria-label", chart.y_label + " over " + chart.x_label}});
  const auto at = [](double place) { return fmt::format("{:.1f}", place); };
  const auto label = [&](double x, double y, std::string_view anchor, std::string_view text) {
    add_element(svg, "text", text, {{"x", at(x)}, {"y", at(y)}, {"text-anchor", anchor}});
  };
  label(left, top - 12, "start", chart.y_label);
  for (int tick = 0; tick * y_tick <= y_most; ++tick) {
    const double y = tick * y_tick;
    add_element(svg, "line", "",
                {{"x1", at(left)}, {"x2", at(right)}, {"y1", at(y_of(y))}, {"y2", at(y_of(y))}});
    label(left - 8, y_of(y) + 4, "end",
          fmt::format("{:g}", chart.is_logarithmic ? std::pow(10, y) : y));
  }
  for (int tick = 0; tick * tick_for(x_most) <= x_most; ++tick) {
    const double x = tick * tick_for(x_most);
    label(x_of(x), bottom + 18, "middle", fmt::format("{:g}", x));
  }
  label((left + right) / 2, bottom + 36, "middle", chart.x_label);
  std::string path =
      fmt::format("M{:.1f} {:.1f}", x_of(chart.points[0].x), y_of(scaled(chart.points[0].y)));
  for (const auto& [x, y] : chart.points)
    path += fmt::format("H{:.1f}V{:.1f}", x_of(x), y_of(scaled(y)));
  add_element(svg, "path", "", {{"d", path}});
}

}  // namespace tilesmith::reports
