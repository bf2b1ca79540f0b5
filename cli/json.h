// JSON values for commands to build. Only json.cpp pays for the library that prints them.
#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace tilesmith::cli {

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

  std::variant<std::nullptr_t, bool, int64_t, uint64_t, double, std::string, List, Object> value;
};

/// One line. Bytes that are not UTF-8 become U+FFFD, and NaN and the infinities become null.
std::string to_string(const Json& json);

}  // namespace tilesmith::cli
