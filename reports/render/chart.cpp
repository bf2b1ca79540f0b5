#include "reports/render/chart.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "reports/render/markup.h"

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

std::string as_svg(const StepChart& chart, int width, int height) {
  constexpr double left = 56;
  constexpr double top = 30;
  const double right = width - 20;
  const double bottom = height - 42;
  const auto scaled = [&](double y) {
    return chart.is_logarithmic ? std::log10(std::max(y, 1.0)) : y;
  };
  const double highest = scaled(std::ranges::max(chart.points, {}, &StepChart::Point::y).y);
  const double x_most = std::max(chart.points.back().x, 1e-3);
  const double y_most = highest > 0 ? 1.05 * highest : 1;
  const bool is_whole = std::ranges::all_of(
      chart.points, [](const auto& point) { return point.y == std::floor(point.y); });
  const double y_tick = std::max(tick_for(y_most), is_whole || chart.is_logarithmic ? 1.0 : 0.0);
  const auto x_of = [&](double x) { return left + ((right - left) * x / x_most); };
  const auto y_of = [&](double y) { return bottom - ((bottom - top) * y / y_most); };

  std::string svg = fmt::format("<svg viewBox='0 0 {} {}' role='img' aria-label='{} over {}'>\n",
                                width, height, escaped(chart.y_label), escaped(chart.x_label));
  const auto label = [&](double x, double y, std::string_view anchor, std::string_view text) {
    svg += fmt::format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}'>{}</text>\n", x, y, anchor,
                       escaped(text));
  };
  label(left, top - 12, "start", chart.y_label);
  for (int tick = 0; tick * y_tick <= y_most; ++tick) {
    const double y = tick * y_tick;
    svg += fmt::format("<line x1='{0}' x2='{1}' y1='{2:.1f}' y2='{2:.1f}'/>", left, right, y_of(y));
    label(left - 8, y_of(y) + 4, "end",
          fmt::format("{:g}", chart.is_logarithmic ? std::pow(10, y) : y));
  }
  for (int tick = 0; tick * tick_for(x_most) <= x_most; ++tick) {
    const double x = tick * tick_for(x_most);
    label(x_of(x), bottom + 18, "middle", fmt::format("{:g}", x));
  }
  label((left + right) / 2, bottom + 36, "middle", chart.x_label);
  svg += fmt::format("<path d='M{:.1f} {:.1f}", x_of(chart.points[0].x),
                     y_of(scaled(chart.points[0].y)));
  for (const auto& [x, y] : chart.points)
    svg += fmt::format("H{:.1f}V{:.1f}", x_of(x), y_of(scaled(y)));
  return svg + "'/></svg>\n";
}

}  // namespace tilesmith::reports
