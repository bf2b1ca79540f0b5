#include "support/text/encoding.h"

#include <fmt/core.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include "support/error.h"

namespace tilesmith {

std::string plain_text(std::string_view bytes) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::StringPiece piece(bytes);
  const char* marked = ucnv_detectUnicodeSignature(piece.data(), piece.size(), nullptr, &status);
  const icu::UnicodeString units(piece.data(), piece.size(), marked != nullptr ? marked : "UTF-8");
  std::string decoded;
  if (units.toUTF8String(decoded).substr(0, 2).contains('\0'))
    throw InputError("this looks like UTF-16 or UTF-32 with no byte-order mark. Save it as UTF-8");
  std::string text;
  for (size_t i = marked != nullptr ? std::string_view("\uFEFF").size() : 0; i < decoded.size();
       ++i) {
    if (decoded[i] != '\r' || decoded[i + 1] != '\n') text += decoded[i];
  }
  return text;
}

std::optional<Character> first_character(std::string_view text) {
  size_t length = 0;
  UChar32 code = U_SENTINEL;
  if (!text.empty())
    U8_NEXT(text, length, text.size(), code);  // NOLINT(bugprone-inc-dec-in-conditions)
  if (code < 0) return std::nullopt;
  return Character{static_cast<char32_t>(code), text.substr(0, length)};
}

std::string printable(std::string_view name) {
  const std::string quoted = fmt::format("{:?}", name);
  return quoted.substr(1, quoted.size() - 2);
}

}  // namespace tilesmith
