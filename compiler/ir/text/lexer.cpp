#include "ir/text/lexer.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "ir/text/lookalikes.h"
#include "support/error.h"
#include "support/text/ascii.h"
#include "support/text/spelling.h"

namespace tilesmith {
namespace {

/// Text that is copied from a web page has these for its indentation.
constexpr std::string_view no_break_space = "\xC2\xA0";

class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  std::vector<Token> scan() && {
    while (offset_ < text_.size()) scan_one();
    if (!open_.empty()) never_closed();
    end_statement();
    tokens_.push_back({.kind = Token::Kind::End, .position = position()});
    return std::move(tokens_);
  }

 private:
  char at(size_t offset) const { return offset < text_.size() ? text_[offset] : '\0'; }
  Position position() const { return {line_, static_cast<int>(offset_ - line_start_) + 1}; }

  size_t skip(size_t from, bool (*matches)(char)) const {
    while (matches(at(from))) ++from;
    return from;
  }

  void emit(Token::Kind kind, size_t end) {
    tokens_.push_back({kind, text_.substr(offset_, end - offset_), position()});
    offset_ = end;
  }

  void end_statement() {
    if (open_.empty() && !tokens_.empty() && tokens_.back().kind != Token::Kind::Newline) {
      emit(Token::Kind::Newline, offset_);
    }
  }

  void scan_one() {
    const char c = at(offset_);
    if (c == '\n') {
      end_statement();
      ++line_;
      line_start_ = ++offset_;
    } else if (c == '\r') {
      scan_carriage_returns();
    } else if (c == ' ' || c == '\t') {
      ++offset_;
    } else if (text_.substr(offset_).starts_with(no_break_space)) {
      offset_ += no_break_space.size();
    } else if (c == '#') {
      offset_ = std::min(text_.find_first_of("\r\n", offset_), text_.size());
    } else if (is_letter(c) || c == '_') {
      emit(Token::Kind::Name, skip(offset_, is_word_character));
    } else if (is_digit(c) || (c == '.' && is_digit(at(offset_ + 1)))) {
      scan_number();
    } else if (c == '"') {
      const size_t close = text_.find_first_of("\"\n", offset_ + 1);
      if (at(close) != '"')
        throw InputError("this quote is never closed", position(),
                         "end it with a straight quote, `\"`");
      emit(Token::Kind::Quoted, close + 1);
    } else {
      scan_symbol();
    }
  }

  /// An editor may show one as a line end. Taken for a space, it would let a comment hide a line.
  void scan_carriage_returns() {
    const size_t end = skip(offset_, [](char c) { return c == '\r'; });
    if (end < text_.size() && at(end) != '\n') {
      throw InputError("this line ends with a carriage return alone", position(),
                       "save the file with Unix or Windows line ends");
    }
    offset_ = end;
  }

  void scan_number() {
    const size_t whole = skip(offset_, is_digit);
    size_t end = at(whole) == '.' ? skip(whole + 1, is_digit) : whole;
    if (at(end) == 'e' || at(end) == 'E') {
      const size_t digits = end + (at(end + 1) == '-' || at(end + 1) == '+' ? 2 : 1);
      if (is_digit(at(digits))) end = skip(digits, is_digit);
    }
    emit(end == whole ? Token::Kind::Integer : Token::Kind::Float, end);
  }

  void scan_symbol() {
    constexpr std::array pairs = {"//", "<=", ">=", "==", "!=", "->"};
    if (std::ranges::count(pairs, text_.substr(offset_, 2)) > 0) {
      return emit(Token::Kind::Symbol, offset_ + 2);
    }
    const char c = at(offset_);
    if (!std::string_view("+-*/%<>=()[],:;.|").contains(c))
      throw unexpected_character(text_.substr(offset_), position());
    emit(Token::Kind::Symbol, offset_ + 1);
    if (c == '(' || c == '[') open_.push_back(tokens_.back());
    if (c == ')' || c == ']') close_bracket(c == ')' ? "(" : "[");
  }

  void close_bracket(std::string_view opener) {
    const Token& closer = tokens_.back();
    if (open_.empty()) {
      throw InputError(fmt::format("this `{}` closes nothing", closer.text), closer.position);
    }
    if (open_.back().text != opener) never_closed();
    open_.pop_back();
  }

  [[noreturn]] void never_closed() const {
    throw InputError(fmt::format("this bracket `{}` is never closed", open_.back().text),
                     open_.back().position);
  }

  std::string_view text_;
  size_t offset_ = 0;
  size_t line_start_ = 0;
  int line_ = 1;
  std::vector<Token> tokens_;
  std::vector<Token> open_;
};

bool continues_word(const Token& token) {
  return token.kind == Token::Kind::Name || token.kind == Token::Kind::Integer ||
         token.kind == Token::Kind::Float || token.text == "-" || token.text == "." ||
         token.text == ":";
}

}  // namespace

Tokens::Tokens(std::string_view text) : tokens_(Scanner(text).scan()) {}

const Token& Tokens::peek(size_t ahead) const {
  return tokens_[std::min(cursor_ + ahead, tokens_.size() - 1)];
}

Token Tokens::next() {
  const Token token = peek();
  ++cursor_;
  return token;
}

void Tokens::require_room(size_t count, size_t limit, std::string_view what) const {
  if (count >= limit)
    throw InputError(fmt::format("the limit is {} {}", limit, what), peek().position);
}

bool Tokens::continues_list() {
  return accept(",") && !at(Token::Kind::Newline) && !at("]") && !at(":");
}

bool Tokens::at(std::string_view text, size_t ahead) const {
  return peek(ahead).text == text;
}

bool Tokens::accept(std::string_view text) {
  if (!at(text)) return false;
  ++cursor_;
  return true;
}

Token Tokens::expect(std::string_view text) {
  if (!at(text)) fail(fmt::format("`{}`", text));
  return next();
}

Token Tokens::expect(Token::Kind kind, std::string_view description) {
  if (!at(kind)) fail(description);
  return next();
}

Token Tokens::expect_word(std::string_view description) {
  Token word = expect(Token::Kind::Name, description);
  while (continues_word(peek()) && peek().text.begin() == word.text.end()) {
    // A colon belongs to the word only if more of the word follows it.
    if (at(":") && (peek(1).kind != Token::Kind::Name || peek(1).text.begin() != peek().text.end()))
      break;
    word.text = {word.text.begin(), next().text.end()};
  }
  return word;
}

void Tokens::fail(std::string_view description, const std::vector<std::string_view>& words) const {
  const std::string found = at(Token::Kind::Newline) ? "the end of the line"
                            : at(Token::Kind::End)   ? "the end of the text"
                                                     : fmt::format("`{}`", peek().text);
  throw InputError(fmt::format("expected {}, found {}", description, found), peek().position,
                   at(Token::Kind::Name) ? did_you_mean(peek().text, words) : "");
}

void Tokens::fail_in_list(std::string_view close) const {
  fail(fmt::format("`,` or `{}`", close));
}

}  // namespace tilesmith
