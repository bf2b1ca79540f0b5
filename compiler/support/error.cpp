#include "support/error.h"

#include <fmt/core.h>

namespace tilesmith {

InputError::InputError(const std::string& message, Position position, std::string hint)
    : std::runtime_error(message), position_(position), hint_(std::move(hint)) {}

InputError InputError::in(const Source& source) const {
  if (names_file_) return *this;
  InputError located(diagnostic(source, position_, "error", what(), hint_), position_);
  located.names_file_ = true;
  return located;
}

void internal_error(std::string_view what, std::source_location where) {
  std::string_view file = where.file_name();
  file.remove_prefix(file.rfind('/') + 1);
  throw InternalError(fmt::format("{} ({}:{})", what, file, where.line()));
}

}  // namespace tilesmith
