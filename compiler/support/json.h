// nlohmann's JSON, with members in the order in which they are given. Whatever it finds wrong, such
// as a missing key or a value of another kind, is an InputError.
#pragma once

#include <optional>

#include "support/error.h"

#define JSON_THROW_USER(exception) ::tilesmith::reject_json((exception).what())
// So that `[]` with a missing key is an error too, and not undefined.
#define JSON_ASSERT(holds) ((holds) ? void() : ::tilesmith::reject_json("a key is missing"))

namespace tilesmith {
[[noreturn]] void reject_json(std::string_view cause);
}

#include <nlohmann/json.hpp>

template <class Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
  static void to_json(ordered_json& json, const std::optional<Value>& value) {
    if (value) json = *value;
  }
  static void from_json(const ordered_json& json, std::optional<Value>& value) {
    if (!json.is_null()) value = json.get<Value>();
  }
};

namespace tilesmith {

using Json = nlohmann::ordered_json;

/// Defines `to_json` and `from_json` for a struct, whose members' names are the keys.
#define TILESMITH_JSON_MEMBERS(Type, ...)                                     \
  inline void to_json(Json& nlohmann_json_j, const Type& nlohmann_json_t) {   \
    NLOHMANN_JSON_PASTE(NLOHMANN_JSON_TO, __VA_ARGS__)                        \
  }                                                                           \
  inline void from_json(const Json& nlohmann_json_j, Type& nlohmann_json_t) { \
    NLOHMANN_JSON_PASTE(NLOHMANN_JSON_FROM, __VA_ARGS__)                      \
  }

/// Null if the object lacks the key, or has null under it.
const Json* member(const Json& object, std::string_view key);
/// Empty if it does.
std::string text_at(const Json& object, std::string_view key);

/// One line. Bytes that are not UTF-8 become U+FFFD, and NaN and the infinities become null.
std::string print_json(const Json& json);
Json parse_json(std::string_view text);

}  // namespace tilesmith
