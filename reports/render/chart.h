// Charts, as SVG for the style sheet of html.cpp.
#pragma once

#include <string>
#include <vector>

#include "reports/render/markup.h"

namespace tilesmith::reports {

/// A value that holds from each point until the next.
struct StepChart {
  struct Point {
    double x;
    double y;
  };

  std::string x_label;
  std::string y_label;
  std::vector<Point> points;    ///< At least one.
  bool is_logarithmic = false;  ///< Upwards, from 1.
};

void add_svg(Element parent, const StepChart& chart, int width, int height);

}  // namespace tilesmith::reports
