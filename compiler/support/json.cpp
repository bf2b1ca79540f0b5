#include "support/json.h"

namespace tilesmith {

void reject_json(std::string_view cause) {
  // The library's messages start with their number, in brackets.
  if (cause.starts_with('[')) cause.remove_prefix(cause.find("] ") + 2);
  throw InputError("the JSON is not as expected: " + std::string(cause));
}

const Json* member(const Json& object, std::string_view key) {
  const auto found = object.find(key);
  return found == object.end() || found->is_null() ? nullptr : &*found;
}

std::string text_at(const Json& object, std::string_view key) {
  const Json* found = member(object, key);
  return found == nullptr ? "" : found->get<std::string>();
}

std::string print_json(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json parse_json(std::string_view text) {
  return Json::parse(text, [](int depth, Json::parse_event_t, const Json&) {
    // Deeper text is nothing that was written here, and a copy of it would overflow the stack.
    if (depth > 64) reject_json("it is nested too deeply");
    return true;
  });
}

}  // namespace tilesmith
