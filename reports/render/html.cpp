#include "reports/render/html.h"

#include <fmt/format.h>
#include <llvm/Transforms/Utils/LongestCommonSequence.h>

#include <algorithm>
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
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(lines.back().size() + 1, text.size()));
  }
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

}  // namespace

bool is_own_page(const std::filesystem::path& file) {
  return opening_of(file).contains(mark);
}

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

void Page::subheading(std::string_view text) {
  element("h3", text);
}

void Page::paragraph(std::string_view text) {
  element("p", text);
}

void Page::verbatim(std::string_view text) {
  element("pre", text);
}

void Page::marked(std::string_view caption, std::string_view tag, std::string_view text,
                  const std::function<bool(size_t)>& is_changed) {
  if (text.empty()) return;
  html_ += "<figure>";
  element("figcaption", caption);
  html_ += "<pre>";
  for (size_t number = 0; const std::string_view line : lines_of(text)) {
    if (is_changed(number++)) {
      element(tag, line);
    } else {
      html_ += escaped(line) + '\n';
    }
  }
  html_ += "</pre></figure>\n";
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
  html_ += "<div class=pair>\n";
  marked("Before", "del", before,
         [&](size_t line) { return !after.empty() && !kept_before.contains(line); });
  marked("After", "ins", after,
         [&](size_t line) { return !before.empty() && !kept_after.contains(line); });
  html_ += "</div>\n";
}

void Page::figures(std::span<const Figure> figures) {
  html_ += "<div class=figures>\n";
  for (const auto& [value, meaning, is_alarming] : figures) {
    html_ += fmt::format("<p{}><b>{}</b> {}</p>\n", is_alarming ? " class=alarming" : "",
                         escaped(value), escaped(meaning));
  }
  html_ += "</div>\n";
}

void Page::link(std::string_view path) {
  html_ += fmt::format("<a href=\"./{0}\">{0}</a>\n", escaped(path));
}

void Page::table_of_class(std::string_view name, const Table& rows) {
  html_ += fmt::format("<div><table class='{}'>\n", name);
  for (const auto& row : rows) {
    html_ += "<tr>";
    for (const std::string& cell : row) element(&row == rows.data() ? "th" : "td", cell);
  }
  html_ += "</table></div>\n";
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
  html_ += "<div class=pair>\n";
  for (const StepChart& chart : charts)
    html_ += as_svg(chart, is_alone ? 960 : 520, is_alone ? 320 : 210);
  html_ += "</div>\n";
}

void Page::foldable(std::string_view summary, const std::function<void()>& fill, Fold fold) {
  html_ += fold == Fold::Open ? "<details open>\n" : "<details>\n";
  element("summary", summary);
  fill();
  html_ += "</details>\n";
}

}  // namespace tilesmith::reports
