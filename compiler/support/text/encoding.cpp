#include "support/text/encoding.h"

#include <fmt/core.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include "support/error.h"

namespace tilesmith {

std::string plain_text(std::string_view bytes) {
  UErrorCode status = U_ZERO_ERROR;
  const auto size = static_cast<int32_t>(bytes.size());
  const char* marked = ucnv_detectUnicodeSignature(bytes.data(), size, nullptr, &status);
  std::string decoded;
  icu::UnicodeString(bytes.data(), size, marked != nullptr ? marked : "UTF-8")
      .toUTF8String(decoded);
  if (decoded.substr(0, 2).contains('\0')) {
    throw InputError(
        "the text starts with a zero byte, as UTF-16 does that has no byte-order mark. Save it as UTF-8");
  }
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
    U8_NEXT(reinterpret_cast<const uint8_t*>(text.data()), length, text.size(), code);
  if (code < 0) return std::nullopt;
  return Character{static_cast<char32_t>(code), text.substr(0, length)};
}

std::string printable(std::string_view name) {
  const std::string quoted = fmt::format("{:?}", name);
  return quoted.substr(1, quoted.size() - 2);
}

}  // namespace tilesmith
