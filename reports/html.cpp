#include "reports/html.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace tilesmith::reports {
namespace {

constexpr std::string_view head = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
:root { color-scheme: light dark; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.6rem; overflow-wrap: anywhere; }
h2 { font-size: 1.15rem; margin-top: 2rem; }
div { overflow-x: auto; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { padding: .2rem .6rem; text-align: right; white-space: nowrap; border-bottom: 1px solid #8884; }
th:first-child, td:first-child { text-align: left; }
pre { background: #8882; padding: .6rem; white-space: pre-wrap; overflow-wrap: anywhere; }
a { display: block; }
svg { width: 100%; }
svg text { font-size: 13px; fill: currentColor; }
svg line { stroke: #8884; }
svg path { fill: none; stroke: #2a7de1; stroke-width: 2; }
</style>
)";

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    const bool is_markup = std::string_view("<>&\"'").contains(c);
    safe += is_markup ? fmt::format("&#{};", int{c}) : std::string(1, c);
  }
  return safe;
}

/// 1, 2 or 5 times a power of ten, so that about five reach `most`.
double tick_for(double most) {
  const double power = std::pow(10, std::floor(std::log10(std::max(most, 1e-9) / 5)));
  for (const double factor : {1, 2, 5}) {
    if (most <= 7 * factor * power) return factor * power;
  }
  return 10 * power;
}

}  // namespace

Page::Page(std::string_view title) : html_(head) {
  element("title", title);
  element("h1", title);
}

void Page::element(std::string_view tag, std::string_view text) {
  html_ += fmt::format("<{0}>{1}</{0}>\n", tag, escaped(text));
}

void Page::heading(std::string_view text) {
  element("h2", text);
}

void Page::paragraph(std::string_view text) {
  element("p", text);
}

void Page::verbatim(std::string_view text) {
  element("pre", text);
}

void Page::link(std::string_view path) {
  html_ += fmt::format("<a href=\"./{0}\">{0}</a>\n", escaped(path));
}

void Page::table(const Table& rows) {
  html_ += "<div><table>\n";
  for (const auto& row : rows) {
    html_ += "<tr>";
    for (const std::string& cell : row) element(&row == rows.data() ? "th" : "td", cell);
  }
  html_ += "</table></div>\n";
}

void Page::chart(const StepChart& chart) {
  constexpr double left = 70;
  constexpr double right = 940;
  constexpr double top = 14;
  constexpr double bottom = 270;
  const double x_most = std::max(chart.points.back().x, 1e-3);
  const double y_most = 1.05 * std::ranges::max(chart.points, {}, &StepChart::Point::y).y;
  const auto x_of = [&](double x) { return left + ((right - left) * x / x_most); };
  const auto y_of = [&](double y) { return bottom - ((bottom - top) * y / y_most); };
  const auto label = [&](double x, double y, std::string_view anchor, std::string_view text) {
    html_ += fmt::format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}'>{}</text>\n", x, y, anchor,
                         escaped(text));
  };

  html_ += fmt::format("<svg viewBox='0 0 960 315' role='img' aria-label='{} over {}'>\n",
                       escaped(chart.y_label), escaped(chart.x_label));
  for (int tick = 0; tick * tick_for(y_most) <= y_most; ++tick) {
    const double y = tick * tick_for(y_most);
    html_ +=
        fmt::format("<line x1='{0}' x2='{1}' y1='{2:.1f}' y2='{2:.1f}'/>", left, right, y_of(y));
    label(left - 8, y_of(y) + 4, "end", fmt::format("{:g} {}", y, chart.y_label));
  }
  for (int tick = 0; tick * tick_for(x_most) <= x_most; ++tick) {
    const double x = tick * tick_for(x_most);
    label(x_of(x), bottom + 18, "middle", fmt::format("{:g}", x));
  }
  label((left + right) / 2, bottom + 38, "middle", chart.x_label);
  html_ += fmt::format("<path d='M{:.1f} {:.1f}", x_of(chart.points[0].x), y_of(chart.points[0].y));
  for (const auto& [x, y] : chart.points) html_ += fmt::format("H{:.1f}V{:.1f}", x_of(x), y_of(y));
  html_ += "'/></svg>\n";
}

}  // namespace tilesmith::reports
