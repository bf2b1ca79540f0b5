// Lets tests state their questions as text.
#pragma once

#include <sstream>
#include <string>

#include "arith/region.h"
#include "ir/parse.h"
#include "ir/print.h"

namespace tilesmith::arith {

/// Variables with ranges, written `x=0:15 y=-3:3`.
class Scene {
 public:
  explicit Scene(const std::string& ranges, const ArithOptions& options = {}) : analyzer(options) {
    for (const auto& [var, range] : read_ranges(ranges)) analyzer = analyzer.with(var, range);
  }

  Expr operator()(std::string_view text) { return parse_index_expression(arena, text); }

  std::string simplify(std::string_view text) {
    return to_string(analyzer.simplify((*this)(text)));
  }

  /// The loops are written as ranges that start at 0.
  Access access(const std::string& loops, std::initializer_list<std::string_view> indices,
                std::string_view condition = "true") {
    Access result{.condition = (*this)(condition)};
    for (const auto& [var, range] : read_ranges(loops))
      result.loops.push_back({var, range.max + 1});
    for (const std::string_view index : indices) result.indices.push_back((*this)(index));
    return result;
  }

  Arena arena;
  Analyzer analyzer;

 private:
  std::vector<std::pair<Expr, Interval>> read_ranges(const std::string& text) {
    std::vector<std::pair<Expr, Interval>> ranges;
    std::istringstream words(text);
    for (std::string word; words >> word;) {
      const size_t equals = word.find('=');
      ranges.emplace_back(arena.var(word.substr(0, equals)),
                          Interval{std::stoll(word.substr(equals + 1)),
                                   std::stoll(word.substr(word.find(':') + 1))});
    }
    return ranges;
  }
};

}  // namespace tilesmith::arith
