// Static pages that need no network and no script. All text that goes in stays text.
#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "reports/render/chart.h"
#include "reports/render/table.h"

namespace tilesmith::reports {

/// Whether a Page made its contents.
bool is_own_page(const std::filesystem::path& file);

class Page {
 public:
  struct Figure {
    std::string value;
    std::string meaning;
    bool is_alarming = false;
  };

  explicit Page(std::string_view title);

  void heading(std::string_view text);
  void subheading(std::string_view text);
  void paragraph(std::string_view text);
  void verbatim(std::string_view text);
  /// Side by side, with the lines marked that a shortest edit deletes and adds.
  void comparison(std::string_view before, std::string_view after);
  void figures(std::span<const Figure> figures);
  void table(const Table& rows);
  /// A table whose last column is prose.
  void annotated_table(const Table& rows);
  /// A table of many small counts, in which an empty cell stands out.
  void matrix(const Table& rows);
  void charts(std::span<const StepChart> charts);
  /// `path` is relative to the page.
  void link(std::string_view path);

  enum class Fold : uint8_t { Closed, Open };
  /// What `fill` adds can be folded away behind `summary`.
  void foldable(std::string_view summary, const std::function<void()>& fill,
                Fold fold = Fold::Closed);

  std::string html() const;

 private:
  void table_of_class(std::string_view name, const Table& rows);

  pugi::xml_document body_;
  Element parent_ = body_;  ///< Where the next element goes.
};

}  // namespace tilesmith::reports
