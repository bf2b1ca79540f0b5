// Checking in a process of its own, so that a crash or a hang is a finding like any other.
#pragma once

#include <chrono>
#include <functional>
#include <string_view>

#include "oracle/check/verdict.h"

namespace tilesmith::cli {

/// For CheckOptions::on_activity.
using Announce = std::function<void(std::string_view activity)>;

/// Runs `work` in a child process. If that dies, or announces nothing for as long as `patience`,
/// the finding is blamed on the activity that it announced last. An InputError or a
/// MissingDependency is thrown again here, with its message.
Verdict isolated_check(const std::function<Verdict(const Announce&)>& work,
                       std::chrono::milliseconds patience);

}  // namespace tilesmith::cli
