// Expressions as C text. What is used twice, or would make a long line, gets a name first.
#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "codegen/gpu/operations.h"
#include "ir/traverse.h"

namespace tilesmith::gpu {

/// The body of a function, as it is written.
class Lines {
 public:
  void add(std::string_view line) { text_.append(2 * depth_, ' ').append(line) += '\n'; }
  void open(const std::string& head) {
    add(head + " {");
    ++depth_;
  }
  void otherwise() {
    --depth_;
    open("} else");
  }
  void close() {
    --depth_;
    add("}");
  }
  /// Lines to be placed inside one more pair of braces than are open.
  Lines nested() const {
    Lines inner;
    inner.depth_ = depth_ + 1;
    return inner;
  }
  void append(const Lines& inner) { text_ += inner.text_; }
  const std::string& text() const { return text_; }

 private:
  std::string text_;
  size_t depth_ = 1;
};

/// A C identifier for each name of one function. A prefix keeps them all from keywords and macros.
class Identifiers {
 public:
  const std::string& of(TensorName tensor) { return of('t', tensor.str()); }
  const std::string& of(Expr var) { return of('v', var.name()); }
  std::string temporary() { return "e" + std::to_string(temporaries_++); }

 private:
  const std::string& of(char prefix, const std::string& name);

  std::map<std::string, std::string> given_;
  std::set<std::string> taken_;
  int temporaries_ = 0;
};

/// For the expressions of one statement, between which memory does not change.
class ExpressionPrinter {
 public:
  ExpressionPrinter(Operations& operations, Identifiers& names, Lines& lines,
                    std::span<const Expr> roots);

  /// May first add lines.
  std::string print(Expr e);

 private:
  void count_uses(Expr e);
  std::string compute(Expr e);
  std::string choose(Expr select);
  void name_shared_arithmetic(Expr e);
  /// The text of a side of a `select`, with the lines that it needs.
  std::pair<Lines, std::string> side(Expr e);

  Operations& operations_;
  Identifiers& names_;
  Lines* lines_;
  std::unordered_map<Expr, int> uses_;
  std::unordered_map<Expr, std::string> named_;
  SharedSides shared_sides_;
  std::set<Expr> searched_;
  bool guarded_ = true;
};

/// Without the brackets around the whole, if it has any.
std::string_view bare(std::string_view text);

}  // namespace tilesmith::gpu
