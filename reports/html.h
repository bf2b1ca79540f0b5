// Static pages that need no network and no script. All text that goes in stays text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "reports/table.h"

namespace tilesmith::reports {

/// A value that holds from each point until the next.
struct StepChart {
  struct Point {
    double x;
    double y;
  };

  std::string x_label;
  std::string y_label;
  std::vector<Point> points;  ///< At least one.
};

class Page {
 public:
  explicit Page(std::string_view title);

  void heading(std::string_view text);
  void paragraph(std::string_view text);
  void verbatim(std::string_view text);
  void table(const Table& rows);
  void chart(const StepChart& chart);

  /// `path` is relative to the page.
  void link(std::string_view path);

  const std::string& html() const { return html_; }

 private:
  void element(std::string_view tag, std::string_view text);

  std::string html_;
};

}  // namespace tilesmith::reports
