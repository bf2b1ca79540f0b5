#include "oracle/interpret/ptx/tokens.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "support/error.h"

namespace tilesmith::oracle::ptx {
namespace {

size_t length_of_token(std::string_view rest) {
  if (rest.starts_with('"')) return std::min(rest.find_first_of("\"\n", 1), rest.size() - 1) + 1;
  size_t length = 0;
  while (length < rest.size()) {
    if (rest.substr(length).starts_with("::")) {
      length += 2;
    } else if (std::isalnum(static_cast<unsigned char>(rest[length])) != 0 ||
               std::string_view("_$%.").contains(rest[length])) {
      ++length;
    } else {
      break;
    }
  }
  return std::min(std::max<size_t>(length, 1), rest.size());
}

}  // namespace

void Tokens::skip_blanks() {
  while (place_ < text_.size()) {
    const std::string_view rest = text_.substr(place_);
    size_t length = 1;
    if (rest.starts_with("//")) {
      length = std::min(rest.find('\n'), rest.size());
    } else if (rest.starts_with("/*")) {
      length = std::min(rest.find("*/", 2), rest.size() - 2) + 2;
    } else if (std::isspace(static_cast<unsigned char>(rest[0])) == 0) {
      return;
    }
    for (const char skipped : rest.substr(0, length)) {
      ++place_;
      if (skipped != '\n') continue;
      ++position_.line;
      line_start_ = place_;
    }
  }
}

std::string_view Tokens::next() {
  const std::string_view taken = token_;
  skip_blanks();
  position_.column = static_cast<int>(place_ - line_start_) + 1;
  token_ = text_.substr(place_, length_of_token(text_.substr(place_)));
  place_ += token_.size();
  return taken;
}

bool Tokens::accept(std::string_view token) {
  if (token_ != token) return false;
  next();
  return true;
}

void Tokens::expect(std::string_view token) {
  if (!accept(token)) fail(fmt::format("expected `{}`", token));
}

void Tokens::skip_line() {
  place_ = std::min(text_.find('\n', place_), text_.size());
  next();
}

void Tokens::fail(const std::string& message) const {
  throw InputError(token_.empty() ? message + ", but the text ends" : message, position_);
}

}  // namespace tilesmith::oracle::ptx
