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

/// Checks that `text` fails, and fails alike each time. Then shrinks it under that signature, for
/// as long as `may_go_on` allows. Nothing if it passes each time.
std::optional<Minimized> minimize(const FuzzTarget& target, const std::string& text,
                                  const Context& context, const std::function<bool()>& may_go_on);

/// The command that shows the failure of the case stored at `path`.
std::string replay_command(const FuzzTarget& target, const Context& context,
                           const std::string& path);

/// The case, under comments that say what differed, what is to blame and the command that replays
/// it, if its format has comments.
std::string finding_text(const FuzzTarget& target, const Minimized& finding,
                         const std::string& replay);

/// Stores `finding_text` at `path`. Where a target's findings are folders, the comments go into
/// `finding.txt` there.
void write_finding(const FuzzTarget& target, const Minimized& finding, const std::string& replay,
                   const std::string& path);

/// The target of a stored case: the one that its comments name, or else the first that has its
/// extension. Throws InputError.
const FuzzTarget& target_of(const std::string& path, std::string_view text);

}  // namespace tilesmith::fuzz
