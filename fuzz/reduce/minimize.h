// From a case that was seen to fail to a finding that someone can act on.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "fuzz/target.h"

namespace tilesmith::fuzz {

struct Minimized {
  std::string text;
  Failure failure;
  /// It did not fail alike each time, and so was left as it was.
  bool flaky = false;
};

/// Checks that `text` fails, and fails alike each time. Then shrinks it under that signature and
/// that variant, for as long as `may_go_on` allows. Nothing if it passes each time.
std::optional<Minimized> minimize(const FuzzTarget& target, const std::string& text,
                                  const Context& context, const std::function<bool()>& may_go_on);

}  // namespace tilesmith::fuzz
