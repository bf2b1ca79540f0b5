// JSON values. Only json.cpp pays for the library that prints and parses them.
#pragma once

#include <concepts>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace tilesmith {

/// `Json::Object{{"cases", 3}, {"files", Json::List{"a.tile", "b.tile"}}}`
struct Json {
  using List = std::vector<Json>;
  using Object = std::vector<std::pair<std::string, Json>>;

  Json() = default;  ///< null
  Json(bool flag) : value(flag) {}
  template <std::signed_integral Integer>
  Json(Integer number) : value(int64_t{number}) {}
  template <std::unsigned_integral Integer>
  Json(Integer number) : value(uint64_t{number}) {}
  Json(double number) : value(number) {}
  Json(const char* text) : value(std::string(text)) {}
  Json(std::string_view text) : value(std::string(text)) {}
  Json(std::string text) : value(std::move(text)) {}
  Json(List list) : value(std::move(list)) {}
  Json(Object object) : value(std::move(object)) {}
  template <class Element>
  Json(const std::vector<Element>& elements) : value(List(elements.begin(), elements.end())) {}

  template <class Element, class Order>
  Json(const std::map<std::string, Element, Order>& members)
      : value(Object(members.begin(), members.end())) {}
  template <class Element>
  Json(const std::optional<Element>& element) : Json(element ? Json(*element) : Json()) {}

  // These throw InputError if the value is of another kind, or lacks the key.
  const Json& operator[](std::string_view key) const;
  bool flag() const;
  int64_t integer() const;  ///< One above 2^63 wraps.
  double number() const;
  const std::string& text() const;
  const List& list() const;
  const Object& object() const;
  std::vector<std::string> texts() const;

  /// Null if this object lacks the key, or has null under it.
  const Json* find(std::string_view key) const;
  /// Empty if it does.
  std::string text_at(std::string_view key) const;

  bool is_null() const { return value.index() == 0; }

  std::variant<std::nullptr_t, bool, int64_t, uint64_t, double, std::string, List, Object> value;
};

/// One line. Bytes that are not UTF-8 become U+FFFD, and NaN and the infinities become null.
std::string to_string(const Json& json);
/// An object's members come sorted by key. Throws InputError.
Json parse_json(std::string_view text);

}  // namespace tilesmith
