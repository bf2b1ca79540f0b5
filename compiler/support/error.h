// The three ways in which a request fails. They never turn into one another.
#pragma once

#include <expected>
#include <source_location>
#include <stdexcept>
#include <string>
#include <string_view>

#include "support/source.h"

namespace tilesmith {

/// The user's file or arguments are wrong. Exit 2.
class InputError : public std::runtime_error {
 public:
  explicit InputError(const std::string& message, Position position = {}, std::string hint = {});

  Position position() const { return position_; }
  const std::string& hint() const { return hint_; }

  /// This error with the file's name, the line itself and the hint worked into its message.
  /// An error that already names its file is returned as it is.
  InputError in(const Source& source) const;

 private:
  Position position_;
  std::string hint_;
  bool names_file_ = false;
};

/// Calls `read`, and gives any InputError that it throws the name and the text of `source`.
template <class Read>
auto reading(const Source& source, Read&& read) {
  try {
    return std::forward<Read>(read)();
  } catch (const InputError& error) {
    throw error.in(source);
  }
}

/// Likewise where there are no lines to show: it puts `subject` before the message.
template <class Act>
auto about(const std::string& subject, Act&& act) {
  try {
    return std::forward<Act>(act)();
  } catch (const InputError& error) {
    throw InputError(subject + ": " + error.what());
  }
}

/// This machine lacks something, such as a driver. The message says what, and how
/// to get it. Exit 3.
class MissingDependency : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A disk is full or failing. Unlike a missing device, that is never a reason to skip a check.
class DiskFault : public MissingDependency {
 public:
  using MissingDependency::MissingDependency;
};

/// A fault in Tilesmith, and always a finding. Exit 70.
class InternalError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

[[noreturn]] void internal_error(std::string_view what,
                                 std::source_location where = std::source_location::current());

/// Checked in every build.
inline void invariant(bool holds, std::string_view what,
                      std::source_location where = std::source_location::current()) {
  if (!holds) internal_error(what, where);
}

/// A well-formed request that could change a program's values.
struct Refusal {
  std::string check;  ///< The legality check, as in `parallel.reduction`.
  std::string reason;
  std::string hint;
};

template <class T>
using Refusable = std::expected<T, Refusal>;

}  // namespace tilesmith
