#include "support/json.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/error.h"
#include "support/overloaded.h"

namespace tilesmith {
namespace {

using Document = nlohmann::json;

/// Deeper text is nothing that was written here, and would overflow the stack.
constexpr int deepest = 64;

void print_scalar(const Document& scalar, std::string& text) {
  text += scalar.dump(-1, ' ', false, Document::error_handler_t::replace);
}

/// Members keep their order.
void print(const Json& json, std::string& text) {
  match(
      json.value,
      [&](const Json::List& list) {
        text += '[';
        for (const Json& element : list) {
          if (&element != list.data()) text += ',';
          print(element, text);
        }
        text += ']';
      },
      [&](const Json::Object& members) {
        text += '{';
        for (const auto& member : members) {
          if (&member != members.data()) text += ',';
          print_scalar(member.first, text);
          print(member.second, text += ':');
        }
        text += '}';
      },
      [&](const auto& scalar) { print_scalar(scalar, text); });
}

Json json_of(const Document& document, int depth) {
  if (depth > deepest) throw InputError("the JSON is nested too deeply");
  if (document.is_array()) {
    Json::List list;
    for (const Document& element : document) list.push_back(json_of(element, depth + 1));
    return list;
  }
  if (document.is_object()) {
    Json::Object members;
    for (const auto& member : document.items())
      members.emplace_back(member.key(), json_of(member.value(), depth + 1));
    return members;
  }
  if (document.is_string()) return document.get<std::string>();
  if (document.is_boolean()) return document.get<bool>();
  if (document.is_number_unsigned()) return document.get<uint64_t>();
  if (document.is_number_integer()) return document.get<int64_t>();
  return document.is_null() ? Json() : Json(document.get<double>());
}

template <class Kind>
const Kind& as(const Json& json, std::string_view kind) {
  if (const auto* value = std::get_if<Kind>(&json.value)) return *value;
  throw InputError(fmt::format("expected {} in the JSON, but found {:.40}", kind, to_string(json)));
}

}  // namespace

const Json* Json::find(std::string_view key) const {
  const auto found = std::ranges::find(object(), key, &Object::value_type::first);
  return found == object().end() || found->second.is_null() ? nullptr : &found->second;
}

const Json& Json::operator[](std::string_view key) const {
  const auto found = std::ranges::find(object(), key, &Object::value_type::first);
  if (found == object().end()) throw InputError(fmt::format("the JSON lacks the key `{}`", key));
  return found->second;
}

std::string Json::text_at(std::string_view key) const {
  const Json* member = find(key);
  return member == nullptr ? "" : member->text();
}

bool Json::flag() const {
  return as<bool>(*this, "true or false");
}

int64_t Json::integer() const {
  const auto* natural = std::get_if<uint64_t>(&value);
  return natural != nullptr ? static_cast<int64_t>(*natural) : as<int64_t>(*this, "a whole number");
}

double Json::number() const {
  const auto* real = std::get_if<double>(&value);
  return real != nullptr ? *real : static_cast<double>(integer());
}

const std::string& Json::text() const {
  return as<std::string>(*this, "a string");
}

const Json::List& Json::list() const {
  return as<List>(*this, "a list");
}

const Json::Object& Json::object() const {
  return as<Object>(*this, "an object");
}

std::vector<std::string> Json::texts() const {
  std::vector<std::string> all(list().size());
  std::ranges::transform(list(), all.begin(), &Json::text);
  return all;
}

std::string to_string(const Json& json) {
  std::string text;
  print(json, text);
  return text;
}

Json parse_json(std::string_view text) try {
  return json_of(Document::parse(text), 0);
} catch (const Document::exception& error) {
  throw InputError(fmt::format("it is not JSON: {}", error.what()));
}

}  // namespace tilesmith
