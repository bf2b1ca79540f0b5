// Lets tests state their questions as text.
#pragma once

#include <string>

#include "analysis/region.h"
#include "arith/variables.h"
#include "ir/text/parse.h"
#include "ir/text/print.h"

namespace tilesmith::arith {

/// Variables with ranges, written `x=0:15 y=-3:3`.
class Scene {
 public:
  explicit Scene(std::string_view ranges, const ArithOptions& options = {})
      : analyzer(knowing(read_ranges(ranges), options)) {}

  Expr operator()(std::string_view text) { return parse_index_expression(arena, text); }

  std::string simplify(std::string_view text) {
    return to_string(analyzer.simplify((*this)(text)));
  }

  /// The loops are written as ranges that start at 0.
  Access access(std::string_view loops, std::initializer_list<std::string_view> indices,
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
  std::vector<Variable> read_ranges(std::string_view text) {
    std::vector<Variable> variables;
    for (Tokens tokens(text); tokens.at(Token::Kind::Name);)
      read_variable(arena, tokens, variables);
    return variables;
  }
};

}  // namespace tilesmith::arith
