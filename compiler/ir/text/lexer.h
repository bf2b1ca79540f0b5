// The tokens of `.tile` files, `.rules` files and expressions.
#pragma once

#include <string_view>
#include <vector>

#include "support/source.h"

namespace tilesmith {

struct Token {
  enum class Kind : uint8_t { Name, Integer, Float, Quoted, Symbol, Newline, End };
  Kind kind = Kind::End;
  std::string_view text;  ///< A view of the text that was read.
  Position position;
};

/// A cursor. Comments are dropped, and so are line ends inside brackets and blank lines. Every
/// statement ends with a Newline. Each failure is an InputError with a position.
class Tokens {
 public:
  explicit Tokens(std::string_view text);

  const Token& peek(size_t ahead = 0) const;
  Token next();
  bool at(Token::Kind kind) const { return peek().kind == kind; }
  /// Whether the token `ahead` is this name or symbol.
  bool at(std::string_view text, size_t ahead = 0) const;
  bool accept(std::string_view text);
  Token expect(std::string_view text);
  Token expect(Token::Kind kind, std::string_view description);
  void expect_end_of_line() { expect(Token::Kind::Newline, "the end of the line"); }
  /// Tokens up to the next space, comma or bracket, as in `cuda:sm_87` or `split-division`.
  Token expect_word(std::string_view description);
  /// "expected `description`, found ..." at the cursor. One of `words` may be suggested.
  [[noreturn]] void fail(std::string_view description,
                         const std::vector<std::string_view>& words = {}) const;
  /// Fails at the cursor unless there is room for one more than `count`.
  void require_room(size_t count, size_t limit, std::string_view what) const;
  /// After an item of a list with no brackets of its own: takes a comma, and tells if more follow.
  bool continues_list();

  /// Calls `read_item` for each item up to and including `close`. A trailing comma is allowed.
  template <class ReadItem>
  void list_until(std::string_view close, ReadItem&& read_item) {
    while (!accept(close)) {
      read_item();
      if (!at(close) && !accept(",")) fail_in_list(close);
    }
  }

 private:
  [[noreturn]] void fail_in_list(std::string_view close) const;

  std::vector<Token> tokens_;
  size_t cursor_ = 0;
};

}  // namespace tilesmith
