#include "fuzz/findings/likeness.h"

#include <fmt/core.h>

#include <algorithm>

#include "fuzz/isolate.h"
#include "ir/type.h"
#include "support/text/ascii.h"

namespace tilesmith::fuzz {
namespace {

/// In a model's file anything may follow an operator, whose name has a capital.
bool has_word(std::string_view text, std::string_view word) {
  for (size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    const bool is_whole = is_capital(word[0]) || text.substr(at + word.size()).starts_with('(');
    if (is_whole && (at == 0 || !is_word_character(text[at - 1]))) return true;
  }
  return false;
}

/// The reducer brings in casts and sums of its own.
bool is_telling(std::string_view call) {
  const auto is_named = [&](Type type) { return to_string(type) == call; };
  return call != "sum" && call != "index" && std::ranges::none_of(data_types, is_named);
}

}  // namespace

std::string listing_of(const FuzzTarget& target, const std::string& text) {
  if (target.has_comments) return text;
  if (target.listing != nullptr) {
    if (const auto listing = isolated([&](const Board&) { return target.listing(text); }))
      return *listing;
  }
  std::string escaped;
  for (const unsigned char byte : text)
    escaped += byte >= ' ' && byte <= '~' ? std::string(1, static_cast<char>(byte))
                                          : fmt::format("\\x{:02x}", byte);
  return escaped;
}

std::string structure_of(std::string listing) {
  std::erase_if(listing, [](char c) { return std::string_view("0123456789-,. ").contains(c); });
  return listing;
}

bool explains(std::string_view reduced, std::string_view text) {
  for (const std::string_view division : {" // ", " % "}) {
    if (reduced.contains(division) && !text.contains(division)) return false;
  }
  for (size_t end = reduced.find('('); end != std::string_view::npos;
       end = reduced.find('(', end + 1)) {
    size_t start = end;
    while (start > 0 && is_word_character(reduced[start - 1])) --start;
    const std::string_view call = reduced.substr(start, end - start);
    if (!call.empty() && is_telling(call) && !has_word(text, call)) return false;
  }
  return true;
}

}  // namespace tilesmith::fuzz
