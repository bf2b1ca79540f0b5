// A verdict as bytes, for its way between two processes of one executable.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "oracle/verdict.h"

namespace tilesmith::oracle {

/// A verdict, or the message of the error that took its place.
struct Reply {
  Verdict verdict;
  std::optional<std::string> bad_input;
  std::optional<std::string> missing;
};

std::string encode(Reply reply);
Reply decode(std::string_view bytes);

}  // namespace tilesmith::oracle
