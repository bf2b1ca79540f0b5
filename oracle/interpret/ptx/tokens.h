// The words and marks of PTX text.
#pragma once

#include <string>
#include <string_view>

#include "support/source.h"

namespace tilesmith::oracle::ptx {

/// A word takes in its dots, so `ld.shared::cta.f32`, `.reg` and `%tid.x` are one each.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : text_(text) { next(); }

  /// Empty at the end.
  std::string_view peek() const { return token_; }
  std::string_view next();
  bool accept(std::string_view token);
  void expect(std::string_view token);
  /// Drops the present token, and what else is on its line.
  void skip_line();

  int line() const { return position_.line; }
  /// Throws InputError, at the present token.
  [[noreturn]] void fail(const std::string& message) const;

 private:
  void skip_blanks();

  std::string_view text_;
  size_t place_ = 0;
  size_t line_start_ = 0;
  std::string_view token_;
  Position position_ = {1, 1};
};

}  // namespace tilesmith::oracle::ptx
