#include "reports/render/html.h"

#include <fmt/format.h>
#include <llvm/Transforms/Utils/LongestCommonSequence.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "reports/render/markup.h"
#include "support/files/writing.h"

namespace tilesmith::reports {
namespace {

/// Every page that Tilesmith has ever written has this in its head, and so tells who wrote it.
constexpr std::string_view mark = R"(<style>
:root { color-scheme: light dark; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 68rem; margin: 2rem auto;)";

constexpr std::string_view head = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 68rem; margin: 2rem auto; padding: 0 1rem; }
h1 { font-size: 1.6rem; }
h2 { font-size: 1.2rem; margin-top: 2rem; }
h3 { font-size: 1rem; margin-bottom: .3rem; }
h1, h3, p, a, summary { overflow-wrap: anywhere; }
div { overflow-x: auto; }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums; }
th, td { padding: .2rem .6rem; text-align: right; white-space: nowrap; border-bottom: 1px solid #8884; }
th:first-child, td:first-child, .annotated :last-child:is(th, td) { text-align: left; }
.annotated td:last-child { white-space: normal; width: 100%; }
.matrix { font-size: 11px; }
.matrix :is(th, td) { padding: .1rem .25rem; }
.matrix th + th { writing-mode: vertical-rl; rotate: 180deg; text-align: left; }
.matrix td:empty { background: #e8a3173a; }
pre { font-size: 13px; background: #8882; margin: .5rem 0; padding: .6rem; white-space: pre-wrap; overflow-wrap: anywhere; }
del, ins { text-decoration: none; }
del { background: #e5484d40; }
ins { background: #30a46c40; }
figure { margin: 0; min-width: 0; }
.pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(26rem, 100%), 1fr)); gap: 0 1rem; }
.figures { display: flex; flex-wrap: wrap; gap: .6rem; }
.figures p { flex: 1 0 7rem; margin: 0; padding: .5rem .8rem; background: #8882; }
.figures b { display: block; font-size: 1.5rem; }
.figures .alarming { background: #e5484d40; }
details { margin: .4rem 0; }
details details { margin-left: 1rem; }
summary { cursor: pointer; }
a { display: block; }
svg { width: 100%; }
svg text { font-size: 13px; fill: currentColor; }
svg line { stroke: #8884; }
svg path { fill: none; stroke: #2a7de1; stroke-width: 2; }
</style>
)";

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  if (text.ends_with('\n')) text.remove_suffix(1);
  for (const auto line : std::views::split(text, '\n'))
    lines.emplace_back(line.begin(), line.end());
  return lines;
}

using NumberedLines = std::vector<std::pair<size_t, std::string_view>>;

/// Without their indentation: a step that nests a body more deeply has not changed it.
NumberedLines numbered_lines(std::string_view text) {
  NumberedLines lines;
  for (const std::string_view line : lines_of(text))
    lines.emplace_back(lines.size(),
                       line.substr(std::min(line.find_first_not_of(' '), line.size())));
  return lines;
}

void add_marked(Element pair, std::string_view caption, const char* tag, std::string_view text,
                const std::function<bool(size_t line)>& is_changed) {
  if (text.empty()) return;
  const Element figure = add_element(pair, "figure");
  add_element(figure, "figcaption", caption);
  const Element listing = add_element(figure, "pre");
  for (size_t number = 0; const std::string_view line : lines_of(text)) {
    add_text(is_changed(number++) ? add_element(listing, tag) : listing, line);
    add_text(listing, "\n");
  }
}

}  // namespace

bool is_own_page(const std::filesystem::path& file) {
  return opening_of(file).contains(mark);
}

Page::Page(std::string_view title) {
  add_element(parent_, "title", title);
  add_element(parent_, "h1", title);
}

std::string Page::html() const {
  // In HTML, `<td/>` does not close the element.
  return std::string(head) + printed(body_, pugi::format_raw | pugi::format_no_declaration |
                                                pugi::format_no_empty_element_tags);
}

void Page::heading(std::string_view text) {
  add_element(parent_, "h2", text);
}

void Page::subheading(std::string_view text) {
  add_element(parent_, "h3", text);
}

void Page::paragraph(std::string_view text) {
  add_element(parent_, "p", text);
}

void Page::verbatim(std::string_view text) {
  add_element(parent_, "pre", text);
}

void Page::comparison(std::string_view before, std::string_view after) {
  std::set<size_t> kept_before;
  std::set<size_t> kept_after;
  llvm::longestCommonSequence<size_t, std::string_view, llvm::ArrayRef<NumberedLines::value_type>>(
      numbered_lines(before), numbered_lines(after), std::equal_to(),
      [&](size_t old_line, size_t new_line) {
        kept_before.insert(old_line);
        kept_after.insert(new_line);
      });
  const Element pair = add_element(parent_, "div", "", {{"class", "pair"}});
  add_marked(pair, "Before", "del", before,
             [&](size_t line) { return !after.empty() && !kept_before.contains(line); });
  add_marked(pair, "After", "ins", after,
             [&](size_t line) { return !before.empty() && !kept_after.contains(line); });
}

void Page::figures(std::span<const Figure> figures) {
  const Element row = add_element(parent_, "div", "", {{"class", "figures"}});
  for (const auto& [value, meaning, is_alarming] : figures) {
    const Element figure = add_element(row, "p", "", {{"class", is_alarming ? "alarming" : ""}});
    add_element(figure, "b", value);
    add_text(figure, " " + meaning);
  }
}

void Page::link(std::string_view path) {
  add_element(parent_, "a", path, {{"href", fmt::format("./{}", path)}});
}

void Page::table_of_class(std::string_view name, const Table& rows) {
  const Element table = add_element(add_element(parent_, "div"), "table", "", {{"class", name}});
  for (const auto& row : rows) {
    const Element cells = add_element(table, "tr");
    for (const std::string& cell : row) add_element(cells, &row == rows.data() ? "th" : "td", cell);
  }
}

void Page::table(const Table& rows) {
  table_of_class("", rows);
}

void Page::annotated_table(const Table& rows) {
  table_of_class("annotated", rows);
}

void Page::matrix(const Table& rows) {
  table_of_class("matrix", rows);
}

void Page::charts(std::span<const StepChart> charts) {
  const bool is_alone = charts.size() == 1;
  const Element pair = add_element(parent_, "div", "", {{"class", "pair"}});
  for (const StepChart& chart : charts)
    add_svg(pair, chart, is_alone ? 960 : 520, is_alone ? 320 : 210);
}

void Page::foldable(std::string_view summary, const std::function<void()>& fill, Fold fold) {
  parent_ = add_element(parent_, "details");
  if (fold == Fold::Open) parent_.append_attribute("open");
  add_element(parent_, "summary", summary);
  fill();
  parent_ = parent_.parent();
}

}  // namespace tilesmith::reports
